"""Fingerprints the datasets' query and dev tables, so that the corpus can leave them out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.corpus import fingerprint_held_out


@flow
def holdout(params: Params) -> None:
    fingerprint_held_out(paths.DATASETS, paths.HOLDOUT)
