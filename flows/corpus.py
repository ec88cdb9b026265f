"""Builds TPC-1M and its report from the extracted shards and the datasets' training tables."""

from prefect import flow

from fewtab import paths
from fewtab.corpus.build import CorpusBuild
from fewtab.pipeline.params import Params
from fewtab.pipeline.tracking.runs import stage_run
from tasks.corpus import add_datasets, mark_duplicates, merge_infoboxes, write_corpus


@flow
def corpus(params: Params) -> None:
    build = CorpusBuild(paths.EXTRACTED, paths.HOLDOUT, paths.TPC, params.corpus)
    with stage_run("corpus", params.corpus):
        add_datasets(build, paths.DATASETS)
        merge_infoboxes(build)
        mark_duplicates(build)
        write_corpus(build, paths.CORPUS_REPORT)
