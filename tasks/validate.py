"""The Great Expectations suites for TPC-1M: one over its records, one over its totals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from great_expectations.expectations import (
    Expectation,
    ExpectColumnValueLengthsToBeBetween,
    ExpectColumnValuesToBeBetween,
    ExpectColumnValuesToBeUnique,
)
from prefect import task

from fewtab.corpus import store
from fewtab.corpus.profile import profile_corpus
from fewtab.corpus.settings import ExtractSettings, ValidateSettings
from fewtab.pipeline.tracking.runs import stage_run
from tasks.gate import gate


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
