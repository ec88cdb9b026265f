"""A training run's state as one safetensors file: trained weights, optimizer moments and the data position."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from fewtab import paths
from fewtab.artifacts import atomic, remove
from fewtab.hashing import code_hash, content_hash, json_hash

FILE = "checkpoint.safetensors"


def checkpoint_folder(train: Callable[..., Any], inputs: Iterable[Path | str], settings: Any) -> Path:
    """A folder named by a hash of the inputs, code and settings, so that only the same run resumes from it."""
    hashes = [content_hash(Path(name)) if isinstance(name, Path) or Path(name).is_dir() else name for name in inputs]
    return paths.CHECKPOINTS / json_hash([hashes, code_hash(train.__module__), asdict(settings)])


def _trained(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}


def save(
    folder: Path,
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    step: int,
    seconds: float,
    losses: dict[str, float],
) -> None:
    tensors = {}
    for name, parameter in _trained(model).items():
        tensors[f"{name}:weight"] = parameter.detach()
        tensors.update({f"{name}:{key}": value for key, value in optimizer.state[parameter].items()})
    for unfinished in folder.glob(f".{FILE}.*"):  # left by a killed run
        remove(unfinished)
    with atomic(folder / FILE) as partial:
        save_file(tensors, partial, {"step": str(step), "seconds": str(seconds), "losses": json.dumps(losses)})


def restore(folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[int, float, dict[str, float]]:
    """Loads the checkpoint, if there is one. Returns the finished steps, their time and their last losses."""
    if not (folder / FILE).is_file():
        return 0, 0.0, {}
    trained = _trained(model)
    with safe_open(folder / FILE, "pt") as stored:
        for entry in stored.keys():  # noqa: SIM118 (not a dict)
            name, key = entry.split(":")
            parameter = trained[name]
            tensor = stored.get_tensor(entry).to(parameter.device, copy=True)
            if key == "weight":
                parameter.data.copy_(tensor)
            else:
                optimizer.state[parameter][key] = tensor
        metadata = stored.metadata()
    return int(metadata["step"]), float(metadata["seconds"]), json.loads(metadata["losses"])
