"""A researcher's own model, named in params.yaml as `package.module:Class`."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from fewtab.errors import FewtabError
from fewtab.fewtud.example import Learner


def import_learner(entry: str, workspace: Path) -> Callable[[], Learner]:
    """The class, from the workspace or from an installed package. It is built without arguments."""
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
