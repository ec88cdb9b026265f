"""Extracts tables and infoboxes, with their aligned text, from the crawl and the user's pages."""

from prefect import flow

from fewtab import paths
from fewtab.corpus.extraction import extract_sources
from fewtab.pipeline.params import Params
from tasks.corpus import fan_out


@flow(log_prints=True)
def extract(params: Params) -> None:
    counts = extract_sources(paths.RAW, paths.EXTRACTED, params.extract, fan_out)
    print("extract:", ", ".join(f"{count:,} {name}" for name, count in counts.items()))
