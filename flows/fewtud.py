"""Builds FewTUD from the datasets and the corpus, checks it, and reports its sizes."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.fewtud import build_benchmark
from tasks.gates import check_benchmark


@flow
def fewtud(params: Params) -> None:
    build_benchmark(paths.DATASETS, paths.TPC, paths.FEWTUD, params.fewtud)
    check_benchmark(paths.FEWTUD, paths.TPC, paths.FEWTUD_REPORT, params.fewtud)
