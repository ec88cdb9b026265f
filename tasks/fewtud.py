"""Tasks that build the FewTUD benchmark, run its few-shot grid and report the results."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from prefect import task

from fewtab import paths
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import build_sets
from fewtab.fewtud.example import Learner, import_learner
from fewtab.fewtud.grid import Run, collect, execute, plan, read_results, write_results
from fewtab.fewtud.settings import BenchmarkSettings, GridSettings
from fewtab.hashing import code_hash, content_hash, json_hash
from fewtab.reports.grid import write_report
from fewtab.settings import Settings


@task
def build_benchmark(datasets: Path, corpus: Path, folder: Path, settings: BenchmarkSettings) -> None:
    write_benchmark(folder, build_sets(datasets, corpus, settings), settings.seed)


@dataclass(frozen=True)
class LearnerFactory:
    """Builds one of the grid's learners. It is small enough to send to a worker, and imports only what it builds."""

    entry: str  # a value of `grid.models`
    pretrained: Path
    adapt: AdaptSettings
    workspace: Path

    def build(self) -> Learner:
        if self.entry == "fewtpt":
            from fewtab.fewtpt.adaptation import FewTPTLearner
            from fewtab.fewtpt.storage import load_model

            return FewTPTLearner(load_model(self.pretrained), self.adapt)
        if self.entry == "lexical":
            from fewtab.baselines.lexical import LexicalLearner

            return LexicalLearner()
        return import_learner(self.entry, self.workspace)()

    def identity(self) -> str:
        """A hash of what the learner's scores depend on, so that new weights rerun FewTPT and not the baselines."""
        if self.entry == "fewtpt":
            return json_hash([code_hash("fewtab.fewtpt.adaptation"), content_hash(self.pretrained), asdict(self.adapt)])
        if self.entry == "lexical":
            return code_hash("fewtab.baselines.lexical")
        import_learner(self.entry, self.workspace)  # a wrong name is refused before any run
        return json_hash([self.entry, code_hash(self.entry.partition(":")[0])])


def learner_factories(settings: GridSettings, pretrained: Path, adapt: AdaptSettings) -> dict[str, LearnerFactory]:
    return {
        name: LearnerFactory(entry, pretrained, adapt, paths.home()) for name, entry in settings.models.items() if entry
    }


@task
def plan_runs(benchmark: Path, models: Mapping[str, LearnerFactory], settings: GridSettings) -> list[Run]:
    return plan(Benchmark(benchmark), {name: model.identity() for name, model in models.items()}, settings)


@task(log_prints=True, task_run_name="{runs[0].model} on {runs[0].set} from N={runs[0].n}")
def run_batch(model: LearnerFactory, runs: list[Run], benchmark: Path, finished: Path) -> None:
    for result in execute(runs, Benchmark(benchmark), model.build, finished):
        print(result)


@task
def record_results(runs: list[Run], finished: Path, folder: Path, settings: Mapping[str, Settings]) -> None:
    from fewtab.pipeline.tracking.grid import log_grid  # workers import this module, and have no use for MLflow

    results = collect(runs, finished)
    write_results(folder, results)
    log_grid(results, settings)


@task(log_prints=True)
def report_grid(grid: Path, folder: Path) -> None:
    from fewtab.pipeline.tracking.runs import publish

    write_report(folder, read_results(grid))
    publish(folder / "results.md", "few-shot-results")
