"""The open datasets, the user's own examples or a generated sample in, one format out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.corpus import gather_datasets


@flow
def datasets(params: Params) -> None:
    gather_datasets(paths.DATASETS, params.datasets)
