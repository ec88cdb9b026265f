"""TPC-1M in, a pre-trained FewTPT out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.fewtpt import pretrain_model


@flow
def pretrain(params: Params) -> None:
    pretrain_model(paths.TPC, paths.PRETRAINED, paths.PRETRAIN_REPORT, params.pretrain)
