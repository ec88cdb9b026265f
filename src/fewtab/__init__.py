"""Few-shot table understanding, Chinese first."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewtab import paths
from fewtab.usage_reporting import turn_off_usage_reporting

if TYPE_CHECKING:
    from fewtab.api import Model


def load(folder: str | PathLike[str] = paths.MODELS) -> Model:
    """The models in a folder or at an MLflow URI; by default, those that `dvc repro` made in this workspace."""
    turn_off_usage_reporting()
    # Importing torch and MLflow takes seconds, so each waits until it is needed.
    if isinstance(folder, str) and folder.startswith(("models:/", "runs:/")):
        model = import_module("fewtab.pipeline.tracking.registry").load_registered(folder)
    else:
        model = import_module("fewtab.api").Model(folder)
    model.on_finetune = _log_in_a_workspace
    return model


def _log_in_a_workspace(record: dict[str, Any], examples: Path) -> None:
    if all((paths.home() / name).is_file() for name in (paths.PARAMS, "stage.sh")):
        import_module("fewtab.pipeline.tracking.runs").log_finetuning(record, examples)
