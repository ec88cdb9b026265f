"""The model that is registered: one encoder with five heads, fitted on all training labels and calibrated on dev."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from fewtab.datasets.dataset import LabelledSet
from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import FitSettings
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.sampling import spread_sample
from fewtab.nn.calibration import fit_scaling
from fewtab.nn.loop import Log
from fewtab.problems import TASKS
from fewtab.problems.example import Example, Prediction, TaskName, tables_of
from fewtab.problems.scoring import EvalSet
from fewtab.synthesis.as_read import as_read
from fewtab.synthesis.replay import questions_for_rows, statements_about_rows
from fewtab.tables.language import main_languages

_WRONGLY_REFUSED = 0.03  # of dev questions, at most, get "no answer"


def _headline_sets(benchmark: Path) -> list[LabelledSet]:
    return [own for own in Benchmark(benchmark).sets.values() if own.headline]


def training_labels(benchmark: Path, rng: Random) -> dict[TaskName, list[Example]]:
    """The sets' training examples, by task. Classification takes one set only, as each has its own labels."""
    sets = Benchmark(benchmark).sets.values()
    support = {own.task: list(own.train) for own in sets if own.headline}
    share = {task: len(examples) // 3 for task, examples in support.items()}
    for own in sets:
        if own.task in support and own.task != "classification" and not own.headline:
            # The further public sets are formulaic or half generated, and must not drown what people wrote.
            extra = own.train if own.user_supplied else spread_sample(TASKS[own.task], own.train, share[own.task], rng)
            support[own.task] += extra
    tables = tables_of([example for own in sets for example in own.train])
    if "verification" in support:
        support["verification"] += statements_about_rows(tables, 2 * share["verification"], rng)
    if "qa" in support:
        support["qa"] += as_read(support["qa"])
        support["qa"] += questions_for_rows(tables, share["qa"], rng)
    return support


def _sit_dev(reader: InferenceModel, sets: list[LabelledSet]) -> tuple[dict[str, float], dict[str, list[Prediction]]]:
    scores: dict[str, float] = {}
    predictions, headlines = {}, []
    for own in sets:
        if own.dev and (own.task != "classification" or reader.model.classification.labels):
            exam = EvalSet(own.task, own.dev)
            predictions[own.name] = exam.predict(partial(reader.predict, own.task))
            metrics = exam.score(predictions[own.name])
            scores |= {f"dev_{own.task}_{metric}": value for metric, value in metrics.items()}
            headlines.append(metrics[TASKS[own.task].headline_metric])
    return scores | {"dev_score": mean(headlines or [0.0])}, predictions


def no_answer_threshold(reader: InferenceModel, questions: Sequence[Example]) -> float:
    """Low enough for bare grids, and for the same tables as files are read."""
    scores = ([answer.score for answer in reader.predict("qa", shown)] for shown in (questions, as_read(questions)))
    return min(0.0, *(float(np.quantile(own, _WRONGLY_REFUSED)) for own in scores))


def fit_heads(
    pretrained: Path, benchmark: Path, out: Path, settings: FitSettings, log: Log, checkpoints: Path | None = None
) -> dict[str, float]:
    """Returns the dev scores; `dev_score` is the mean of the tasks' headline metrics."""
    sets = _headline_sets(benchmark)
    labels = next((own.labels for own in sets if own.task == "classification"), ())
    support = training_labels(benchmark, Random(settings.seed))
    reader = adapt(InferenceModel.load(pretrained), support, labels, settings, settings.seed, log, checkpoints)
    scores, predictions = _sit_dev(reader, sets)
    for own in sets:
        if answers := predictions.get(own.name):
            correct = [TASKS[own.task].correct(*pair) for pair in zip(own.dev, answers, strict=True)]
            reader.calibration[own.task] = fit_scaling([answer.confidence for answer in answers], correct)
    if questions := next((own.dev for own in sets if own.task == "qa"), ()):
        reader.no_answer_threshold = no_answer_threshold(reader, questions)
    generated = all(example.origin == "generated" for own in sets for example in own.train)
    reader.card = replace(
        reader.card,
        fit=asdict(settings),
        dev=scores,
        generated_labels_only=generated,
        data=sorted({own.source for own in Benchmark(benchmark).sets.values()}),
        languages=main_languages(example.text for examples in support.values() for example in examples),
    )
    reader.save(out)
    return scores


def score_dev(model: Path, benchmark: Path) -> dict[str, float]:
    """A fitted model's scores on this benchmark's dev data."""
    return _sit_dev(InferenceModel.load(model), _headline_sets(benchmark))[0]
