"""Extracted shards and the datasets' training material in, TPC-1M and its report out."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.corpus import build_tpc


@flow
def corpus(params: Params) -> None:
    build_tpc(paths.EXTRACTED, paths.HOLDOUT, paths.DATASETS, paths.TPC, paths.CORPUS_REPORT, params.corpus)
