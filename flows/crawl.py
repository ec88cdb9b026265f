"""Crawls the seeds, or the generated sample site, into WARC files."""

from prefect import flow

from fewtab import paths
from fewtab.pipeline.params import Params
from tasks.corpus import fetch_pages


@flow
def crawl(params: Params) -> None:
    fetch_pages(params.crawl, paths.RAW, paths.STATE / "crawl", paths.REPORTS / "crawl")
