"""Chooses where submitted tasks run: on this machine's cores, or on a Dask cluster."""

import os
from typing import Any

from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner, ThreadPoolTaskRunner

from fewtab.pipeline.params import ClusterSettings
from fewtab.pipeline.processes import exit_with_parent


def task_runner(settings: ClusterSettings) -> TaskRunner[Any]:
    """The runner of every stage's flow. Workers start at the first `submit` or `map`; pass them absolute paths."""
    if settings.address:
        from prefect_dask import DaskTaskRunner  # only cluster runs pay for importing Dask

        return DaskTaskRunner(address=settings.address)
    cores = os.process_cpu_count() or 1
    workers = settings.workers or cores
    if workers == 1:
        return ThreadPoolTaskRunner(max_workers=1)
    return ProcessPoolTaskRunner(workers, initializer=start_worker, initargs=(max(1, cores // workers),))


def start_worker(threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(threads)  # or each worker's torch would claim every core
    exit_with_parent()
