"""Fine-tunes a model on a user's examples, and measures by cross-validation whether that helps."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from tqdm import tqdm

from fewtab.api.folders import KINDS, finetuned_folder
from fewtab.api.tasks import TaskModel, language_sample
from fewtab.artifacts import write_json
from fewtab.errors import FewtabError
from fewtab.outputs import Output
from fewtab.problems.base import Resampler
from fewtab.problems.example import Record, group_indices
from fewtab.tables.language import NAMES, language_of, main_languages

logger = logging.getLogger(__name__)

FOLDS, LEAST_EXAMPLES = 3, 10
REPORT = "finetune.json"
_RESAMPLES = 400
LEAST_LANGUAGE_SCORE = 50  # for the low end of a new language's interval; it is chance for a true-or-false task

type Groups = Sequence[Sequence[int]]  # indices of examples; a group stays in one fold, and is resampled whole


def finetune(start: TaskModel[Any], path: Path, models: Mapping[str, Path], out: Path, *, force: bool) -> Record:
    """Copies `models` to `out`, with a fine-tuned model for the task unless the starting one scores higher."""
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
    languages = start.model.card.languages
    if kept == "finetuned":
        languages = sorted({*languages, *_learned_languages(start, examples, predictions, groups)})
    record["languages"] = languages
    with output.writing() as partial:
        for kind, folder in models.items():
            shutil.copytree(folder, partial / KINDS[kind].subfolder, copy_function=shutil.copyfile)
        if kept == "finetuned":
            final = start.trained(examples, task.classes(examples))
            final.calibrate(examples, predictions)
            card = final.model.card  # its dev scores are those of the starting model
            final.model.card = replace(card, dev={}, languages=languages, finetuned=[*card.finetuned, record])
            KINDS[task.model].save(final.model, finetuned_folder(partial / KINDS[task.model].subfolder, task))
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


def _learned_languages(
    start: TaskModel[Any], examples: Sequence[Any], predictions: Sequence[Any], groups: Groups
) -> list[str]:
    """The new languages that a fifth of the examples are in, and that the fine-tuned model scored well on."""
    texts, learned = list(map(language_sample, examples)), []
    for language in sorted(set(main_languages(texts)).difference(start.model.card.languages)):
        subsets = [subset for group in groups if (subset := [i for i in group if language_of(texts[i]) == language])]
        score = _bootstrap(start.task.resampler(examples, predictions), subsets)
        # "other" is every remaining language at once, so doing well in one of them must not admit it.
        if language != "other" and score["low"] > LEAST_LANGUAGE_SCORE:
            learned.append(language)
        else:
            message = "the model scored %.1f on text that is %s, and will still refuse it; `predict` gives a guess"
            logger.warning(message, score["score"], NAMES[language])
    return learned


def _bootstrap(score: Resampler, groups: Groups) -> dict[str, float]:
    """The score on all the groups, and its 95% interval."""
    rng = Random(0)
    resamples = max(40, min(_RESAMPLES, 400_000 // sum(map(len, groups))))
    low, high = np.quantile([score(rng.choices(groups, k=len(groups))) for _ in range(resamples)], [0.025, 0.975])
    return {"score": score(groups), "low": float(low), "high": float(high)}
