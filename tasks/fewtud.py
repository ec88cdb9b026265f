"""Building FewTUD, and the Great Expectations suites that it must pass."""

from pathlib import Path

import great_expectations.expectations as gxe
import mlflow
import pandas as pd
from prefect import task

from fewtab.artifacts import write_json
from fewtab.fewtud.audit import class_rows, example_rows
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import build_sets
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.pipeline.tracking.runs import flatten, stage_run
from fewtab.reports.benchmark import counts, table_2
from tasks.gate import gate

MUST_BE_EMPTY = {
    "label_fault": "Every label is in range",
    "shared_with": "No table, or near-duplicate, is in two of training, dev and query",
    "corpus_twin": "No query or dev table, or near-duplicate, is in the corpus",
}


@task
def build_benchmark(datasets: Path, corpus: Path, folder: Path, settings: BenchmarkSettings) -> None:
    write_benchmark(folder, build_sets(datasets, corpus, settings), settings.seed)


@task(log_prints=True)
def check_benchmark(folder: Path, corpus: Path, report: Path, settings: BenchmarkSettings) -> None:
    benchmark = Benchmark(folder)
    with stage_run("fewtud", settings):
        validate_benchmark(benchmark, corpus, report)
        sizes = {name: counts(chosen) for name, chosen in benchmark.sets.items()}
        write_json(report / "metrics.json", sizes)
        (report / "table2.md").write_text(table := table_2(benchmark), encoding="utf-8")
        mlflow.log_metrics(dict(flatten(sizes)))
        mlflow.log_artifact(str(report / "table2.md"))
    print(table)


def validate_benchmark(benchmark: Benchmark, corpus: Path, report: Path) -> None:
    ratios = [
        gxe.ExpectColumnValuesToBeBetween(
            column="examples", min_value=1, description="Every split has examples, once near-duplicates are dropped"
        ),
        gxe.ExpectColumnPairValuesAToBeGreaterThanB(
            column_A="share", column_B="least", or_equal=True, description="No class is too rare (share, least)"
        ),
        gxe.ExpectColumnPairValuesAToBeGreaterThanB(
            column_A="most", column_B="share", or_equal=True, description="No class is too common (most, share)"
        ),
    ]
    sound = [
        gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[""], description=reason)
        for column, reason in MUST_BE_EMPTY.items()
    ]
    gate("classes", pd.DataFrame(class_rows(benchmark)), ratios, report)
    gate("benchmark", pd.DataFrame(example_rows(benchmark, corpus)), sound, report)
