"""Scoring the trained MuCeF, and registering it."""

from pathlib import Path

import mlflow
from prefect import task
from prefect.artifacts import create_markdown_artifact

from fewtab.baselines.filling.rules import copy_beside_header, copy_sentence
from fewtab.mucef.fit import score_dev
from fewtab.pipeline.tracking.runs import flatten, stage_run
from fewtab.reports.fill import evaluate
from tasks.registry import register_version

RULES = {"copy the sentence": copy_sentence, "copy beside the header": copy_beside_header}


@task(log_prints=True)
def evaluate_on_query(model: Path, data: Path, report: Path) -> None:
    with stage_run("evaluate_mucef"):
        mlflow.log_metrics(dict(flatten(evaluate(model, data, RULES, report))))
        mlflow.log_artifacts(str(report))
    table = (report / "results.md").read_text("utf-8")
    create_markdown_artifact(table, key="fill-results", description="Filling cells")
    print(table)


@task
def register_filler(model: Path, data: Path, report: Path) -> None:
    register_version("register_mucef", model, data, score_dev, report)
