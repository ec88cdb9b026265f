"""Checks TPC-1M with Great Expectations. A failure stops the run before training."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.gates import check_corpus


@flow
def validate(params: Params) -> None:
    check_corpus(paths.TPC, paths.VALIDATE_REPORT, params.validate)
