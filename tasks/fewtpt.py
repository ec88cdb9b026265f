"""Tasks that pre-train FewTPT, fit its heads and register it."""

from pathlib import Path

from prefect import get_run_logger, task

from fewtab.artifacts import remove
from fewtab.fewtpt.pretrain import pretrain
from fewtab.fewtpt.settings import FitSettings, PretrainSettings
from fewtab.fewtud.fitting import fit_heads, score_dev
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.registry import register_version
from fewtab.pipeline.tracking.runs import stage_run


@task
def pretrain_model(corpus: Path, model: Path, report: Path, settings: PretrainSettings) -> None:
    checkpoints = checkpoint_folder(pretrain, [corpus, settings.model.backbone], settings)
    with stage_run("pretrain", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        curves.report(pretrain(corpus, model, checkpoints / "state", settings, curves), report)
    remove(checkpoints)


@task
def fit_on_all_labels(pretrained: Path, benchmark: Path, model: Path, report: Path, settings: FitSettings) -> None:
    checkpoints = checkpoint_folder(fit_heads, [pretrained, benchmark], settings)
    with stage_run("fit", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        curves.report(fit_heads(pretrained, benchmark, model, settings, curves, checkpoints / "state"), report)
    remove(checkpoints)


@task(log_prints=True)
def register_fewtpt(model: Path, benchmark: Path, report: Path) -> None:
    register_version("register", model, benchmark, score_dev, report)
