"""Tasks that build the fill examples, and train, score and register MuCeF."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import mlflow
from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact

from fewtab.artifacts import remove
from fewtab.baselines.filling.rules import copy_beside_header, copy_sentence
from fewtab.datasets.fill.building import build_fill_sets
from fewtab.datasets.fill.store import is_sample, read_language, set_languages, write_fill_sets
from fewtab.datasets.settings import DatasetSettings
from fewtab.mucef.model import MuCeF
from fewtab.mucef.settings import FillDataSettings, MucefSettings
from fewtab.mucef.training import calibrate, dev_scores, train_checkpoint
from fewtab.nn.card import ModelCard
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
    checkpoints = checkpoint_folder(train_checkpoint, [data, settings.en.backbone, settings.zh.backbone], settings)
    with stage_run("mucef", settings):
        curves = Curves(checkpoints / "curves.jsonl", get_run_logger().info)
        languages, mucef, done = sorted(set(set_languages(data).values())), MuCeF({}), 0
        dev = {language: read_language(data, language, "dev") for language in languages}
        for language in languages:
            examples, log = read_language(data, language, "train"), partial(_log, curves, language, done)
            trained = train_checkpoint(language, examples, settings, checkpoints, log)
            mucef.checkpoints[language] = calibrate(trained, dev[language], settings.precision)
            done += settings.of(language).steps
        scores = dev_scores(mucef, dev)
        mucef.card = ModelCard(languages, list(set_languages(data)), is_sample(data), scores, mucef=asdict(settings))
        mucef.save(model)
        curves.report(scores, report)
    remove(checkpoints)


def _log(curves: Curves, language: str, earlier_steps: int, step: int, losses: dict[str, float]) -> None:
    """Puts the languages one after another on one axis of steps."""
    curves(
        earlier_steps + step, {f"{language}_{name}": loss for name, loss in losses.items()} | {"loss": losses["loss"]}
    )


def score_dev(model: Path, data: Path) -> dict[str, float]:
    languages = sorted(set(set_languages(data).values()))
    return dev_scores(MuCeF.load(model), {language: read_language(data, language, "dev") for language in languages})


RULES = {"copy the sentence": copy_sentence, "copy beside the header": copy_beside_header}


@task(log_prints=True)
def evaluate_on_query(model: Path, data: Path, report: Path) -> None:
    with stage_run("evaluate_mucef"):
        mlflow.log_metrics(flatten(evaluate(model, data, RULES, report)))
        mlflow.log_artifacts(str(report))
    table = (report / "results.md").read_text("utf-8")
    create_markdown_artifact(table, key="fill-results", description="Filling cells")
    print(table)


@task(log_prints=True)
def register_filler(model: Path, data: Path, report: Path) -> None:
    register_version("register_mucef", model, data, score_dev, report)
