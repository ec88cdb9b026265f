"""Tasks that build the corpus: read the datasets, crawl, extract, hold out the query tables, and merge."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from tqdm import tqdm

from fewtab.artifacts import write_json
from fewtab.corpus import build as steps
from fewtab.corpus.crawl.run import crawl_sites
from fewtab.corpus.extraction import ShardJob, extract_shard
from fewtab.corpus.holdout import write_holdout
from fewtab.corpus.settings import CrawlSettings
from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.store import held_out_entities, read_entities, read_held_out, read_training_tables, write_datasets
from fewtab.datasets.user_set import read_own_set


@task(log_prints=True)
def gather_datasets(folder: Path, settings: DatasetSettings) -> None:
    user_sets = [read_own_set(entry, settings) for entry in settings.own]  # first, to refuse a bad file at once
    counts = write_datasets(folder, [*load_datasets(settings), *user_sets])
    print("datasets:", ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()))


@task(log_prints=True)
def fetch_pages(settings: CrawlSettings, raw: Path, state: Path, report: Path) -> None:
    counts = crawl_sites(settings, raw, state)
    write_json(report / "metrics.json", counts)
    print(f"crawl: {counts['pages']:,} pages kept, {counts['dropped']:,} addresses dropped")


SHARDS_AHEAD = 256  # shards spooled to disk before the workers have to catch up

# The task wraps the library's function, so a Dask worker needs fewtab but not this folder.
shard_task = task(task_run_name="shard-{job.shard.name:.8}", cache_policy=NO_CACHE, retries=1)(extract_shard)


def fan_out(jobs: Iterable[ShardJob]) -> None:
    """Runs one task a shard on the flow's task runner."""
    running: deque[PrefectFuture[None]] = deque()
    with tqdm(desc="extract", unit=" shards", mininterval=5) as progress:

        def finish(down_to: int) -> None:
            while len(running) > down_to:
                running.popleft().result()
                progress.update()

        for job in jobs:
            running.append(shard_task.submit(job))
            finish(SHARDS_AHEAD)
        progress.total = progress.n + len(running)
        finish(0)


@task(log_prints=True)
def fingerprint_held_out(datasets: Path, holdout: Path) -> None:
    counts = write_holdout(holdout, read_held_out(datasets), held_out_entities(datasets))
    print(f"holdout: {counts['tables']:,} tables and {counts['entities']:,} entities")


@task
def add_datasets(build: steps.CorpusBuild, datasets: Path) -> None:
    steps.add_datasets(build, read_training_tables(datasets), read_entities(datasets))


merge_infoboxes = task(steps.merge_infoboxes)
mark_duplicates = task(steps.mark_duplicates)


@task(log_prints=True)
def write_corpus(build: steps.CorpusBuild, report: Path) -> None:
    import mlflow  # here, so that the four earlier stages do not spend seconds importing MLflow and matplotlib

    from fewtab.reports.corpus import write_report

    statistics = steps.write_records(build)
    write_report(report, statistics)
    mlflow.log_metrics(statistics.metrics)
    mlflow.log_artifacts(str(report))
    print(f"corpus: {statistics.totals['tables']:,} tables; {report / 'report.html'} says what was dropped")
