"""Tasks that build the fill examples, and train, score and register MuCeF."""

from dataclasses import asdict
from pathlib import Path

import mlflow
from prefect import task
from prefect.cache_policies import NO_CACHE

from fewtab.baselines.filling.rules import copy_beside_header, copy_sentence
from fewtab.datasets.fill.building import build_fill_sets
from fewtab.datasets.fill.store import is_sample, read_language, set_languages, write_fill_sets
from fewtab.datasets.settings import DatasetSettings
from fewtab.mucef.model import Checkpoint, MuCeF
from fewtab.mucef.settings import FillDataSettings, MucefSettings
from fewtab.mucef.training import calibrate, dev_scores, train_checkpoint
from fewtab.nn.card import ModelCard
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.registry import register_version
from fewtab.pipeline.tracking.runs import flatten, publish, stage_run
from fewtab.reports.fill import evaluate


@task
def build_examples(corpus: Path, folder: Path, datasets: DatasetSettings, settings: FillDataSettings) -> None:
    sample = datasets.names == ("sample",) and not settings.english
    write_fill_sets(folder, build_fill_sets(corpus, datasets, settings), sample=sample)


def languages_of(data: Path) -> list[str]:
    return sorted(set(set_languages(data).values()))


@task(cache_policy=NO_CACHE, task_run_name="train {language}")
def train_language(data: Path, language: str, settings: MucefSettings, checkpoints: Path, curves: Curves) -> Checkpoint:
    # The languages follow one another on the curves' one axis of steps.
    earlier_steps = sum(settings.of(other).steps for other in languages_of(data) if other < language)

    def log(step: int, losses: dict[str, float]) -> None:
        named = {f"{language}_{name}": loss for name, loss in losses.items()}
        curves(earlier_steps + step, named | {"loss": losses["loss"]})

    return train_checkpoint(language, read_language(data, language, "train"), settings, checkpoints, log)


@task(cache_policy=NO_CACHE, task_run_name="calibrate {language}")
def calibrate_language(checkpoint: Checkpoint, data: Path, language: str, precision: float) -> Checkpoint:
    return calibrate(checkpoint, read_language(data, language, "dev"), precision)


def score_on_dev(model: MuCeF, data: Path) -> dict[str, float]:
    return dev_scores(model, {language: read_language(data, language, "dev") for language in languages_of(data)})


@task(cache_policy=NO_CACHE)
def score_and_save(model: MuCeF, data: Path, folder: Path, settings: MucefSettings) -> dict[str, float]:
    scores, sets = score_on_dev(model, data), list(set_languages(data))
    model.card = ModelCard(list(model.checkpoints), sets, is_sample(data), scores, mucef=asdict(settings))
    model.save(folder)
    return scores


RULES = {"copy the sentence": copy_sentence, "copy beside the header": copy_beside_header}


@task(log_prints=True)
def evaluate_on_query(model: Path, data: Path, report: Path) -> None:
    with stage_run("evaluate_mucef"):
        mlflow.log_metrics(flatten(evaluate(model, data, RULES, report)))
        publish(report / "results.md", "fill-results")


@task(log_prints=True)
def register_filler(model: Path, data: Path, report: Path) -> None:
    def score_dev(folder: Path, data: Path) -> dict[str, float]:
        return score_on_dev(MuCeF.load(folder), data)

    register_version("register_mucef", model, data, score_dev, report)
