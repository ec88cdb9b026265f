"""Tasks that train the question writer, draft a review sheet and collect its verdicts. Each is an MLflow run."""

from pathlib import Path

import mlflow
from prefect import task

from fewtab.authoring import review
from fewtab.authoring.settings import DraftSettings, WriterSettings
from fewtab.authoring.writer import train_writer
from fewtab.errors import FewtabError
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.runs import flatten, stage_run


@task(log_prints=True)
def fine_tune_writer(files: list[Path], model: Path, report: Path, settings: WriterSettings) -> None:
    if not files:
        raise FewtabError("authoring.reading_data names no file for the question writer to learn from")
    with stage_run("question-writer", {"writer": settings, "reading_data": [str(file) for file in files]}):
        curves = Curves(checkpoint_folder(train_writer, [*files, settings.checkpoint], settings) / "curves.jsonl")
        curves.report(train_writer(files, model, settings, curves), report)


@task
def draft_sheet(corpus: Path, folder: Path, settings: DraftSettings, writer: Path | None) -> None:
    with stage_run("draft-review", {"draft": settings, "folder": folder, "questions_by": writer or "templates"}):
        mlflow.log_metrics(dict(review.draft(corpus, folder, settings, writer)))
        mlflow.log_artifact(str(folder / review.SHEET))


@task
def collect_verdicts(folder: Path) -> None:
    with stage_run("collect-review", {"folder": folder}):
        report = review.collect(folder)
        figures = flatten({"reviewers": len(report["reviewers"]), "kappa": report["kappa"], **report["tasks"]})
        mlflow.log_metrics({name: value for name, value in figures.items() if value is not None})
        mlflow.log_artifacts(str(folder / review.EXAMPLES))
