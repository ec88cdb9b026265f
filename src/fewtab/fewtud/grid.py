"""Plans and runs the grid of model x set x N x draw. Each finished run is a JSON file, so a grid resumes."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Literal

from fewtab.artifacts import atomic, read_json, read_manifest, write_json, write_manifest
from fewtab.errors import FewtabError
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.example import Learner
from fewtab.fewtud.mistakes import worst_mistakes
from fewtab.fewtud.sampling import SUPPORT_SIZES, eval_sample
from fewtab.fewtud.settings import DRAWS, GridSettings
from fewtab.hashing import code_hash, content_hash, json_hash
from fewtab.problems import TASKS
from fewtab.problems.example import TaskName
from fewtab.problems.scoring import EvalSet

FORMAT, VERSION = "grid", 1


@dataclass(frozen=True)
class Run:
    model: str
    set: str
    n: int
    draw: int
    split: Literal["query", "dev"]
    with_mistakes: bool  # whether it also collects its worst dev errors
    key: str  # a hash of all that its result depends on
    sample: int | None = None  # the most examples to score


@dataclass(frozen=True)
class Result:
    model: str
    set: str
    task: TaskName
    source: str
    n: int
    draw: int
    split: str
    support: int  # its true size: examples, or questions for selection
    scores: dict[str, float]
    seconds: float
    mistakes: list[dict[str, Any]] = field(default_factory=list)

    def __str__(self) -> str:
        scores = ", ".join(f"{metric} {score:.1f}" for metric, score in self.scores.items())
        return f"{self.model} on {self.set}, N={self.n}, draw {self.draw}: {scores} ({self.seconds:.0f} s)"


def plan(benchmark: Benchmark, models: Mapping[str, str], settings: GridSettings) -> list[Run]:
    """Lists the runs by set, then by model. `models` maps each name to a hash of its code, weights and settings."""
    names = settings.sets or [s.name for s in benchmark.sets.values() if settings.full or s.headline or s.user_supplied]
    runs = []
    for name in dict.fromkeys(names or benchmark.names):
        usual = SUPPORT_SIZES[benchmark[name].task].shots
        shots = sorted(set(settings.shots or ((0, *usual) if settings.full else (0, usual[0], usual[-1]))))
        data = content_hash(benchmark.folder / name)
        for (model, identity), n in product(models.items(), shots):
            for draw in range(1 if n == 0 else DRAWS if settings.full else settings.draws):  # N = 0 draws nothing
                fields = (model, name, n, draw, settings.split, n == shots[-1] and draw == 0)
                runs.append(Run(*fields, json_hash([fields, identity, data, code_hash(__name__)])))
    return runs


def execute(
    runs: Iterable[Run], benchmark: Benchmark, build: Callable[[], Learner], finished: Path
) -> Iterator[Result]:
    """Does those of one model's runs that have no file in `finished`. The Learner is built once, and only if needed."""
    learner = cache(build)

    @cache
    def eval_set(name: str, split: Literal["query", "dev"], sample: int | None) -> EvalSet:
        task, examples = benchmark[name].task, benchmark[name].splits[split]
        return EvalSet(task, eval_sample(TASKS[task], examples, sample) if sample else examples)

    for run in unfinished(runs, finished):
        try:
            result = _fit_and_score(run, benchmark, learner(), eval_set(run.set, run.split, run.sample))
        except FewtabError as error:
            raise FewtabError(f"{run.model} on {run.set}, N = {run.n}, draw {run.draw}: {error}") from error
        write_json(_result_file(run, finished), asdict(result))
        yield result


def _fit_and_score(run: Run, benchmark: Benchmark, learner: Learner, eval_set: EvalSet) -> Result:
    labelled, support = benchmark[run.set], benchmark.draw(run.set, run.n, run.draw)
    size = len(eval_set.task.cases(support))
    start = time.perf_counter()
    predictor = learner.fit(labelled.task, support, labelled.labels, seed=run.draw)
    scores = eval_set.score(eval_set.predict(predictor))
    seconds = time.perf_counter() - start
    mistakes = worst_mistakes(labelled.task, labelled.dev, predictor) if run.with_mistakes else []
    return Result(
        run.model, run.set, labelled.task, labelled.source, run.n, run.draw, run.split, size, scores, seconds, mistakes
    )


def _result_file(run: Run, finished: Path) -> Path:
    return finished / f"{run.key}.json"


def unfinished(runs: Iterable[Run], finished: Path) -> list[Run]:
    return [run for run in runs if not _result_file(run, finished).is_file()]


def collect(runs: Sequence[Run], finished: Path) -> list[Result]:
    return [Result(**read_json(_result_file(run, finished))) for run in runs]


def write_results(folder: Path, results: Sequence[Result]) -> None:
    with atomic(folder) as partial:
        write_json(partial / "results.json", [asdict(result) for result in results])
        write_manifest(partial, FORMAT, VERSION, runs=len(results))


def read_results(folder: Path) -> list[Result]:
    read_manifest(folder, FORMAT, VERSION)
    return [Result(**fields) for fields in read_json(folder / "results.json")]
