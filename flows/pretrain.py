"""Pre-trains FewTPT on TPC-1M. A killed run resumes from its last checkpoint."""

from prefect import flow

from fewtab import paths
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.params import Params
from fewtab.pipeline.tracking.curves import training_run
from tasks.fewtpt import pretrain_model


@flow(log_prints=True)
def pretrain(params: Params) -> None:
    settings = params.pretrain
    checkpoints = checkpoint_folder(pretrain_model.fn, [paths.TPC, settings.model.backbone], settings)
    with training_run("pretrain", settings, checkpoints) as curves:
        losses = pretrain_model(paths.TPC, paths.PRETRAINED, checkpoints / "state", settings, curves)
        curves.report(losses, paths.PRETRAIN_REPORT)
