"""MLflow runs that say where they came from: settings, git commit, code and the DVC hashes of their data."""

import logging
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.data.code_dataset_source import CodeDatasetSource
from mlflow.data.meta_dataset import MetaDataset
from mlflow.exceptions import MlflowException

from fewtab import paths
from fewtab.artifacts import read_json
from fewtab.errors import FewtabError
from fewtab.hashing import json_hash
from fewtab.pipeline.tracking.relocation import ARTIFACTS, EXPERIMENT, STORE, relocate
from fewtab.yaml_file import read_yaml


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{paths.home() / STORE}"


def connect() -> str:
    """Point MLflow at the workspace's store, creating it if need be. Returns the experiment's id."""
    logging.getLogger("mlflow.store").setLevel(logging.WARNING)
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "4")  # half a minute for a server to come back
    uri = tracking_uri()
    mlflow.set_tracking_uri(uri)
    with FileLock(paths.home() / paths.STATE / "mlflow.lock"):  # processes race on a new SQLite store
        relocate(paths.home())
        if mlflow.get_experiment_by_name(EXPERIMENT) is None:
            # A server chooses its own artifact store. The tag tells the UI that these are training runs.
            location = None if uri.startswith("http") else (paths.home() / ARTIFACTS).as_uri()
            mlflow.create_experiment(EXPERIMENT, location, {"mlflow.experimentKind": "custom_model_development"})
    return mlflow.set_experiment(EXPERIMENT).experiment_id


@contextmanager
def stage_run(name: str, settings: Any = None) -> Iterator[mlflow.ActiveRun]:
    """Open the run `<name>-<number>`; use plain mlflow calls inside.

    `settings` is one section of params.yaml, or a mapping from names to sections or values.
    """
    try:
        with _opened(name, settings) as run:
            yield run
    except MlflowException as error:
        if "API request to" not in error.message:
            raise
        server = re.sub(r"//[^/]*@", "//", tracking_uri())  # without a password
        raise FewtabError(
            f"the MLflow server at {server} does not answer; when it is back, run again to carry on"
        ) from None


@contextmanager
def _opened(name: str, settings: Any) -> Iterator[mlflow.ActiveRun]:
    earlier = mlflow.search_runs([connect()], f"tags.stage = '{name}'", output_format="list")
    for killed in earlier:
        if killed.info.status == "RUNNING" and killed.data.tags.get("place") == paths.place():
            mlflow.MlflowClient().set_terminated(killed.info.run_id, "KILLED")
    tags = {"stage": name, "place": paths.place(), **lineage()}
    with mlflow.start_run(run_name=f"{name}-{len(earlier) + 1}", tags=tags) as run:
        mlflow.log_params(dict(flatten(settings or {})))
        for path, md5 in input_hashes(os.environ.get("DVC_STAGE", "")).items():
            mlflow.log_input(MetaDataset(CodeDatasetSource({"dvc": path}), path, md5))  # type: ignore[abstract]
        yield run


def flatten(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from flatten(item, f"{prefix}{key}.")
    else:
        yield prefix.rstrip("."), value


def lineage() -> dict[str, str]:
    """Tags for the code and data of the stage that DVC is running."""
    stage = os.environ.get("DVC_STAGE", "")
    tags = {"fewtab.version": version("fewtab"), "mlflow.source.name": f"flows/{stage}.py" if stage else "fewtab"}
    if commit := git("rev-parse", "HEAD"):
        tags["mlflow.source.git.commit"] = commit
        tags["git.uncommitted_changes"] = str(bool(git("status", "--porcelain", "--untracked-files=no")))
    if (stamp := paths.STAMPS / f"{stage}.json").is_file():
        tags["hash.code"] = json_hash(read_json(stamp)["code"])
    return tags | {f"hash.{path}": md5 for path, md5 in input_hashes(stage).items()}


def input_hashes(stage: str) -> dict[str, str]:
    """DVC's hash of each artifact that `stage` reads, as the stages before it locked them."""
    if not stage or not Path("dvc.lock").is_file():
        return {}
    inputs = read_yaml(Path("dvc.yaml"))["stages"].get(stage, {}).get("deps", [])
    outputs = [out for locked in read_yaml(Path("dvc.lock"))["stages"].values() for out in locked.get("outs", [])]
    return {out["path"]: out["md5"] for out in outputs if out["path"] in inputs}


def git(*arguments: str) -> str:
    """Git's answer, or nothing in a workspace without git or without a commit."""
    try:
        done = subprocess.run(["git", *arguments], cwd=paths.home(), capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""
