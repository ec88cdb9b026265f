import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import LocalCluster
from prefect.testing.utilities import prefect_test_harness

from fewtab import paths
from fewtab.corpus.build import CorpusBuild
from fewtab.corpus.candidates import read_tables
from fewtab.corpus.crawl.archive import write_crawl
from fewtab.corpus.drops import Drops
from fewtab.corpus.extraction import extract_sources, read_extraction
from fewtab.corpus.holdout import write_holdout
from fewtab.corpus.settings import CorpusSettings, ExtractSettings
from fewtab.pipeline.cluster import task_runner
from fewtab.pipeline.params import ClusterSettings, Params
from fewtab.synthesis.sample import write_site
from fewtab.tables.headers import HeaderClassifier, default_classifier
from flows.extract import extract

KILLED_RUN = """
import itertools, os, signal
from fewtab import paths
from fewtab.corpus import extraction
from fewtab.corpus.settings import ExtractSettings

def extract_document(*arguments, real=extraction.extract_document, count=itertools.count()):
    if next(count) == 40:
        os.kill(os.getpid(), signal.SIGKILL)
    real(*arguments)

extraction.extract_document = extract_document
extraction.extract_sources(paths.RAW, paths.EXTRACTED, {settings!r})
"""


@pytest.fixture
def settings(tmp_path):
    write_site(tmp_path / "site", 0, 40)
    return ExtractSettings((str(tmp_path / "site"),), shard_megabytes=0.015)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_same_bytes_on_one_worker_two_dask_and_after_kill_9(settings, tmp_path, monkeypatch, run_steps):
    def enter(name):
        write_crawl(tmp_path / name / paths.RAW, [], Drops())
        monkeypatch.chdir(tmp_path / name)

    def finish(cluster):
        extract.with_options(task_runner=task_runner(cluster))(Params(extract=settings))
        write_holdout(paths.HOLDOUT, [], [])
        run_steps(CorpusBuild(paths.EXTRACTED, paths.HOLDOUT, paths.TPC, CorpusSettings()))
        return files_in(Path("data"))

    with prefect_test_harness(server_startup_timeout=120):
        enter("one")
        expected = finish(ClusterSettings(workers=1))
        assert len(list(paths.EXTRACTED.glob("*/tables.parquet"))) > 3
        assert Path("tpc/shards/00000.parquet") in expected

        enter("two")
        assert finish(ClusterSettings(workers=2)) == expected

        enter("dask")
        quiet = {"dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
            assert finish(ClusterSettings(address=cluster.scheduler_address)) == expected

        enter("killed")
        assert (
            subprocess.run([sys.executable, "-c", KILLED_RUN.format(settings=settings)]).returncode == -signal.SIGKILL
        )
        survivors = {path: path.stat().st_mtime_ns for path in paths.EXTRACTED.glob("[!.]*/tables.parquet")}
        assert survivors
        assert list(paths.EXTRACTED.glob(".*.partial"))
        assert finish(ClusterSettings(workers=1)) == expected
        assert survivors == {path: path.stat().st_mtime_ns for path in survivors}


def test_only_what_changed_is_extracted_again_and_stale_shards_go(settings, tmp_path):
    out, page = tmp_path / "out", tmp_path / "site/item/21.html"
    first = extract_sources(None, out, settings)
    before = files_in(out)
    assert first["new shards"] == first["shards"] > 3
    assert extract_sources(None, out, settings)["new shards"] == 0

    page.with_name("21b.html").write_bytes(page.read_bytes())
    added = extract_sources(None, out, settings)
    assert added["new shards"] in (1, 2)  # 2 if the new page ends a shard
    assert added["page documents"] == first["page documents"] + 1

    page.with_name("21b.html").unlink()
    assert extract_sources(None, out, settings)["new shards"] == 1
    assert files_in(out) == before

    page.write_bytes(page.read_bytes().replace(b"<h1>", b"<h2>"))
    assert extract_sources(None, out, settings)["new shards"] == 1
    assert extract_sources(None, out, replace(settings, snippets=1))["new shards"] == first["shards"]


def test_other_header_weights_are_used_and_extract_everything_again(tmp_path):
    (tmp_path / "page.html").write_text(
        "<table><tr><td>name<td>age<td>town<tr><td>Li<td>31<td>Wuxi<tr><td>Wu<td>45<td>Yiwu"
    )
    settings, weights = ExtractSettings((str(tmp_path / "page.html"),)), tmp_path / "weights.json"
    HeaderClassifier(default_classifier().terms, output=[-9]).save(weights)  # always the first column
    headers = []
    for chosen in (settings, replace(settings, header_weights=str(weights))):
        assert extract_sources(None, tmp_path / "out", chosen)["new shards"] == 1
        (batch,) = read_tables(read_extraction(tmp_path / "out").shards)
        headers.append(batch["grid"].to_pylist()[0][0])
    assert headers == [["name", "age", "town"], ["name", "Li", "Wu"]]
