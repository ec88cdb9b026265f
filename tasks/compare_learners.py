"""The comparison's and the ablation's steps: an MLflow run for each pre-training, and one for each report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import mlflow
from prefect import Task, get_run_logger, task
from prefect.artifacts import create_markdown_artifact

from fewtab import paths
from fewtab.baselines.comparison.entrants import Entrant
from fewtab.baselines.comparison.report import Trials
from fewtab.baselines.comparison.study import Study, Trial
from fewtab.corpus import store
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.grid import Result
from fewtab.params import Params
from fewtab.sources import content_hash
from fewtab.tracking.curves import Curves
from fewtab.tracking.grid import log_scores
from fewtab.tracking.runs import stage_run

type Writer = Callable[[Path, Study, Sequence[Entrant], Trials, Sequence[Result]], None]


def open_study(params: Params) -> Study:
    corpus, benchmark, kept = (path.resolve() for path in (paths.TPC, paths.FEWTUD, paths.home() / paths.STUDY))
    store.describe(corpus)
    return Study(corpus, benchmark, kept, params.compare_learners, content_hash(corpus))


def entries(study: Study, entrants: Sequence[Entrant], names: Sequence[str]) -> list[tuple[Entrant, str]]:
    """Each entrant with each set that it takes. What cannot be loaded is refused here, before anything is trained."""
    benchmark = Benchmark(study.benchmark)
    for entrant in entrants:
        if entrant.kind == "sdcup":
            study.load(entrant)
    names = names or [own.name for own in benchmark.sets.values() if own.headline or own.own]
    return [
        (entrant, name) for name in dict.fromkeys(names) for entrant in entrants if entrant.takes(benchmark[name].task)
    ]


def run_each(step: Task[..., Any], jobs: Sequence[tuple[Any, ...]], params: Params) -> list[Any]:
    """One after another, each with the whole machine, unless `cluster` asks for workers."""
    if params.cluster.address or params.cluster.workers > 1:
        return [future.result() for future in [step.submit(*job) for job in jobs]]
    return [step(*job) for job in jobs]


@task(task_run_name="pre-train {entrant.name}")
def pretrain_entrant(study: Study, entrant: Entrant) -> None:
    if entrant.is_pretrained and not study.outcome(entrant):
        with stage_run(f"pretrain-{entrant.name}", entrant.settings):
            curves = Curves(study.folder(entrant) / "curves.jsonl", get_run_logger().info)
            curves.report(study.pretrain(entrant, curves), study.folder(entrant) / "report")


@task(log_prints=True, task_run_name="tune {entrant.name} on {name}")
def tune_entrant(study: Study, entrant: Entrant, name: str) -> list[Trial]:
    trials = study.tune(entrant, name)
    for rate, steps, score in trials:
        if steps:
            print(f"{entrant.name} on {name}'s dev data, rate {rate:g}, {steps} steps: {score:.1f}")
    return trials


@task(log_prints=True, task_run_name="{entrant.name} on {name}")
def score_entrant(
    study: Study, entrant: Entrant, name: str, draws: list[tuple[int, int]], split: Literal["query", "dev"]
) -> list[Result]:
    results = []
    for result in study.score(entrant, name, draws, split):
        print(result)
        results.append(result)
    return results


@task(log_prints=True)
def record_study(
    name: str, write: Writer, study: Study, entrants: list[Entrant], trials: Trials, results: list[Result]
) -> None:
    folder = paths.REPORTS / name
    write(folder, study, entrants, trials, results)
    table = (folder / "results.md").read_text(encoding="utf-8")
    with stage_run(name, study.settings):
        mlflow.log_artifacts(str(folder))
        log_scores(results)
    create_markdown_artifact(table, key=name.replace("_", "-"))
    print(table)
