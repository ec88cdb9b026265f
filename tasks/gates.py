"""The Great Expectations suites that the corpus, FewTUD and the fill examples must pass before training."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import great_expectations.expectations as gxe
import mlflow
import pandas as pd
from prefect import task

from fewtab.artifacts import write_json
from fewtab.corpus import store
from fewtab.corpus.profile import profile_corpus
from fewtab.corpus.settings import ExtractSettings, ValidateSettings
from fewtab.datasets.fill.store import FillSet, read_fill_sets
from fewtab.fewtud.audit import class_rows, example_rows
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.mucef.settings import MOST_MISSING, FillDataSettings
from fewtab.pipeline.gate import gate
from fewtab.pipeline.tracking.runs import flatten, publish, stage_run
from fewtab.reports.benchmark import counts, table_2
from fewtab.reports.fill_data import example_counts, thesis_tables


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


def record_suite(limits: ExtractSettings) -> list[gxe.Expectation]:
    return [
        gxe.ExpectColumnValuesToBeUnique(column="id", description="No table is stored twice"),
        gxe.ExpectColumnValueLengthsToBeBetween(column="source", min_value=1, description="A table names its source"),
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


def totals_suite(settings: ValidateSettings) -> list[gxe.Expectation]:
    return [
        between("tables", settings.min_tables, None, f"There are at least {settings.min_tables} tables (min_tables)"),
        between("missing_tables", 0, 0, "The shards hold as many tables as the manifest says"),
        between("text_share", settings.min_text_share, 1, "Enough tables have aligned text (min_text_share)"),
    ]


def between(column: str, low: float, high: float | None, description: str) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high, description=description)


def equals(column: str, value: object, description: str) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[value], description=description)


def not_less(column: str, other: str, description: str) -> gxe.Expectation:
    return gxe.ExpectColumnPairValuesAToBeGreaterThanB(
        column_A=column, column_B=other, or_equal=True, description=description
    )


def report_sizes(sizes: dict[str, dict[str, int]], markdown: str, file: Path, key: str) -> None:
    write_json(file.with_name("metrics.json"), sizes)
    file.write_text(markdown, encoding="utf-8")
    mlflow.log_metrics(flatten(sizes))
    publish(file, key)


@task(log_prints=True)
def check_benchmark(folder: Path, corpus: Path, report: Path, settings: BenchmarkSettings) -> None:
    benchmark = Benchmark(folder)
    with stage_run("fewtud", settings):
        validate_benchmark(benchmark, corpus, report)
        sizes = {name: counts(dataset) for name, dataset in benchmark.sets.items()}
        report_sizes(sizes, table_2(benchmark), report / "table2.md", "benchmark-sizes")


def validate_benchmark(benchmark: Benchmark, corpus: Path, report: Path) -> None:
    classes = [
        between("examples", 1, None, "Every split has examples, once near-duplicates are dropped"),
        not_less("share", "least", "No class is too rare (share, least)"),
        not_less("most", "share", "No class is too common (most, share)"),
    ]
    examples = [
        equals("label_fault", "", "Every label is in range"),
        equals("shared_with", "", "No table, or near-duplicate, is in two of training, dev and query"),
        equals("corpus_twin", "", "No query or dev table, or near-duplicate, is in the corpus"),
    ]
    gate("classes", pd.DataFrame(class_rows(benchmark)), classes, report)
    gate("benchmark", pd.DataFrame(example_rows(benchmark, corpus)), examples, report)


@task(log_prints=True)
def check_examples(folder: Path, report: Path, settings: FillDataSettings) -> None:
    sets = read_fill_sets(folder)
    with stage_run("fill_data", settings):
        validate_examples(sets, report)
        sizes = {fill_set.name: example_counts(fill_set) for fill_set in sets}
        report_sizes(sizes, thesis_tables(sets), report / "tables.md", "fill-sizes")


def validate_examples(sets: Sequence[FillSet], report: Path) -> None:
    suite = [
        between("missing", 1, MOST_MISSING, "An example has missing cells"),
        gxe.ExpectColumnPairValuesToBeEqual(column_A="missing", column_B="values", description="Each has one value"),
        equals("misplaced", 0, "Each lies in its table, and is blank there"),
        between("text_characters", 1, None, "An example has a text"),
        equals("query_page", "", "No page of a query set is in training or dev"),
        equals("generated_query", False, "No query text is generated"),
    ]
    gate("examples", pd.DataFrame(audit_rows(sets)), suite, report)


def audit_rows(sets: Sequence[FillSet]) -> Iterator[dict[str, Any]]:
    """One row for each fill example, with the columns that the suite checks."""
    query_pages = {example.page for fill_set in sets for example in fill_set.splits["query"]}
    for fill_set in sets:
        for split, examples in fill_set.splits.items():
            for i, example in enumerate(examples):
                rows, width = example.table.rows, example.table.width
                inside = [(row, column) for row, column in example.missing if row < len(rows) and column < width]
                yield {
                    "id": f"{fill_set.name} {split} {i}",
                    "missing": len(example.missing),
                    "values": len(example.values),
                    "text_characters": len(example.text.strip()),
                    "misplaced": len(example.missing) - sum(not rows[row][column] for row, column in inside),
                    "query_page": example.page if split != "query" and example.page in query_pages else "",
                    "generated_query": split == "query" and example.origin == "generated",
                }
