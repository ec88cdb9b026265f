"""Scores MuCeF on the query sets, adds it to the MLflow registry, and makes it the champion if it is better."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.mucef import evaluate_on_query, register_filler


@flow
def register_mucef(params: Params) -> None:
    evaluate_on_query(paths.MUCEF, paths.FILL, paths.FILL_REPORT)
    register_filler(paths.MUCEF, paths.FILL, paths.REGISTER_MUCEF_REPORT)
