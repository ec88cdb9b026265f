"""Compares few-shot learners: pre-trains each, chooses its rate and steps on dev data, and scores its draws."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch

from fewtab.baselines.comparison.experiment import Experiment
from fewtab.baselines.comparison.settings import LearnerComparisonSettings
from fewtab.baselines.comparison.systems import System
from fewtab.baselines.flat import load_flat_bert
from fewtab.baselines.lexical import LexicalLearner
from fewtab.baselines.sdcup import load_sdcup
from fewtab.baselines.tabert.pretrain import load_tabert, pretrain_tabert
from fewtab.fewtpt.adaptation import FewTPTLearner
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.pretrain import pretrain
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.storage import load_model
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.example import Learner
from fewtab.fewtud.grid import Result, Run, collect, execute
from fewtab.fewtud.sampling import SUPPORT_SIZES
from fewtab.fewtud.settings import DRAWS
from fewtab.hashing import code_hash, content_hash, json_hash
from fewtab.nn.loop import Log
from fewtab.problems import TASKS

_NEW_LAYERS_RATE = 5  # times BERT's learning rate


class Trial(NamedTuple):
    learning_rate: float
    steps: int
    dev_score: float = 0.0


def best(trials: Sequence[Trial]) -> Trial:
    """The first of the trials with the highest dev score."""
    return max(trials, key=lambda trial: trial.dev_score)


def _pretraining(system: System) -> Callable[..., dict[str, float]]:
    return pretrain_tabert if system.kind == "tabert" else pretrain


@dataclass(frozen=True)
class LearnerExperiment(Experiment[System]):
    """A system's training is its pre-training, whose outcome is the last losses, the steps and the seconds."""

    corpus: Path
    benchmark: Path
    settings: LearnerComparisonSettings
    _hashes: dict[Path, str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        self.content_hash(self.corpus)  # before the experiment is copied to workers

    def content_hash(self, path: Path) -> str:
        """Hashes each input once: a corpus or a backbone has hundreds of megabytes."""
        if path not in self._hashes:
            self._hashes[path] = content_hash(path)
        return self._hashes[path]

    def _dependencies(self, system: System) -> list[Any]:
        backbone, sdcup = Path(system.settings.model.backbone), Path(self.settings.sdcup)
        files = [self.corpus] + [backbone] * backbone.is_dir() + [sdcup] * (system.kind == "sdcup")
        code = code_hash(_pretraining(system).__module__)
        return [system.kind, asdict(system.settings), code, *map(self.content_hash, files)]

    def _train(self, system: System, state: Path, log: Log | None) -> dict[str, float]:
        return _pretraining(system)(self.corpus, self.folder(system) / "model", state, system.settings, log)

    def load(self, system: System) -> InferenceModel:
        torch.manual_seed(system.settings.seed)  # for the heads that are new
        if system.kind == "bert":
            return load_flat_bert(system.settings.model)
        if system.kind == "sdcup":
            return load_sdcup(Path(self.settings.sdcup), system.settings.model)
        folder = self.folder(system) / "model"
        return load_tabert(folder, system.settings.model) if system.kind == "tabert" else load_model(folder)

    def draws(self, name: str) -> list[tuple[int, int]]:
        """The (N, draw) pairs that the comparison runs on a set."""
        shots = SUPPORT_SIZES[Benchmark(self.benchmark)[name].task].shots
        if self.settings.full:
            return [(n, draw) for n in shots for draw in range(DRAWS)]
        return [*((shots[0], draw) for draw in range(self.settings.draws)), (shots[-1], 0)]

    def tune(self, system: System, name: str) -> list[Trial]:
        """Tries each rate at the first number of steps, then the other numbers at the best rate, on the first draw."""
        if system.kind == "lexical":
            return [Trial(0.0, 0)]
        runs, (first, *others) = _SetRuns(self, system, name), self.settings.steps

        def trial(rate: float, steps: int) -> Trial:
            result = runs.run(Trial(rate, steps), runs.smallest_n, 0, "dev")
            return Trial(rate, steps, result.scores[TASKS[result.task].headline_metric])

        trials = [trial(rate, first) for rate in self.settings.learning_rates]
        return trials + [trial(best(trials).learning_rate, steps) for steps in others]

    def score(
        self, system: System, name: str, draws: Sequence[tuple[int, int]], split: Literal["query", "dev"]
    ) -> Iterator[Result]:
        choice, runs = best(self.tune(system.tuned_as or system, name)), _SetRuns(self, system, name)
        return (runs.run(choice, n, draw, split) for n, draw in draws)


class _SetRuns:
    """One system's runs on one set. They share one loaded model, and so the cached output of its frozen layers."""

    def __init__(self, experiment: LearnerExperiment, system: System, name: str) -> None:
        self.settings, self.finished = experiment.settings, experiment.store / "runs"
        self.system, self.name, self.benchmark = system, name, Benchmark(experiment.benchmark)
        self.smallest_n = SUPPORT_SIZES[self.benchmark[name].task].shots[0]
        self.model: Callable[[], InferenceModel] = cache(lambda: experiment.load(system))
        folder = experiment.folder(system)
        weights = experiment.content_hash(folder / "model") if system.is_pretrained else folder.name
        self.dependencies = [weights, experiment.content_hash(experiment.benchmark / name), code_hash(__name__)]

    def _adaptation(self, choice: Trial, n: int) -> AdaptSettings:
        steps = round(choice.steps * math.sqrt(n / self.smallest_n))
        return AdaptSettings(
            frozen_layers=max(self.settings.frozen_layers, self.system.settings.frozen_layers),
            min_steps=steps,
            max_steps=steps,
            batch_size=self.settings.batch_size,
            learning_rate=_NEW_LAYERS_RATE * choice.learning_rate,
            backbone_learning_rate=choice.learning_rate,
            dropout=self.settings.dropout,
        )

    def run(self, choice: Trial, n: int, draw: int, split: Literal["query", "dev"]) -> Result:
        """Fits and scores one draw, unless its result is already stored."""
        adaptation = None if self.system.kind == "lexical" else self._adaptation(choice, n)
        sample = self.settings.dev_examples if split == "dev" else self.settings.query_examples
        key = json_hash([self.dependencies, adaptation and asdict(adaptation), n, draw, split, sample])
        runs = [Run(self.system.name, self.name, n, draw, split, False, key, sample)]

        def learner() -> Learner:
            return FewTPTLearner(self.model(), adaptation) if adaptation else LexicalLearner()

        list(execute(runs, self.benchmark, learner, self.finished))
        return replace(collect(runs, self.finished)[0], model=self.system.name)
