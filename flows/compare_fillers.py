"""MuCeF beside its baselines, the thesis's model and the ablation. It is outside the default run."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.comparisons import record_comparison, train_and_score


@flow
def compare_fillers(params: Params) -> None:
    settings = params.compare_fillers
    rows = [row for name in settings.models for row in train_and_score(name, paths.FILL, params.mucef, settings)]
    record_comparison(rows, paths.FILL, paths.MUCEF, paths.COMPARE_FILLERS_REPORT, settings)
