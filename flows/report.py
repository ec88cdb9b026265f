"""Writes the few-shot grid's tables, metrics, learning curves and worst errors."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.fewtud import report_grid


@flow
def report(params: Params) -> None:
    report_grid(paths.GRID, paths.GRID_REPORT)
