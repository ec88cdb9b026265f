"""`Learner`, which a model implements to join the few-shot grid, and the records that it takes and gives."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

from fewtab.errors import FewtabError
from fewtab.problems.example import Example, Prediction, Predictor, TaskName

__all__ = ["Example", "Learner", "Prediction", "import_learner"]


class Learner(Protocol):
    """A model in the few-shot grid. One instance serves many draws, so it may keep what they share."""

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        """Adapts to `support`, which is empty at N = 0. `labels` names the classes of a classification set."""
        ...


def import_learner(entry: str, workspace: Path) -> Callable[[], Learner]:
    """Imports a user's Learner, named as `package.module:Class`, from the workspace or an installed package."""
    if str(workspace) not in sys.path:  # as on a Dask worker
        sys.path.insert(0, str(workspace))
    module, _, name = entry.partition(":")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise FewtabError(f"grid.models: cannot import {entry} ({error})") from error
    if not callable(getattr(found, "fit", None)):
        raise FewtabError(f"grid.models: {entry} is no Learner, as it has no method fit(task, support, labels, seed)")
    return found
