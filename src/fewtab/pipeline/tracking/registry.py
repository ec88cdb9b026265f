"""Registers models in MLflow, moves the `champion` alias, and loads a registered version."""

import json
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
from fewtab.pipeline.tracking import serving
from fewtab.pipeline.tracking.runs import lineage, mlflow_errors, stage_run, use_store
from fewtab.pipeline.tracking.store import STORE, shared_store
from fewtab.problems import TASKS
from fewtab.reports.cards import ABOUT, model_card
from fewtab.tables.language import NAMES

CHAMPION = "champion"
HEADLINE_SCORES = {
    *(f"dev_{name}_{task.headline_metric}" for name, task in TASKS.items()),
    *(f"dev_{language}_exact_match" for language in NAMES),  # MuCeF is scored by language
}
NOT_FOR_SERVING = ("dvc", "great-expectations", "prefect", "prefect-dask", "scrapy", "warcio")


type Scores = dict[str, float]


def register_version(
    stage: str, model: Path, data: Path, score_dev: Callable[[Path, Path], Scores], report: Path
) -> None:
    """Registers a model folder and lets it challenge the champion. `score_dev` scores a model folder on `data`."""
    scores = read_json(model / "manifest.json")["card"]["dev"]
    dev_data = json_hash([content_hash(data), code_hash(score_dev.__module__)])[:8]
    with stage_run(stage):
        mlflow.log_metrics(scores)
        added = register(model, {key: tag for key, tag in lineage().items() if "hash" in key})
        champion = challenge(added, scores, dev_data, lambda folder: score_dev(folder, data))
    facts = {"name": added.name, "version": int(added.version), "champion": int(champion.version)}
    write_json(report / "version.json", facts)
    print(f"{added.name} is version {added.version}, and {champion.version} is the champion")


def register(model: Path, tags: dict[str, str]) -> ModelVersion:
    """Adds the model folder as a version, unless the same weights with the same code are one already."""
    client, manifest = mlflow.MlflowClient(), read_json(model / "manifest.json")
    name, card = manifest["format"], model_card(manifest)
    identity = json_hash([content_hash(model), code_hash(serving.__name__)])
    if same := client.search_model_versions(f"name = '{name}' and tags.identity = '{identity}'"):
        return client.update_model_version(name, same[0].version, card)  # in case a kill left it without
    logged = mlflow.pyfunc.log_model(
        name=name,
        python_model=serving.__file__,
        artifacts={"model": str(model)},
        code_paths=[str(Path(fewtab.__file__).parent)],  # a package called fewtab on an index would not be ours
        pip_requirements=serving_requirements(),
        signature=serving.SIGNATURE,
        input_example=serving.INPUT_EXAMPLES[name],
    )
    mlflow.log_text(card, "model_card.md")
    added = mlflow.register_model(logged.model_uri, name, tags={"identity": identity, **tags})
    client.update_registered_model(name, ABOUT[name])
    return client.update_model_version(name, added.version, card)


def serving_requirements() -> list[str]:
    """The requirements of a served model, pinned as installed but without local tags such as +cpu."""
    names = (re.split(r"[^\w.-]", line)[0] for line in requires("fewtab") or () if "extra ==" not in line)
    return [f"{name}=={version(name).partition('+')[0]}" for name in names if name not in NOT_FOR_SERVING]


def challenge(
    candidate: ModelVersion, scores: Scores, dev_data: str, rescore: Callable[[Path], Scores]
) -> ModelVersion:
    """Moves the alias to `candidate` if it beats the champion on the same dev data. Returns the alias's holder.

    `dev_data` identifies that data. A champion that has no scores on it yet gets them from `rescore`, which takes its
    model folder. The two are compared by their mean headline score over the tasks, or languages, that both have.
    """
    client, name = mlflow.MlflowClient(), candidate.name

    def record(number: str, scores: Scores) -> Scores:
        client.set_model_version_tag(name, number, f"dev_score.{dev_data}", str(scores["dev_score"]))
        headlines = {key: score for key, score in scores.items() if key in HEADLINE_SCORES}
        client.set_model_version_tag(name, number, f"dev_tasks.{dev_data}", json.dumps(headlines))
        return headlines

    new = record(candidate.version, scores)
    if CHAMPION in client.get_registered_model(name).aliases:
        champion = client.get_model_version_by_alias(name, CHAMPION)
        if stored := champion.tags.get(f"dev_tasks.{dev_data}"):
            old = json.loads(stored)
        else:
            with TemporaryDirectory() as folder:
                old = record(champion.version, rescore(download(f"models:/{name}/{champion.version}", Path(folder))))
        if not sum(new[key] - old[key] for key in sorted(new.keys() & old.keys())) > 0:
            return champion
    client.set_registered_model_alias(name, CHAMPION, candidate.version)
    return candidate


def load_registered(uri: str) -> Model:
    """Loads the weights at an MLflow URI, such as models:/FewTPT@champion, into the installed fewtab."""
    if not shared_store() and not (paths.home() / STORE).is_file():
        raise FewtabError(f"{uri}: there is no {STORE} here, and MLFLOW_TRACKING_URI is not set")
    use_store()
    folder = TemporaryDirectory()
    model = Model(download(uri, Path(folder.name)))
    weakref.finalize(model, folder.cleanup)  # it reads its files at first use
    return model


def download(uri: str, folder: Path) -> Path:
    """Downloads the version at an MLflow URI. Returns the folder in it that `fewtab.load` takes."""
    with mlflow_errors(uri):
        root = Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder)))
        flavors = mlflow.models.Model.load(root).flavors
    try:
        return root / flavors["python_function"]["artifacts"]["model"]["path"]
    except KeyError:
        raise FewtabError(f"{uri}: not a model of fewtab's") from None
