"""The datasets in, the fingerprints of their query and dev tables out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.corpus import fingerprint_held_out


@flow
def holdout(params: Params) -> None:
    fingerprint_held_out(paths.DATASETS, paths.HOLDOUT)
