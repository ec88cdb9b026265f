"""Pre-training an entrant, choosing its rate and steps on dev data, and scoring its draws. Nothing is done twice."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import torch

from fewtab.artifacts import read_json, remove, write_json
from fewtab.baselines.comparison.settings import StudySettings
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

NEW_LAYERS_RATE = 5  # times BERT's


class Trial(NamedTuple):
    learning_rate: float
    steps: int
    dev_score: float = 0.0


def best(trials: Sequence[Trial]) -> Trial:
    """Among equals, the first."""
    return max(trials, key=lambda trial: trial.dev_score)


def _pretraining(system: System) -> Callable[..., dict[str, float]]:
    return pretrain_tabert if system.kind == "tabert" else pretrain


@dataclass(frozen=True)
class Experiment:
    """It is small enough to send to a worker."""

    corpus: Path
    benchmark: Path
    kept: Path  # pre-trained models, checkpoints and finished runs, each named for all that it depends on
    settings: StudySettings
    corpus_hash: str

    def folder(self, system: System) -> Path:
        backbone = system.settings.model.backbone
        files = [backbone] * Path(backbone).is_dir() + [self.settings.sdcup] * (system.kind == "sdcup")
        made_by = _pretraining(system).__module__
        inputs = [self.corpus_hash, code_hash(made_by), *(content_hash(Path(name)) for name in files)]
        return self.kept / "models" / json_hash([system.kind, asdict(system.settings), inputs])

    def outcome(self, system: System) -> dict[str, float] | None:
        """Its pre-training's last losses, steps and seconds, once that is finished."""
        note = self.folder(system) / "outcome.json"
        return read_json(note) if note.is_file() else None

    def pretrain(self, system: System, log: Log) -> dict[str, float]:
        folder = self.folder(system)
        outcome = _pretraining(system)(self.corpus, folder / "model", folder / "state", system.settings, log)
        write_json(folder / "outcome.json", outcome)
        remove(folder / "state")
        return outcome

    def load(self, system: System) -> InferenceModel:
        torch.manual_seed(system.settings.seed)  # for the heads that are new
        if system.kind == "bert":
            return load_flat_bert(system.settings.model)
        if system.kind == "sdcup":
            return load_sdcup(Path(self.settings.sdcup), system.settings.model)
        folder = self.folder(system) / "model"
        return load_tabert(folder, system.settings.model) if system.kind == "tabert" else load_model(folder)

    def draws(self, name: str) -> list[tuple[int, int]]:
        """The comparison's (N, draw) for a set."""
        shots = SUPPORT_SIZES[Benchmark(self.benchmark)[name].task].shots
        if self.settings.full:
            return [(n, draw) for n in shots for draw in range(DRAWS)]
        return [*((shots[0], draw) for draw in range(self.settings.draws)), (shots[-1], 0)]

    def tune(self, system: System, name: str) -> list[Trial]:
        """Each rate at the first number of steps, then each other number at the best rate: on the set's first draw."""
        if system.kind == "lexical":
            return [Trial(0.0, 0)]
        runner, (first, *others) = _Runner(self, system, name), self.settings.steps

        def tried(rate: float, steps: int) -> Trial:
            result = runner.run(Trial(rate, steps), SUPPORT_SIZES[runner.task.name].shots[0], 0, "dev")
            return Trial(rate, steps, result.scores[runner.task.headline_metric])

        trials = [tried(rate, first) for rate in self.settings.learning_rates]
        return trials + [tried(best(trials).learning_rate, steps) for steps in others]

    def score(
        self, system: System, name: str, draws: Sequence[tuple[int, int]], split: Literal["query", "dev"]
    ) -> Iterator[Result]:
        choice, runner = best(self.tune(system.tuned_as or system, name)), _Runner(self, system, name)
        return (runner.run(choice, n, draw, split) for n, draw in draws)


class _Runner:
    """One entrant's runs on one set. They share one model, and so the output of its frozen layers."""

    def __init__(self, study: Experiment, system: System, name: str) -> None:
        self.study, self.system, self.name, self.benchmark = study, system, name, Benchmark(study.benchmark)
        self.task = TASKS[self.benchmark[name].task]
        self.reader: Callable[[], InferenceModel] = cache(lambda: study.load(system))
        weights = content_hash(study.folder(system) / "model") if system.is_pretrained else study.folder(system).name
        self.inputs = [weights, content_hash(self.benchmark[name].folder), code_hash(__name__)]

    def _adaptation(self, choice: Trial, n: int) -> AdaptSettings:
        settings, steps = (
            self.study.settings,
            round(choice.steps * math.sqrt(n / SUPPORT_SIZES[self.task.name].shots[0])),
        )
        return AdaptSettings(
            frozen_layers=max(settings.frozen_layers, self.system.settings.frozen_layers),
            min_steps=steps,
            max_steps=steps,
            batch_size=settings.batch_size,
            learning_rate=NEW_LAYERS_RATE * choice.learning_rate,
            backbone_learning_rate=choice.learning_rate,
            dropout=settings.dropout,
        )

    def run(self, choice: Trial, n: int, draw: int, split: Literal["query", "dev"]) -> Result:
        adaptation = None if self.system.kind == "lexical" else self._adaptation(choice, n)
        sample = self.study.settings.dev_examples if split == "dev" else self.study.settings.query_examples
        key = json_hash([self.inputs, adaptation and asdict(adaptation), n, draw, split, sample])
        runs = [Run(self.system.name, self.name, n, draw, split, False, key, sample)]
        finished = self.study.kept / "runs"

        def build() -> Learner:
            return FewTPTLearner(self.reader(), adaptation) if adaptation else LexicalLearner()

        list(execute(runs, self.benchmark, build, finished))
        return replace(collect(runs, finished)[0], model=self.system.name)
