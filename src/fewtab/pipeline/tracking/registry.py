"""The models in the MLflow registry, and the rule by which `champion` moves."""

import re
import weakref
from collections.abc import Callable
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from mlflow.entities.model_registry import ModelVersion

import fewtab
from fewtab import paths
from fewtab.api import Model
from fewtab.artifacts import read_json, write_json
from fewtab.errors import FewtabError
from fewtab.hashing import code_hash, content_hash, json_hash
from fewtab.pipeline.tracking import served_model
from fewtab.pipeline.tracking.runs import lineage, mlflow_errors, stage_run, use_store
from fewtab.pipeline.tracking.serving import INPUT_EXAMPLES, SIGNATURE
from fewtab.pipeline.tracking.store import STORE, shared_store
from fewtab.reports.cards import ABOUT, model_card

CHAMPION = "champion"
NOT_FOR_SERVING = ("dvc", "great-expectations", "prefect", "prefect-dask", "scrapy", "warcio")


def register_version(
    stage: str, model: Path, data: Path, score_dev: Callable[[Path, Path], dict[str, float]], report: Path
) -> None:
    scores = read_json(model / "manifest.json")["card"]["dev"]
    dev_data = json_hash([content_hash(data), code_hash(score_dev.__module__)])[:8]
    with stage_run(stage):
        mlflow.log_metrics(scores)
        version = register(model, {key: tag for key, tag in lineage().items() if "hash" in key})
        champion = challenge(
            version, scores["dev_score"], dev_data, lambda folder: score_dev(folder, data)["dev_score"]
        )
    facts = {"name": version.name, "version": int(version.version), "champion": int(champion.version)}
    write_json(report / "version.json", facts)
    print(f"{version.name} is version {version.version}, and {champion.version} is the champion")


def register(model: Path, tags: dict[str, str]) -> ModelVersion:
    """Add the model folder as a version, unless the same weights with the same code are one already."""
    client, manifest = mlflow.MlflowClient(), read_json(model / "manifest.json")
    name, card = manifest["format"], model_card(manifest)
    identity = json_hash([content_hash(model), code_hash(served_model.__name__)])
    if same := client.search_model_versions(f"name = '{name}' and tags.identity = '{identity}'"):
        return client.update_model_version(name, same[0].version, card)  # a kill may have come before its card
    logged = mlflow.pyfunc.log_model(
        name=name,
        python_model=served_model.__file__,
        artifacts={"model": str(model)},
        code_paths=[str(Path(fewtab.__file__).parent)],  # a package called fewtab on an index would not be ours
        pip_requirements=serving_requirements(),
        signature=SIGNATURE,
        input_example=INPUT_EXAMPLES[name],
    )
    mlflow.log_text(card, "model_card.md")
    added = mlflow.register_model(logged.model_uri, name, tags={"identity": identity, **tags})
    client.update_registered_model(name, ABOUT[name])
    return client.update_model_version(name, added.version, card)


def serving_requirements() -> list[str]:
    """Our dependencies at their installed versions, without a local tag such as +cpu that no index has."""
    names = (re.split(r"[^\w.-]", line)[0] for line in requires("fewtab") or () if "extra ==" not in line)
    return [f"{name}=={version(name).partition('+')[0]}" for name in names if name not in NOT_FOR_SERVING]


def challenge(candidate: ModelVersion, score: float, dev_data: str, rescore: Callable[[Path], float]) -> ModelVersion:
    """Give `candidate` the alias if it beats the champion on the dev data that it was scored on. Returns the holder.

    A champion that has not met this dev data is scored on it first, by `rescore` on its model folder.
    """
    client, name, tag = mlflow.MlflowClient(), candidate.name, f"dev_score.{dev_data}"
    client.set_model_version_tag(name, candidate.version, tag, str(score))
    if CHAMPION in client.get_registered_model(name).aliases:
        champion = client.get_model_version_by_alias(name, CHAMPION)
        if tag in champion.tags:
            to_beat = float(champion.tags[tag])
        else:
            with TemporaryDirectory() as folder:
                to_beat = rescore(download(f"models:/{name}/{champion.version}", Path(folder)))
            client.set_model_version_tag(name, champion.version, tag, str(to_beat))
        if not score > to_beat:
            return champion
    client.set_registered_model_alias(name, CHAMPION, candidate.version)
    return candidate


def load_registered(uri: str) -> Model:
    """The model at an MLflow URI such as models:/FewTPT@champion, run by the installed fewtab."""
    if not shared_store() and not (paths.home() / STORE).is_file():
        raise FewtabError(f"{uri}: there is no {STORE} here, and MLFLOW_TRACKING_URI is not set")
    use_store()
    folder = TemporaryDirectory()
    model = Model(download(uri, Path(folder.name)))
    weakref.finalize(model, folder.cleanup)  # it reads its files at first use
    return model


def download(uri: str, folder: Path) -> Path:
    """Fetch the version at an MLflow URI, and return the folder in it that `fewtab.load` takes."""
    with mlflow_errors(uri):
        root = Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder)))
        flavors = mlflow.models.Model.load(root).flavors
    try:
        return root / flavors["python_function"]["artifacts"]["model"]["path"]
    except KeyError:
        raise FewtabError(f"{uri}: not a model of fewtab's") from None
