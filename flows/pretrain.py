"""TPC-1M in, a pre-trained FewTPT out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.pretrain import train


@flow
def pretrain(params: Params) -> None:
    train(paths.TPC, paths.PRETRAINED, paths.PRETRAIN_REPORT, params.pretrain)
