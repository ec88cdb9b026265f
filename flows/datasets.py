"""Stores the open datasets, the user's examples or the generated sample in one format."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.corpus import gather_datasets


@flow
def datasets(params: Params) -> None:
    gather_datasets(paths.DATASETS, params.datasets)
