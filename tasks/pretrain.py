"""Pre-training as one MLflow run that a kill does not set back."""

from pathlib import Path

from prefect import get_run_logger, task

from fewtab.artifacts import remove
from fewtab.fewtpt.pretrain import pretrain
from fewtab.fewtpt.settings import PretrainSettings
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.runs import stage_run


@task
def train(corpus: Path, model: Path, report: Path, settings: PretrainSettings) -> None:
    checkpoints = checkpoint_folder(pretrain, [corpus, settings.model.backbone], settings)
    with stage_run("pretrain", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        curves.report(pretrain(corpus, model, checkpoints / "state", settings, curves), report)
    remove(checkpoints)
