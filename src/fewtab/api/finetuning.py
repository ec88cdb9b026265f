"""Fine-tunes a model on a user's examples, and measures by cross-validation whether that helps."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from tqdm import tqdm

from fewtab.api.folders import KINDS
from fewtab.api.tasks import TaskModel
from fewtab.artifacts import write_json
from fewtab.errors import FewtabError
from fewtab.outputs import Output
from fewtab.problems.base import Resampler
from fewtab.problems.example import Record, group_indices

FOLDS, LEAST_EXAMPLES = 3, 10
REPORT = "finetune.json"
_RESAMPLES = 400

type Groups = Sequence[Sequence[int]]  # indices of examples; a group stays in one fold, and is resampled whole


def finetune(start: TaskModel[Any], path: Path, models: Mapping[str, Path], out: Path, *, force: bool) -> Record:
    """Writes to `out` the better of the starting and the fine-tuned model, and a copy of the rest of `models`."""
    task, output = start.task, Output(out, [path, *models.values()], folder=True, force=force)
    examples = start.read(path, labelled=True)
    if len(examples) < LEAST_EXAMPLES:
        raise FewtabError(
            f"{path}: {len(examples)} examples cannot show whether training helps; give {LEAST_EXAMPLES} or more"
        )
    split_by, groups = _groups(start, examples)
    before = _bootstrap(task.resampler(examples, start.predict_hidden(examples)), groups)
    predictions = _cross_validate(start, examples, groups)
    after = _bootstrap(task.resampler(examples, predictions), groups)
    kept = "starting" if before["score"] > after["score"] else "finetuned"
    record: Record = {"task": task.name, "metric": task.headline_metric, "examples": len(examples), "folds": FOLDS}
    record |= {"split_by": split_by, "starting": before, "finetuned": after, "kept": kept}
    with output.writing() as partial:
        for kind, folder in models.items():
            if kind != task.model or kept == "starting":
                shutil.copytree(folder, partial / KINDS[kind].subfolder, copy_function=shutil.copyfile)
        if kept == "finetuned":
            final = start.trained(examples, task.classes(examples))
            final.calibrate(examples, predictions)
            final.model.card = replace(final.model.card, finetuned=[*final.model.card.finetuned, record])
            KINDS[task.model].save(final.model, partial / KINDS[task.model].subfolder)
        write_json(partial / REPORT, record)
    return record | {"folder": str(out)}


def _groups(start: TaskModel[Any], examples: Sequence[Any]) -> tuple[str, Groups]:
    """Groups the examples by table, or by text if there are fewer tables than folds."""
    for split_by, keys in (("table", start.task.split_keys(examples)), ("text", [e.text for e in examples])):
        if len(groups := group_indices(keys)) >= FOLDS:
            return split_by, groups
    raise FewtabError(f"cross-validation needs at least {FOLDS} different tables or texts")


def _cross_validate(start: TaskModel[Any], examples: Sequence[Any], groups: Groups) -> list[Any]:
    """Predicts each example with a model that was trained on the other folds."""
    from sklearn.model_selection import GroupKFold  # a second to import, which the other verbs are spared

    group_of = np.zeros(len(examples), int)
    for number, group in enumerate(Random(0).sample(groups, len(groups))):
        group_of[group] = number
    predictions: dict[int, Any] = {}
    folds = list(GroupKFold(FOLDS).split(group_of, groups=group_of))
    for train, test in tqdm(folds, "cross-validating", delay=3, disable=None):
        model = start.trained([examples[i] for i in train], start.task.classes(examples))
        predictions.update(zip(test, model.predict_hidden([examples[i] for i in test]), strict=True))
    return [predictions[i] for i in range(len(examples))]


def _bootstrap(score: Resampler, groups: Groups) -> dict[str, float]:
    """The score on all the groups, and its 95% interval."""
    rng = Random(0)
    resamples = max(40, min(_RESAMPLES, 400_000 // sum(map(len, groups))))
    low, high = np.quantile([score(rng.choices(groups, k=len(groups))) for _ in range(resamples)], [0.025, 0.975])
    return {"score": score(groups), "low": float(low), "high": float(high)}
