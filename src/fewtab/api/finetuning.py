"""Fine-tuning on a user's examples, and telling by cross-validation whether it helped."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from tqdm import tqdm

from fewtab.api.folders import PARTS
from fewtab.api.tasks import Record, TaskModel
from fewtab.artifacts import write_json
from fewtab.errors import FewtabError
from fewtab.outputs import Output

FOLDS, LEAST_EXAMPLES = 3, 10
REPORT = "finetune.json"
_RESAMPLES = 400


def _groups(solver: TaskModel, examples: Sequence[Any]) -> tuple[str, list[list[int]]]:
    """By table; or by text, when there are too few tables for that."""
    for unit, keys in (("table", solver.tables(examples)), ("text", [example.text for example in examples])):
        groups = defaultdict(list)
        for at, key in enumerate(keys):
            groups[key].append(at)
        if len(groups) >= FOLDS:
            return unit, list(groups.values())
    raise FewtabError(f"cross-validation needs at least {FOLDS} different tables or texts")


def _folds(groups: list[list[int]]) -> list[list[int]]:
    folds: list[list[int]] = [[] for _ in range(FOLDS)]
    for group in sorted(Random(0).sample(groups, len(groups)), key=len, reverse=True):
        min(folds, key=len).extend(group)
    return folds


def _with_interval(
    solver: TaskModel, examples: Sequence[Any], predictions: Sequence[Any], groups: list[list[int]]
) -> Record:
    """The score, and its 95% interval by resampling whole groups."""
    rng, score = Random(0), solver.sampler(examples, predictions)
    resamples = max(40, min(_RESAMPLES, 400_000 // len(examples)))
    low, high = np.quantile([score(rng.choices(groups, k=len(groups))) for _ in range(resamples)], [0.025, 0.975])
    return {"score": score(groups), "low": float(low), "high": float(high)}


def finetune(
    start: TaskModel, task: str, path: Path, models: Mapping[str, Path], out: Path, *, force: bool = False
) -> Record:
    """`out` gets the better of the two models, and a copy of the other kind of model if `models` has it."""
    output = Output(out, [path, *models.values()], folder=True, force=force)
    examples = start.read(path, labelled=True)
    if len(examples) < LEAST_EXAMPLES:
        raise FewtabError(
            f"{path}: {len(examples)} examples cannot show whether training helps; give {LEAST_EXAMPLES} or more"
        )
    unit, groups = _groups(start, examples)
    before = _with_interval(start, examples, start.sit(examples), groups)
    held_out: dict[int, Any] = {}
    for fold in tqdm(_folds(groups), "cross-validating", delay=3, disable=None):
        rest = sorted({*range(len(examples))} - {*fold})
        solver = start.tuned([examples[at] for at in rest], examples)
        held_out.update(zip(fold, solver.sit([examples[at] for at in fold]), strict=True))
    predictions = [held_out[at] for at in range(len(examples))]
    after = _with_interval(start, examples, predictions, groups)
    kept = "starting" if before["score"] > after["score"] else "finetuned"
    record = {"task": task, "metric": start.metric, "examples": len(examples), "folds": FOLDS, "split_by": unit}
    record |= {"starting": before, "finetuned": after, "kept": kept}
    with output.writing() as partial:
        for kind, folder in models.items():
            if kind != start.kind or kept == "starting":
                shutil.copytree(folder, partial / PARTS[kind], copy_function=shutil.copyfile)
        if kept == "finetuned":
            final = start.tuned(examples, examples)
            final.calibrate(examples, predictions)
            final.model.card = replace(final.model.card, finetuned=[*final.model.card.finetuned, record])
            final.model.save(partial / PARTS[start.kind])
        write_json(partial / REPORT, record)
    return record | {"folder": str(out)}
