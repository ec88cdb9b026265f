"""The `fit` stage: adapts FewTPT to all of the benchmark's training labels, and calibrates it on the dev splits."""

from dataclasses import asdict, replace
from pathlib import Path
from random import Random

from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.fit import ByTask, calibrate, score
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import FitSettings
from fewtab.fewtpt.storage import load_model
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.sampling import spread_sample
from fewtab.nn.loop import Log
from fewtab.problems import TASKS
from fewtab.problems.example import Example, TaskName, tables_of
from fewtab.tables.language import main_languages


def training_labels(benchmark: Benchmark, rng: Random) -> dict[TaskName, list[Example]]:
    """By task: the headline set, the user's sets, a sample of each further set, and generated replay examples.
    A task with classes takes its headline set alone, since each set has classes of its own."""
    sets = benchmark.sets.values()
    support = {dataset.task: list(dataset.train) for dataset in sets if dataset.headline}
    # The further public sets are formulaic or half generated, so each is held to a third of the headline set.
    limit = {task: len(examples) // 3 for task, examples in support.items()}
    for dataset in sets:
        task = TASKS[dataset.task]
        if task.name in support and not task.has_classes and not dataset.headline:
            support[task.name] += (
                dataset.train if dataset.user_supplied else spread_sample(task, dataset.train, limit[task.name], rng)
            )
    tables = tables_of(example for dataset in sets for example in dataset.train)
    for name in sorted(support, reverse=True):  # a fixed order, as they share `rng`
        support[name] += HEADS[name].replay_examples(support[name], tables, limit[name], rng)
    return support


def dev_examples(benchmark: Benchmark) -> ByTask:
    return {dataset.task: dataset.dev for dataset in benchmark.sets.values() if dataset.headline}


def fit_heads(
    pretrained: Path, benchmark: Path, settings: FitSettings, log: Log, checkpoints: Path | None = None
) -> InferenceModel:
    """Trains every head on the benchmark's training labels. The result is not yet calibrated."""
    data = Benchmark(benchmark)
    headline = [dataset for dataset in data.sets.values() if dataset.headline]
    labels = next((dataset.labels for dataset in headline if dataset.labels), ())
    support = training_labels(data, Random(settings.seed))
    model = adapt(load_model(pretrained), support, labels, settings, settings.seed, log, checkpoints)
    model.card = replace(
        model.card,
        fit=asdict(settings),
        generated_labels_only=all(example.origin == "generated" for dataset in headline for example in dataset.train),
        data=sorted({dataset.source for dataset in data.sets.values()}),
        languages=main_languages(example.text for examples in support.values() for example in examples),
    )
    return model


def calibrate_heads(model: InferenceModel, benchmark: Path) -> None:
    """Calibrates the model on the benchmark's dev splits, and writes its scores there on its card."""
    model.card = replace(model.card, dev=calibrate(model, dev_examples(Benchmark(benchmark))))


def score_dev(model: Path, benchmark: Path) -> dict[str, float]:
    """A saved model's scores on the benchmark's dev splits, for the tasks that it supports."""
    return score(load_model(model), dev_examples(Benchmark(benchmark)))
