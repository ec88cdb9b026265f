"""Tasks of the papers' comparisons and the ablation. Each training and each report is an MLflow run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import mlflow
from prefect import Task, task

from fewtab import paths
from fewtab.baselines.comparison.fillers import FillerExperiment
from fewtab.baselines.comparison.learners import LearnerExperiment, Trial
from fewtab.baselines.comparison.settings import FillerName
from fewtab.baselines.comparison.systems import System
from fewtab.corpus import store
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.grid import Result
from fewtab.pipeline.params import Params
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.grid import log_scores
from fewtab.pipeline.tracking.runs import flatten, publish, stage_run
from fewtab.reports.fill import Row
from fewtab.reports.fillers import write_report
from fewtab.reports.learners import Trials

type Writer = Callable[[Path, LearnerExperiment, Sequence[System], Trials, Sequence[Result]], None]


def learner_experiment(params: Params) -> LearnerExperiment:
    corpus, benchmark, kept = (path.resolve() for path in (paths.TPC, paths.FEWTUD, paths.home() / paths.STUDY))
    store.describe(corpus)
    return LearnerExperiment(kept, corpus, benchmark, params.compare_learners)


def systems_on_sets(
    experiment: LearnerExperiment, systems: Sequence[System], names: Sequence[str]
) -> list[tuple[System, str]]:
    """Pairs each system with each set that it takes. Refuses an unreadable SDCUP checkpoint before any training."""
    benchmark = Benchmark(experiment.benchmark)
    for system in systems:
        if system.kind == "sdcup":
            experiment.load(system)
    names = names or [name for name, dataset in benchmark.sets.items() if dataset.headline or dataset.user_supplied]
    return [(system, name) for name in dict.fromkeys(names) for system in systems if system.takes(benchmark[name].task)]


def run_each(step: Task[..., Any], jobs: Sequence[tuple[Any, ...]], params: Params) -> list[Any]:
    """Runs the jobs one after another, each on the whole machine, unless `cluster` asks for workers."""
    if params.cluster.address or params.cluster.workers > 1:
        return [future.result() for future in [step.submit(*job) for job in jobs]]
    return [step(*job) for job in jobs]


@task(log_prints=True, task_run_name="pre-train {system.name}")
def pretrain_system(experiment: LearnerExperiment, system: System) -> None:
    if system.is_pretrained and not experiment.outcome(system):
        with stage_run(f"pretrain-{system.name}", system.settings):
            curves = Curves(experiment.folder(system) / "curves.jsonl")
            curves.report(experiment.train(system, curves), experiment.folder(system) / "report")


@task(log_prints=True, task_run_name="tune {system.name} on {name}")
def tune_system(experiment: LearnerExperiment, system: System, name: str) -> list[Trial]:
    trials = experiment.tune(system, name)
    for rate, steps, score in trials:
        if steps:
            print(f"{system.name} on {name}'s dev data, rate {rate:g}, {steps} steps: {score:.1f}")
    return trials


@task(log_prints=True, task_run_name="{system.name} on {name}")
def score_system(
    experiment: LearnerExperiment,
    system: System,
    name: str,
    draws: list[tuple[int, int]],
    split: Literal["query", "dev"],
) -> list[Result]:
    results = []
    for result in experiment.score(system, name, draws, split):
        print(result)
        results.append(result)
    return results


@task(log_prints=True)
def record_experiment(
    name: str,
    write: Writer,
    experiment: LearnerExperiment,
    systems: list[System],
    trials: Trials,
    results: list[Result],
) -> None:
    folder = paths.REPORTS / name
    write(folder, experiment, systems, trials, results)
    with stage_run(name, experiment.settings):
        publish(folder / "results.md", name.replace("_", "-"))
        log_scores(results)


@task(log_prints=True, task_run_name="{name}")
def train_and_score(experiment: FillerExperiment, name: FillerName) -> list[Row]:
    with stage_run(f"filler-{name}", experiment.settings), TemporaryDirectory() as scratch:
        curves = Curves(Path(scratch, "curves.jsonl"))
        rows = experiment.rows(name, curves)
        for row in rows:
            scores = {key: value for key, value in row.items() if not isinstance(value, str)}
            mlflow.log_metrics(flatten({row["set"]: scores}))
    return rows


@task(log_prints=True)
def record_comparison(experiment: FillerExperiment, rows: list[Row], model: Path, report: Path) -> None:
    write_report(report, [*rows, *experiment.workspace_rows(model)], experiment.settings.split)
    with stage_run("compare_fillers", experiment.settings):
        publish(report / "results.md", "compare-fillers")
