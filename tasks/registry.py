"""Registering a model folder, and letting it challenge the champion."""

from collections.abc import Callable
from pathlib import Path

import mlflow
from prefect import get_run_logger

from fewtab.artifacts import read_json, write_json
from fewtab.hashing import code_hash, content_hash, json_hash
from fewtab.pipeline.tracking import registry
from fewtab.pipeline.tracking.runs import lineage, stage_run


def register_version(
    stage: str, model: Path, data: Path, score_dev: Callable[[Path, Path], dict[str, float]], report: Path
) -> None:
    scores = read_json(model / "manifest.json")["card"]["dev"]
    dev_data = json_hash([content_hash(data), code_hash(score_dev.__module__)])[:8]
    with stage_run(stage):
        mlflow.log_metrics(scores)
        version = registry.register(model, {key: tag for key, tag in lineage().items() if "hash" in key})
        champion = registry.challenge(
            version, scores["dev_score"], dev_data, lambda folder: score_dev(folder, data)["dev_score"]
        )
    facts = {"name": version.name, "version": int(version.version), "champion": int(champion.version)}
    write_json(report / "version.json", facts)
    get_run_logger().info(f"{version.name} is version {version.version}, and {champion.version} is the champion")
