"""Building the fill examples, and the Great Expectations suite that they must pass."""

from collections.abc import Sequence
from pathlib import Path

import great_expectations.expectations as gxe
import mlflow
import pandas as pd
from prefect import task

from fewtab.artifacts import atomic, write_json
from fewtab.datasets.fill.building import build_fill_sets
from fewtab.datasets.fill.store import FillSet, read_fill_sets, write_fill_sets
from fewtab.datasets.settings import DatasetSettings
from fewtab.mucef.settings import MOST_MISSING, FillDataSettings
from fewtab.pipeline.tracking.runs import flatten, stage_run
from fewtab.reports.fill_data import audit_rows, counts, thesis_tables
from tasks.gate import gate


@task
def build_examples(corpus: Path, folder: Path, datasets: DatasetSettings, settings: FillDataSettings) -> None:
    sample = datasets.names == ("sample",) and not settings.english
    write_fill_sets(folder, build_fill_sets(corpus, datasets, settings), sample=sample)


@task(log_prints=True)
def check_examples(folder: Path, report: Path, settings: FillDataSettings) -> None:
    sets = read_fill_sets(folder)
    with stage_run("fill_data", settings):
        validate_examples(sets, report)
        sizes = {own.name: counts(own) for own in sets}
        write_json(report / "metrics.json", sizes)
        with atomic(report / "tables.md") as partial:
            partial.write_text(tables := thesis_tables(sets), encoding="utf-8")
        mlflow.log_metrics(dict(flatten(sizes)))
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
