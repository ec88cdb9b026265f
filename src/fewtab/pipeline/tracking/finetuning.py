"""A user's fine-tuning as an MLflow run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mlflow

from fewtab.hashing import content_hash
from fewtab.pipeline.tracking.runs import flatten, stage_run


def log_finetuning(record: Mapping[str, Any], examples: Path) -> None:
    scores = {key: value for key, value in flatten(record) if isinstance(value, float)}
    with stage_run("finetune", {key: value for key, value in flatten(record) if key not in scores}):
        mlflow.set_tags({"examples": str(examples.resolve()), "hash.examples": content_hash(examples)})
        mlflow.log_metrics(scores)
