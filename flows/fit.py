"""The pre-trained model and FewTUD's training labels in, the FewTPT that users call out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.fewtpt import fit_on_all_labels


@flow
def fit(params: Params) -> None:
    fit_on_all_labels(paths.PRETRAINED, paths.FEWTUD, paths.FEWTPT, paths.FIT_REPORT, params.fit)
