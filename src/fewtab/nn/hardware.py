"""Chooses the device and the precision."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import torch
from accelerate import PartialState


def device() -> torch.device:
    """CUDA, else MPS, else the CPU. Under a distributed launch, this process's own device."""
    return PartialState().device


@cache
def has_bf16(kind: str) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is over a hundred times slower than fp32 on a CPU."""
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if kind == "cpu":
        features = torch.cpu.get_capabilities()
        return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return False


def autocast(bf16: bool = True) -> AbstractContextManager[Any]:
    kind = device().type
    return torch.autocast(kind, torch.bfloat16, enabled=bf16 and has_bf16(kind))
