"""Fits the pre-trained FewTPT to all of FewTUD's training labels. The result is the model that users call."""

from prefect import flow

from fewtab import paths
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.params import Params
from fewtab.pipeline.tracking.curves import training_run
from tasks.fewtpt import add_ranker, calibrate_heads, fit_heads, save_model


@flow(log_prints=True)
def fit(params: Params) -> None:
    checkpoints = checkpoint_folder(fit_heads.fn, [paths.PRETRAINED, paths.FEWTUD], params.fit)
    with training_run("fit", params.fit, checkpoints) as curves:
        model = fit_heads(paths.PRETRAINED, paths.FEWTUD, params.fit, curves, checkpoints / "state")
        calibrate_heads(model, paths.FEWTUD)
        save_model(model, paths.FEWTPT)
        add_ranker(paths.PROGRAMS, paths.FEWTPT)
        curves.report(model.card.dev, paths.FIT_REPORT)
