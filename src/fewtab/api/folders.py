"""A model folder holds FewTPT, or MuCeF, or both as fewtpt/ and mucef/, as a workspace's models/ does.

FewTPT's heads share their layers, so training one would change the others. A fine-tuned FewTPT is therefore a second
model, in fewtpt/finetuned/<task>/, and serves that task alone.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fewtab import paths
from fewtab.api.tasks import FewTPTTaskModel, MuCeFTaskModel, TaskModel
from fewtab.artifacts import read_json
from fewtab.errors import FewtabError
from fewtab.fewtpt.storage import load_model, save_model
from fewtab.mucef.model import MuCeF
from fewtab.problems import TASKS, Task, tasks_of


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


def finetuned_folder(model: Path, task: Task[Any, Any]) -> Path:
    """Where a model's fine-tuned version for a task lies. A model with one task is simply replaced."""
    return model / "finetuned" / task.name if len(tasks_of(task.model)) > 1 else model


def find_finetuned(models: Mapping[str, Path]) -> dict[str, Path]:
    """The folders of the fine-tuned models that lie within `models`, by task."""
    places = {name: finetuned_folder(models[task.model], task) for name, task in TASKS.items() if task.model in models}
    return {name: place for name, place in places.items() if place.is_dir() and place not in models.values()}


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
