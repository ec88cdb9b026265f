"""Trains and calibrates one MuCeF checkpoint for each language of the fill examples."""

from prefect import flow

from fewtab import paths
from fewtab.mucef.model import MuCeF
from fewtab.mucef.training import train_checkpoint
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.params import Params
from fewtab.pipeline.tracking.curves import training_run
from tasks.mucef import calibrate_language, languages_of, score_and_save, train_language


@flow(log_prints=True)
def mucef(params: Params) -> None:
    settings, model = params.mucef, MuCeF({})
    checkpoints = checkpoint_folder(
        train_checkpoint, [paths.FILL, settings.en.backbone, settings.zh.backbone], settings
    )
    with training_run("mucef", settings, checkpoints) as curves:
        for language in languages_of(paths.FILL):
            trained = train_language(paths.FILL, language, settings, checkpoints, curves)
            model.checkpoints[language] = calibrate_language(trained, paths.FILL, language, settings.precision)
        scores = score_and_save(model, paths.FILL, paths.MUCEF, settings)
        curves.report(scores, paths.MUCEF_REPORT)
