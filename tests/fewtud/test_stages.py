"""The benchmark's gate and the grid's flow, on the real Great Expectations, Prefect, Dask and MLflow."""

import shutil
from dataclasses import replace

import mlflow
import pytest
from distributed import LocalCluster
from prefect.testing.utilities import prefect_test_harness

from fewtab import paths
from fewtab.artifacts import remove
from fewtab.corpus.record import Record
from fewtab.corpus.store import write_corpus
from fewtab.errors import FewtabError
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.grid import read_results
from fewtab.pipeline.cluster import task_runner
from fewtab.pipeline.params import parse_params
from fewtab.problems.example import Example
from fewtab.problems.examples_file import write_examples
from fewtab.reports.grid import results_table
from flows.datasets import datasets
from flows.fewtud import fewtud
from flows.grid import grid
from flows.report import report
from tasks.gates import validate_benchmark

FIRST_CELL = """
from fewtab.problems.example import Prediction

class FirstCell:
    def fit(self, task, support, labels, seed):
        return lambda examples: [Prediction((0, 0), 1.0) for _ in examples]
"""


def test_the_gate_names_planted_tables_and_bad_labels(sample, records, tmp_path):
    qa = sample["qa"]
    exact, other = qa.query[0].table, qa.query[1].table
    changed = replace(other, grid=(*other.grid[:-1], ("改", *other.grid[-1][1:])))
    write_corpus(
        tmp_path / "tpc", [*records[:9], Record("1", exact, "page/exact"), Record("2", changed, "page/changed")]
    )
    spoilt = replace(qa, train=[Example(changed, "问", (99, 0)), *qa.train], query=qa.query[:2])
    write_benchmark(tmp_path / "b", [spoilt])
    with pytest.raises(FewtabError) as refusal:
        validate_benchmark(Benchmark(tmp_path / "b"), tmp_path / "tpc", tmp_path / "report")
    for row in ("query/0': 'page/exact'", "query/1': 'page/changed'", "train/0': 'qa/query'", "train/0': '[99, 0] is"):
        assert f"'qa/{row}" in str(refusal.value)


def test_the_gate_checks_class_ratios(sample, artifacts, tmp_path):
    statements = sample["verification"]
    write_benchmark(tmp_path / "b", [replace(statements, query=[e for e in statements.query if not e.label])])
    with pytest.raises(FewtabError, match=r"(?s)too rare.*verification/query/True"):
        validate_benchmark(Benchmark(tmp_path / "b"), artifacts / "tpc", tmp_path / "report")


def test_own_examples_and_an_own_model_from_datasets_to_report(sample, artifacts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    shutil.copytree(artifacts / "tpc", paths.TPC)
    write_examples(tmp_path / "mine.jsonl", sample["qa"].train)
    (tmp_path / "first_cell.py").write_text(FIRST_CELL)
    sections = {
        "datasets": {"names": [], "own": [{"name": "mine", "task": "qa", "examples": "mine.jsonl"}]},
        "grid": {
            "draws": 2,
            "shots": [0, 1],
            "models": {"FewTPT": "", "rule": "lexical", "first": "first_cell:FirstCell"},
        },
    }
    params = parse_params(sections, "test")
    with prefect_test_harness(server_startup_timeout=120):
        for stage in (datasets, fewtud, grid, report):
            stage(params)
        remove(paths.STATE / "grid")
        options = {"threads_per_worker": 1, "processes": False, "host": "127.0.0.1", "protocol": "tcp"}
        with LocalCluster(n_workers=2, dashboard_address=None, **options) as cluster:
            spread = parse_params(sections | {"cluster": {"address": cluster.scheduler_address}}, "test")
            grid.with_options(task_runner=task_runner(spread.cluster))(spread)

    results = read_results(paths.GRID)
    assert (paths.GRID_REPORT / "results.md").read_text(encoding="utf-8") == results_table(results)
    assert [(r.model, r.support) for r in results] == [(m, size) for m in ("rule", "first") for size in (0, 108, 108)]
    assert results[0].scores["accuracy"] > results[-1].scores["accuracy"]
    assert "| mine | Table QA | own examples |" in (paths.FEWTUD_REPORT / "table2.md").read_text(encoding="utf-8")

    client = mlflow.MlflowClient()
    runs = mlflow.search_runs(experiment_names=["fewtab"], output_format="list")
    mlflow.set_tracking_uri(None)
    parent = next(run.info.run_id for run in runs if run.info.run_name == "grid-1")
    children = {run.info.run_name: run.info.run_id for run in runs if run.data.tags.get("mlflow.parentRunId") == parent}
    assert set(children) == {"rule on mine", "first on mine"}
    assert [point.step for point in client.get_metric_history(children["rule on mine"], "accuracy")] == [0, 1]
    assert {"curves.png", "errors.html", "results.md"} <= {file.path for file in client.list_artifacts(parent)}
