"""Training MuCeF as one MLflow run that a kill does not set back."""

from pathlib import Path

from prefect import get_run_logger, task

from fewtab.artifacts import remove
from fewtab.mucef.fit import fit_mucef
from fewtab.mucef.settings import MucefSettings
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.runs import stage_run


@task
def train(data: Path, model: Path, report: Path, settings: MucefSettings) -> None:
    checkpoints = checkpoint_folder(fit_mucef, [data, settings.en.backbone, settings.zh.backbone], settings)
    with stage_run("mucef", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        curves.report(fit_mucef(data, model, checkpoints, settings, curves), report)
    remove(checkpoints)
