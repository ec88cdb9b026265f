"""The training loop, for the CPU, one GPU or many.

A batch is a pure function of its number, and so is its dropout. The step count is therefore the whole data
position: a resumed run, and a run on more processes, see exactly what an unbroken run on one would.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from torch import nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from fewtab.errors import FewtabError
from fewtab.nn import checkpoint
from fewtab.nn.hardware import autocast

type Log = Callable[[int, dict[str, float]], None]
_TIMED_RUN_STEPS = 10**9  # no limit in practice: a timed run stops by the clock


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    batches_per_step: int = 1  # over all processes
    warmup: float = 0.06  # share of the steps; the rate then falls linearly to 0
    weight_decay: float = 0.01
    seed: int = 0
    bf16: bool = True  # where the hardware has it
    workers: int = 0  # processes that build batches ahead
    checkpoint_seconds: float = 120
    seconds: float | None = None  # train for this long, in place of `steps`

    def rate_at(self, step: int, spent: float = 0.0) -> float:
        """The share of the peak learning rate."""
        if self.seconds:
            used = spent / self.seconds
            return max(1e-3, min(used / self.warmup, (1 - used) / (1 - self.warmup)))
        rising = max(1, round(self.warmup * self.steps))
        return min((step + 1) / rising, (self.steps - step) / max(1, self.steps - rising))


class _Batches(Dataset[Any]):
    def __init__(self, batch_at: Callable[[int], Any]) -> None:
        self.batch_at = batch_at

    def __getitem__(self, number: int) -> tuple[int, Any]:
        return number, self.batch_at(number)


def _identity(item: Any) -> Any:
    return item


def _optimizer(model: nn.Module, schedule: Schedule, rates: Mapping[str, float]) -> torch.optim.Optimizer:
    groups = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = next((rate for prefix, rate in rates.items() if name.startswith(prefix)), schedule.learning_rate)
            groups[rate, schedule.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    return torch.optim.AdamW(
        [{"params": members, "peak": rate, "weight_decay": decay} for (rate, decay), members in groups.items()],
        betas=(0.9, 0.98),
        fused=True,
    )


def train(
    model: nn.Module,
    batch_at: Callable[[int], Any],
    schedule: Schedule,
    *,
    rates: Mapping[str, float] | None = None,
    checkpoints: Path | None = None,
    log: Log | None = None,
    name: str = "",
) -> dict[str, float]:
    """Minimises the sum of `model(batch_at(n))`, a dict of losses, and returns their last logged means. A timed run
    also returns its `steps` and `seconds`.

    `rates` gives parameters another learning rate by the start of their names. A `name` shows a progress bar.
    """
    accelerator = Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])
    share, left_over = divmod(schedule.batches_per_step, accelerator.num_processes)
    if left_over:
        raise FewtabError(
            f"{schedule.batches_per_step} batches a step do not divide among {accelerator.num_processes} processes"
        )
    model.to(accelerator.device).train()
    optimizer = _optimizer(model, schedule, rates or {})
    start, spent, means = checkpoint.restore(checkpoints, model, optimizer) if checkpoints else (0, 0.0, {})
    end = schedule.steps if not schedule.seconds else _TIMED_RUN_STEPS if spent < schedule.seconds else start
    parallel = accelerator.prepare_model(model)
    numbers = range(start * schedule.batches_per_step, end * schedule.batches_per_step)
    assigned = numbers[accelerator.process_index :: accelerator.num_processes]
    batches = iter(
        DataLoader(
            _Batches(batch_at), batch_size=None, sampler=assigned, collate_fn=_identity, num_workers=schedule.workers
        )
    )

    is_main = accelerator.is_main_process
    recent: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
    saved_at, done, hidden = monotonic(), start, bool(schedule.seconds) or not (name and is_main)
    with tqdm(desc=name, total=end, initial=start, disable=hidden, mininterval=5) as progress:
        for step in range(start, end):
            began = monotonic()
            for part in range(share):
                number, batch = next(batches)
                torch.manual_seed(schedule.seed * 1_000_003 + number)
                with nullcontext() if part == share - 1 else accelerator.no_sync(parallel):
                    with autocast(schedule.bf16):
                        losses = parallel(send_to_device(batch, accelerator.device))
                    accelerator.backward(sum(losses.values()) / share)
                for key, loss in losses.items():
                    recent[key].append(loss.detach().float())
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * schedule.rate_at(step, spent)
            optimizer.step()
            optimizer.zero_grad()

            done = step + 1
            progress.update()
            if schedule.seconds:  # all processes use the slowest one's time, which leaves out checkpoints
                spent += float(accelerator.gather(torch.tensor([monotonic() - began], device=accelerator.device)).max())
            last = done == end or bool(schedule.seconds and spent >= schedule.seconds)
            if done % (10 if schedule.seconds else max(1, schedule.steps // 50)) == 0 or last:
                means = {key: torch.stack(values).mean().item() for key, values in recent.items()}
                means["loss"] = sum(means.values())
                recent.clear()
                if not torch.tensor(means["loss"]).isfinite():
                    raise FewtabError(f"training diverged by step {done}: lower the learning rate")
                progress.set_postfix(loss=f"{means['loss']:.3f}", refresh=False)
                if log and is_main:
                    log(done, means)
            if checkpoints and is_main and monotonic() - saved_at >= schedule.checkpoint_seconds:
                checkpoint.save(checkpoints, model, optimizer, done, spent, means)
                saved_at = monotonic()
            if last:
                break
    model.eval()
    return means | ({"steps": done, "seconds": spent} if schedule.seconds else {})
