"""Pre-training throughput beside a plain implementation of the same depth, on the CPU or a GPU.

python benchmarks/pretraining_speed.py data/tpc [--layers 12 --tables-per-batch 64 --workers 12 --peak-tflops 989]

The plain one is transformers' BertForMaskedLM on the paper's layout, in padded batches, with logits at every position.
It is spared the cell, row and column layers and their losses. Every run starts with an empty cache of frozen layers.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from fewtab.fewtpt.pretrain import prepare
from fewtab.fewtpt.settings import EncodingSettings, ModelSettings, PretrainSettings
from fewtab.nn.hardware import device, has_bf16
from fewtab.nn.loop import Schedule, train
from fewtab.nn.packing import padded
from fewtab.nn.published import load_bert
from fewtab.reports.markdown import markdown_table

Batches = Callable[[int], Any]
WARM_UP = 2  # steps


class Plain(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.bert, _ = load_bert(settings.backbone, settings.layers)

    def forward(self, ids: torch.Tensor) -> dict[str, torch.Tensor]:
        hidden = (torch.rand(ids.shape, device=ids.device) < 0.15) & (ids > 0)
        inputs, labels = ids.masked_fill(hidden, 103), ids.masked_fill(~hidden, -100)
        return {"mlm": self.bert(inputs, attention_mask=ids > 0, labels=labels).loss}


def plain(corpus: Path, settings: PretrainSettings) -> tuple[nn.Module, Batches]:
    model = replace(settings.model, encoding=EncodingSettings(layout="linearised", match_features=False))
    _, curriculum = prepare(corpus, replace(settings, model=model))

    def batch_at(number: int) -> torch.Tensor:
        positions = range(number * settings.tables_per_batch, (number + 1) * settings.tables_per_batch)
        records = [shard[at] for shard, at in map(curriculum.stream.locate, positions)]
        encoded = [curriculum.encoder(record.table, "".join(record.snippets)[:128]) for record in records]
        return padded([np.frombuffer(one.layout.sequences[0], np.int32)[::3].astype(np.int64) for one in encoded], 0)

    return Plain(settings.model), batch_at


def measure(model: nn.Module, batch_at: Batches, settings: PretrainSettings, steps: int) -> tuple[float, float]:
    """Tables and FLOPs a second."""
    clock: dict[int, float] = {}
    schedule = Schedule(WARM_UP + steps, 1e-5, bf16=settings.bf16, workers=settings.workers)
    train(model, batch_at, schedule, log=lambda step, losses: clock.setdefault(step, time.perf_counter()))
    first = min(step for step in clock if step >= WARM_UP)
    steps_a_second = (schedule.steps - first) / (clock[schedule.steps] - clock[first])
    with FlopCounterMode(display=False) as counter:
        sum(model(send_to_device(batch_at(schedule.steps), device())).values()).backward()
    return steps_a_second * settings.tables_per_batch, steps_a_second * counter.get_total_flops()


def matrix_product_flops() -> float:
    kind = torch.bfloat16 if has_bf16(device().type) else torch.float32
    matrix = torch.randn(*[2048 if device().type == "cpu" else 8192] * 2, dtype=kind, device=device())
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--backbone", default=ModelSettings.backbone)
    parser.add_argument("--layers", type=int, default=ModelSettings.layers)
    parser.add_argument("--tables-per-batch", type=int, default=PretrainSettings.tables_per_batch)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--steps", type=int, default=12, help="timed; the plain one gets a third as many")
    parser.add_argument("--peak-tflops", type=float, help="from the data sheet; by default, a large matrix product's")
    arguments = parser.parse_args()
    default = PretrainSettings(
        ModelSettings(arguments.backbone, arguments.layers),
        frozen_layers=arguments.layers,
        tables_per_batch=arguments.tables_per_batch,
        workers=arguments.workers,
    )
    systems = {"plain, fp32": (plain, replace(default, bf16=False))}
    if has_bf16(device().type):
        systems["plain, bf16"] = plain, default
    systems["FewTPT, the paper's objectives, every layer trained"] = (
        prepare,
        replace(default, objectives=("mlm", "rrp", "crp"), frozen_layers=0, dropout=0.1),
    )
    systems["FewTPT, default: generated examples too, backbone frozen"] = prepare, default
    peak = arguments.peak_tflops * 1e12 if arguments.peak_tflops else matrix_product_flops()
    rates = {}
    for name, (build, settings) in systems.items():
        steps = max(2, arguments.steps // 3) if build is plain else arguments.steps
        rates[name] = measure(*build(arguments.corpus, settings), settings, steps)
    rows = [
        [name, f"{tables:.1f}", f"{tables / rates['plain, fp32'][0]:.1f}x", f"{flops / peak:.0%}"]
        for name, (tables, flops) in rates.items()
    ]
    print(f"{device()}, {arguments.layers} layers, peak {peak / 1e12:.2f} TFLOP/s")
    print(markdown_table(["", "tables/s", "against plain fp32", "share of peak FLOPs"], rows))


if __name__ == "__main__":
    main()
