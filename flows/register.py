"""Adds the fitted FewTPT to the MLflow registry, and makes it the champion if it scores higher."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.fewtpt import register_fewtpt


@flow
def register(params: Params) -> None:
    register_fewtpt(paths.FEWTPT, paths.FEWTUD, paths.REGISTER_REPORT)
