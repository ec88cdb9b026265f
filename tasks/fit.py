"""Fitting the five heads as one MLflow run."""

from pathlib import Path

from prefect import get_run_logger, task

from fewtab.artifacts import remove
from fewtab.fewtpt.fit import fit_heads
from fewtab.fewtpt.settings import FitSettings
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.runs import stage_run


@task
def fit_on_all_labels(pretrained: Path, benchmark: Path, model: Path, report: Path, settings: FitSettings) -> None:
    checkpoints = checkpoint_folder(fit_heads, [pretrained, benchmark], settings)
    with stage_run("fit", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        curves.report(fit_heads(pretrained, benchmark, model, settings, curves, checkpoints / "state"), report)
    remove(checkpoints)
