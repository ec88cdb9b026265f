"""The trained MuCeF in, its query scores and a version in the MLflow registry out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.mucef import evaluate_on_query, register_filler


@flow
def register_mucef(params: Params) -> None:
    evaluate_on_query(paths.MUCEF, paths.FILL, paths.FILL_REPORT)
    register_filler(paths.MUCEF, paths.FILL, paths.REGISTER_MUCEF_REPORT)
