"""Fill examples in, a trained and calibrated MuCeF out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.mucef import train_filler


@flow
def mucef(params: Params) -> None:
    train_filler(paths.FILL, paths.MUCEF, paths.MUCEF_REPORT, params.mucef)
