"""Opens MLflow runs that record their settings, git commit, code hash and the DVC hashes of their inputs."""

import logging
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
import requests
from mlflow.data.code_dataset_source import CodeDatasetSource
from mlflow.data.meta_dataset import MetaDataset
from mlflow.exceptions import MlflowException

from fewtab import paths
from fewtab.artifacts import read_json
from fewtab.errors import FewtabError
from fewtab.hashing import content_hash, json_hash
from fewtab.pipeline.tracking.store import (
    ARTIFACTS,
    EXPERIMENT,
    STORE,
    relocate,
    shared_store,
    store_lock,
    tracking_uri,
)
from fewtab.yaml_file import read_yaml


@contextmanager
def mlflow_errors(subject: str = "") -> Iterator[None]:
    """Turns MLflow's errors into FewtabErrors that tell an outage from a refusal. `subject` starts the message."""
    try:
        yield
    except MlflowException as error:
        store = f"the MLflow server at {shared_store()}" if shared_store().startswith("http") else shared_store()
        # RetryError is a server, or its proxy, that kept answering 429 or 5xx.
        if isinstance(error.__context__, requests.ConnectionError | requests.Timeout | requests.exceptions.RetryError):
            reason = f"{store} does not answer; when it is back, run again to carry on"
        elif error.get_http_status_code() in (401, 403):
            advice = "check MLFLOW_TRACKING_USERNAME, _PASSWORD or _TOKEN, and the server's --allowed-hosts"
            reason = f"{store} refused the request ({advice}): {error.message}"
        else:
            reason = f"{store or STORE}: {error.message}"
        raise FewtabError(f"{subject}: {reason}" if subject else reason) from None


def use_store() -> None:
    """Points MLflow at the shared store, or else at the workspace's."""
    logging.getLogger("mlflow.store").setLevel(logging.WARNING)
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "4")  # half a minute for a server to come back
    mlflow.set_tracking_uri(tracking_uri())
    with store_lock():
        relocate(paths.home())


def open_experiment() -> str:
    """Makes fewtab's experiment the active one, creating it and the store if need be. Returns its id."""
    use_store()
    with mlflow_errors(), store_lock():
        if (found := mlflow.get_experiment_by_name(EXPERIMENT)) is None:
            # A server chooses its own artifact store. The tag tells the UI that these are training runs.
            location = None if tracking_uri().startswith("http") else (paths.home() / ARTIFACTS).as_uri()
            mlflow.create_experiment(EXPERIMENT, location, {"mlflow.experimentKind": "custom_model_development"})
        elif found.lifecycle_stage == "deleted":
            command = f"mlflow experiments restore --experiment-id {found.experiment_id}"
            raise FewtabError(f"the MLflow experiment {EXPERIMENT!r} was deleted; `{command}` brings it back")
        return mlflow.set_experiment(EXPERIMENT).experiment_id


@contextmanager
def stage_run(name: str, settings: Any = None) -> Iterator[mlflow.ActiveRun]:
    """Opens the run `<name>-<number>`. `settings` is a section of params.yaml, or a mapping to sections or values."""
    with mlflow_errors():
        earlier = mlflow.search_runs([open_experiment()], f"tags.stage = '{name}'", output_format="list")
        for run in earlier:
            if run.info.status == "RUNNING" and run.data.tags.get("place") == paths.place():
                mlflow.MlflowClient().set_terminated(run.info.run_id, "KILLED")
        tags = {"stage": name, "place": paths.place(), **lineage()}
        with mlflow.start_run(run_name=f"{name}-{len(earlier) + 1}", tags=tags) as run:
            mlflow.log_params(flatten(settings or {}))
            for path, md5 in input_hashes().items():
                mlflow.log_input(MetaDataset(CodeDatasetSource({"dvc": path}), path, md5))  # type: ignore[abstract]
            yield run


def log_finetuning(record: Mapping[str, Any], examples: Path) -> None:
    """Records a call of `finetune` as a run."""
    values = flatten(record)
    scores = {key: value for key, value in values.items() if isinstance(value, float)}
    with stage_run("finetune", {key: value for key, value in values.items() if key not in scores}):
        mlflow.set_tags({"examples": str(examples.resolve()), "hash.examples": content_hash(examples)})
        mlflow.log_metrics(scores)


def flatten(value: Any, prefix: str = "") -> dict[str, Any]:
    """Nested mappings and dataclasses as one mapping with dotted keys."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if not isinstance(value, Mapping):
        return {prefix.rstrip("."): value}
    return {path: leaf for key, item in value.items() for path, leaf in flatten(item, f"{prefix}{key}.").items()}


def lineage() -> dict[str, str]:
    """Tags for the code and data of the stage that DVC is running."""
    stage = os.environ.get("DVC_STAGE", "")
    tags = {"fewtab.version": version("fewtab"), "mlflow.source.name": f"flows/{stage}.py" if stage else "fewtab"}
    if commit := git("rev-parse", "HEAD"):
        tags["mlflow.source.git.commit"] = commit
        tags["git.uncommitted_changes"] = str(bool(git("status", "--porcelain", "--untracked-files=no")))
    if (stamp := paths.STAMPS / f"{stage}.json").is_file():
        tags["hash.code"] = json_hash(read_json(stamp)["code"])
    return tags | {f"hash.{path}": md5 for path, md5 in input_hashes().items()}


def input_hashes() -> dict[str, str]:
    """DVC's hash of each artifact that the running stage reads, as the stages before it locked them."""
    if "DVC_STAGE" not in os.environ or not Path("dvc.lock").is_file():
        return {}
    inputs = read_yaml(Path("dvc.yaml"))["stages"].get(os.environ["DVC_STAGE"], {}).get("deps", [])
    outputs = [out for locked in read_yaml(Path("dvc.lock"))["stages"].values() for out in locked.get("outs", [])]
    return {out["path"]: out["md5"] for out in outputs if any(Path(dep).is_relative_to(out["path"]) for dep in inputs)}


def git(*arguments: str) -> str:
    """Git's output, or an empty string in a workspace without git or without a commit."""
    try:
        done = subprocess.run(["git", *arguments], cwd=paths.home(), capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def publish(markdown: Path, key: str) -> None:
    """Prints a report's Markdown file, shows it on the Prefect run, and attaches its folder to any open MLflow run."""
    from prefect.artifacts import create_markdown_artifact  # loading a model by its URI needs no Prefect

    if mlflow.active_run():
        mlflow.log_artifacts(str(markdown.parent))
    create_markdown_artifact(text := markdown.read_text("utf-8"), key=key)
    print(text)
