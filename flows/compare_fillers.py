"""Compares MuCeF with its baselines, the thesis's model and its ablations. It is not a DVC stage."""

from prefect import flow

from fewtab import paths
from fewtab.baselines.comparison.fillers import FillerExperiment
from fewtab.pipeline.params import Params
from tasks.comparisons import record_comparison, train_and_score


@flow
def compare_fillers(params: Params) -> None:
    experiment = FillerExperiment(paths.STATE / "fillers", paths.FILL, params.mucef, params.compare_fillers)
    rows = [row for name in experiment.settings.models for row in train_and_score(experiment, name)]
    record_comparison(experiment, rows, paths.MUCEF, paths.COMPARE_FILLERS_REPORT)
