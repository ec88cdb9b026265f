"""A model folder holds FewTPT, or MuCeF, or both as fewtpt/ and mucef/, as a workspace's models/ does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fewtab import paths
from fewtab.api.tasks import FewTPTTaskModel, MuCeFTaskModel, TaskModel
from fewtab.artifacts import read_json
from fewtab.errors import FewtabError
from fewtab.fewtpt.storage import load_model, save_model
from fewtab.mucef.model import MuCeF


class ModelKind(NamedTuple):
    subfolder: str
    load: Callable[[Path], Any]
    save: Callable[[Any, Path], None]
    task_model: type[TaskModel[Any]]


# By the name that a manifest's `format` and a task's `model` give.
KINDS = {
    "FewTPT": ModelKind(paths.FEWTPT.name, load_model, save_model, FewTPTTaskModel),
    "MuCeF": ModelKind(paths.MUCEF.name, MuCeF.load, MuCeF.save, MuCeFTaskModel),
}


def find_models(folder: Path) -> dict[str, Path]:
    """The folder of each finished model in `folder`, by kind."""
    found = {}
    for place in (folder, *(folder / kind.subfolder for kind in KINDS.values())):
        if (place / "manifest.json").is_file():
            manifest = read_json(place / "manifest.json")
            if isinstance(manifest, dict) and manifest.get("format") in KINDS:
                found[manifest["format"]] = place.resolve()
    if not found:
        advice = ": run `dvc repro` in this workspace, or name a model folder" if folder == paths.MODELS else ""
        raise FewtabError(f"{folder}: there is no finished model in it{advice}")
    return found
