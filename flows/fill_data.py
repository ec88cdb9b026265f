"""Builds the fill examples from the English datasets and the corpus, and checks them."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.gates import check_examples
from tasks.mucef import build_examples


@flow
def fill_data(params: Params) -> None:
    build_examples(paths.TPC, paths.FILL, params.datasets, params.fill_data)
    check_examples(paths.FILL, paths.FILL_DATA_REPORT, params.fill_data)
