"""Tasks that build the fill examples, and train, score and register MuCeF."""

from pathlib import Path

import mlflow
from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact

from fewtab.artifacts import remove
from fewtab.baselines.filling.rules import copy_beside_header, copy_sentence
from fewtab.datasets.fill.building import build_fill_sets
from fewtab.datasets.fill.store import write_fill_sets
from fewtab.datasets.settings import DatasetSettings
from fewtab.mucef.fit import fit_mucef, score_dev
from fewtab.mucef.settings import FillDataSettings, MucefSettings
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.registry import register_version
from fewtab.pipeline.tracking.runs import flatten, stage_run
from fewtab.reports.fill import evaluate


@task
def build_examples(corpus: Path, folder: Path, datasets: DatasetSettings, settings: FillDataSettings) -> None:
    sample = datasets.names == ("sample",) and not settings.english
    write_fill_sets(folder, build_fill_sets(corpus, datasets, settings), sample=sample)


@task
def train_filler(data: Path, model: Path, report: Path, settings: MucefSettings) -> None:
    checkpoints = checkpoint_folder(fit_mucef, [data, settings.en.backbone, settings.zh.backbone], settings)
    with stage_run("mucef", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        curves.report(fit_mucef(data, model, checkpoints, settings, curves), report)
    remove(checkpoints)


RULES = {"copy the sentence": copy_sentence, "copy beside the header": copy_beside_header}


@task(log_prints=True)
def evaluate_on_query(model: Path, data: Path, report: Path) -> None:
    with stage_run("evaluate_mucef"):
        mlflow.log_metrics(dict(flatten(evaluate(model, data, RULES, report))))
        mlflow.log_artifacts(str(report))
    table = (report / "results.md").read_text("utf-8")
    create_markdown_artifact(table, key="fill-results", description="Filling cells")
    print(table)


@task(log_prints=True)
def register_filler(model: Path, data: Path, report: Path) -> None:
    register_version("register_mucef", model, data, score_dev, report)
