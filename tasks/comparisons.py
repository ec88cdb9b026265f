"""Tasks of the papers' comparisons and the ablation. Each training and each report is an MLflow run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import mlflow
from prefect import Task, task
from prefect.artifacts import create_markdown_artifact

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
from fewtab.pipeline.tracking.runs import stage_run
from fewtab.reports.fill import Row
from fewtab.reports.fillers import write_report
from fewtab.reports.learners import Trials

type Writer = Callable[[Path, LearnerExperiment, Sequence[System], Trials, Sequence[Result]], None]


def open_study(params: Params) -> LearnerExperiment:
    corpus, benchmark, kept = (path.resolve() for path in (paths.TPC, paths.FEWTUD, paths.home() / paths.STUDY))
    store.describe(corpus)
    return LearnerExperiment(kept, corpus, benchmark, params.compare_learners)


def entries(study: LearnerExperiment, systems: Sequence[System], names: Sequence[str]) -> list[tuple[System, str]]:
    """Each entrant with each set that it takes. What cannot be loaded is refused here, before anything is trained."""
    benchmark = Benchmark(study.benchmark)
    for system in systems:
        if system.kind == "sdcup":
            study.load(system)
    names = names or [own.name for own in benchmark.sets.values() if own.headline or own.user_supplied]
    return [(system, name) for name in dict.fromkeys(names) for system in systems if system.takes(benchmark[name].task)]


def run_each(step: Task[..., Any], jobs: Sequence[tuple[Any, ...]], params: Params) -> list[Any]:
    """One after another, each with the whole machine, unless `cluster` asks for workers."""
    if params.cluster.address or params.cluster.workers > 1:
        return [future.result() for future in [step.submit(*job) for job in jobs]]
    return [step(*job) for job in jobs]


@task(log_prints=True, task_run_name="pre-train {system.name}")
def pretrain_entrant(study: LearnerExperiment, system: System) -> None:
    if system.is_pretrained and not study.outcome(system):
        with stage_run(f"pretrain-{system.name}", system.settings):
            curves = Curves(study.folder(system) / "curves.jsonl")
            curves.report(study.train(system, curves), study.folder(system) / "report")


@task(log_prints=True, task_run_name="tune {system.name} on {name}")
def tune_entrant(study: LearnerExperiment, system: System, name: str) -> list[Trial]:
    trials = study.tune(system, name)
    for rate, steps, score in trials:
        if steps:
            print(f"{system.name} on {name}'s dev data, rate {rate:g}, {steps} steps: {score:.1f}")
    return trials


@task(log_prints=True, task_run_name="{system.name} on {name}")
def score_entrant(
    study: LearnerExperiment, system: System, name: str, draws: list[tuple[int, int]], split: Literal["query", "dev"]
) -> list[Result]:
    results = []
    for result in study.score(system, name, draws, split):
        print(result)
        results.append(result)
    return results


@task(log_prints=True)
def record_study(
    name: str, write: Writer, study: LearnerExperiment, systems: list[System], trials: Trials, results: list[Result]
) -> None:
    folder = paths.REPORTS / name
    write(folder, study, systems, trials, results)
    table = (folder / "results.md").read_text(encoding="utf-8")
    with stage_run(name, study.settings):
        mlflow.log_artifacts(str(folder))
        log_scores(results)
    create_markdown_artifact(table, key=name.replace("_", "-"))
    print(table)


@task(log_prints=True, task_run_name="{name}")
def train_and_score(experiment: FillerExperiment, name: FillerName) -> list[Row]:
    with stage_run(f"filler-{name}", experiment.settings), TemporaryDirectory() as scratch:
        curves = Curves(Path(scratch, "curves.jsonl"))
        rows = experiment.rows(name, curves)
        for row in rows:
            mlflow.log_metrics(
                {f"{row['set']}.{key}": value for key, value in row.items() if not isinstance(value, str)}
            )
    return rows


@task(log_prints=True)
def record_comparison(experiment: FillerExperiment, rows: list[Row], model: Path, report: Path) -> None:
    write_report(report, [*rows, *experiment.workspace_rows(model)], experiment.settings.split)
    with stage_run("compare_fillers", experiment.settings):
        mlflow.log_artifacts(str(report))
    print((report / "results.md").read_text(encoding="utf-8"))
