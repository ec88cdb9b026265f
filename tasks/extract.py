"""Extraction as one task a shard, on the flow's task runner."""

from collections import deque
from collections.abc import Iterable

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from tqdm import tqdm

from fewtab.corpus.extraction import ShardJob, extract_shard

AHEAD = 256  # shards spooled to disk before the workers have to catch up

# The task wraps the library's own function, so a Dask worker needs fewtab but not this folder.
shard_task = task(task_run_name="shard-{job.shard.name:.8}", cache_policy=NO_CACHE, retries=1)(extract_shard)


def fan_out(jobs: Iterable[ShardJob]) -> None:
    running: deque[PrefectFuture[None]] = deque()
    with tqdm(desc="extract", unit=" shards", mininterval=5) as progress:

        def finish(down_to: int) -> None:
            while len(running) > down_to:
                running.popleft().result()
                progress.update()

        for job in jobs:
            running.append(shard_task.submit(job))
            finish(AHEAD)
        progress.total = progress.n + len(running)
        finish(0)
