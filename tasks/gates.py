"""The Great Expectations suites that the corpus, FewTUD and the fill examples must pass before training."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import great_expectations.expectations as gxe
import mlflow
import pandas as pd
from great_expectations.expectations import (
    Expectation,
    ExpectColumnValueLengthsToBeBetween,
    ExpectColumnValuesToBeBetween,
    ExpectColumnValuesToBeUnique,
)
from prefect import task

from fewtab.artifacts import atomic, write_json
from fewtab.corpus import store
from fewtab.corpus.profile import profile_corpus
from fewtab.corpus.settings import ExtractSettings, ValidateSettings
from fewtab.datasets.fill.store import FillSet, read_fill_sets
from fewtab.fewtud.audit import class_rows, example_rows
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.mucef.settings import MOST_MISSING, FillDataSettings
from fewtab.pipeline.gate import gate
from fewtab.pipeline.tracking.runs import flatten, stage_run
from fewtab.reports.benchmark import counts, table_2
from fewtab.reports.fill_data import audit_rows, example_counts, thesis_tables


@task
def check_corpus(corpus: Path, report: Path, settings: ValidateSettings) -> None:
    manifest = store.describe(corpus)
    totals = Counter[str]()
    with stage_run("validate", settings):
        limits = ExtractSettings(**manifest.get("limits", {}))
        tables = gate("corpus", counting(profile_corpus(corpus), totals), record_suite(limits), report)
        summary = {
            "id": str(corpus),
            "tables": tables,
            "missing_tables": manifest["records"] + manifest["set_aside"] - tables,
            "text_share": totals["with text"] / tables,
        }
        gate("corpus-totals", pd.DataFrame([summary]), totals_suite(settings), report)


def counting(chunks: Iterable[pd.DataFrame], totals: Counter[str]) -> Iterator[pd.DataFrame]:
    for chunk in chunks:
        totals["with text"] += int((chunk["snippets"] > 0).sum())
        yield chunk


def record_suite(limits: ExtractSettings) -> list[Expectation]:
    return [
        ExpectColumnValuesToBeUnique(column="id", description="No table is stored twice"),
        ExpectColumnValueLengthsToBeBetween(column="source", min_value=1, description="A table names its source"),
        between("rows", 2, limits.max_rows, f"A table has 2 to {limits.max_rows} rows"),
        between("columns", 2, limits.max_columns, f"A table has 2 to {limits.max_columns} columns"),
        between("body_rows", 1, limits.max_rows, "A table has a row below its header"),
        between("filled_cells", 1, None, "A table has text in it"),
        between("snippets", 0, limits.snippets, f"A table has at most {limits.snippets} snippets"),
        between("nulls", 0, 0, "No field or cell is null"),
        between("short_rows", 0, 0, "All rows of a table are equally long"),
        between("stray_merges", 0, 0, "Merged regions lie within the table"),
        between("extra_column_types", 0, 0, "There is one type a column"),
        between("unknown_column_types", 0, 0, "Column types are text, number or date"),
        between("unknown_domains", 0, 0, "Domains are among the 13"),
        between("empty_snippets", 0, 0, "No snippet is empty"),
        between("extra_row_scores", 0, 0, "There is one relevance score a row"),
        between("extra_column_scores", 0, 0, "There is one relevance score a column"),
        between("scores_out_of_range", 0, 0, "Relevance scores lie between 0 and 1"),
    ]


def totals_suite(settings: ValidateSettings) -> list[Expectation]:
    return [
        between("tables", settings.min_tables, None, f"There are at least {settings.min_tables} tables (min_tables)"),
        between("missing_tables", 0, 0, "The shards hold as many tables as the manifest says"),
        between("text_share", settings.min_text_share, 1, "Enough tables have aligned text (min_text_share)"),
    ]


def between(column: str, low: float, high: float | None, description: str) -> Expectation:
    return ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high, description=description)


MUST_BE_EMPTY = {
    "label_fault": "Every label is in range",
    "shared_with": "No table, or near-duplicate, is in two of training, dev and query",
    "corpus_twin": "No query or dev table, or near-duplicate, is in the corpus",
}


@task(log_prints=True)
def check_benchmark(folder: Path, corpus: Path, report: Path, settings: BenchmarkSettings) -> None:
    benchmark = Benchmark(folder)
    with stage_run("fewtud", settings):
        validate_benchmark(benchmark, corpus, report)
        sizes = {name: counts(chosen) for name, chosen in benchmark.sets.items()}
        write_json(report / "metrics.json", sizes)
        (report / "table2.md").write_text(table := table_2(benchmark), encoding="utf-8")
        mlflow.log_metrics(flatten(sizes))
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


@task(log_prints=True)
def check_examples(folder: Path, report: Path, settings: FillDataSettings) -> None:
    sets = read_fill_sets(folder)
    with stage_run("fill_data", settings):
        validate_examples(sets, report)
        sizes = {own.name: example_counts(own) for own in sets}
        write_json(report / "metrics.json", sizes)
        with atomic(report / "tables.md") as partial:
            partial.write_text(tables := thesis_tables(sets), encoding="utf-8")
        mlflow.log_metrics(flatten(sizes))
        mlflow.log_artifact(str(report / "tables.md"))
    print(tables)


def validate_examples(sets: Sequence[FillSet], report: Path) -> None:
    between, among = gxe.ExpectColumnValuesToBeBetween, gxe.ExpectColumnValuesToBeInSet
    suite = [
        between(column="missing", min_value=1, max_value=MOST_MISSING, description="An example has missing cells"),
        gxe.ExpectColumnPairValuesToBeEqual(column_A="missing", column_B="values", description="Each has one value"),
        among(column="misplaced", value_set=[0], description="Each lies in its table, and is blank there"),
        between(column="text_characters", min_value=1, description="An example has a text"),
        among(column="query_page", value_set=[""], description="No page of a query set is in training or dev"),
        among(column="generated_query", value_set=[False], description="No query text is generated"),
    ]
    gate("examples", pd.DataFrame(audit_rows(sets)), suite, report)
