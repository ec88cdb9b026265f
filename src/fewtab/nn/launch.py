"""Runs one training function in several processes of this machine, one for each GPU."""

import os
import sys
import tempfile
from collections.abc import Callable
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from typing import Any

import torch
from torch import distributed, multiprocessing

from fewtab.nn.loop import Log

type Job = Callable[[Log], None]


def _work(rank: int, job: Job, processes: int, rendezvous: Path, messages: SimpleQueue[Any]) -> None:
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(processes), LOCAL_WORLD_SIZE=str(processes))
    os.environ.update(MASTER_ADDR="127.0.0.1", GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    on_gpus = torch.cuda.is_available()
    if not on_gpus:
        os.environ["ACCELERATE_USE_CPU"] = "true"
        torch.set_num_threads(max(1, torch.get_num_threads() // processes))
    # The processes meet through a file: torch's TCP store listens on every interface.
    distributed.init_process_group("nccl" if on_gpus else "gloo", rendezvous.as_uri(), rank=rank, world_size=processes)
    job(lambda step, losses: messages.put((step, losses)))
    distributed.barrier()
    distributed.destroy_process_group()


def launch(job: Job, processes: int, log: Log) -> None:
    """Runs `job` in `processes` processes, and passes what they log to `log` in this one."""
    if processes == 1:
        job(log)
        return
    messages = multiprocessing.get_context("spawn").SimpleQueue()
    with tempfile.TemporaryDirectory() as folder:
        arguments = (job, processes, Path(folder) / "rendezvous", messages)
        workers = multiprocessing.spawn(_work, arguments, processes, join=False)
        finished = False
        while not finished:
            finished = workers.join(timeout=1)
            while not messages.empty():
                log(*messages.get())
