"""Finds the user's files and modules that keys of params.yaml name."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.hashing import source_file
from fewtab.pipeline.params import Params

EXAMPLES_KEYS = ("datasets.own.examples", "datasets.own.query")
# Each is a folder, or a name on the hub.
BACKBONE_KEYS = ("pretrain.model.backbone", "programs.encoder", "mucef.en.backbone", "mucef.zh.backbone")
FILE_KEYS = (
    "datasets.folder",
    "datasets.tableqa",
    "datasets.dusql",
    "extract.sources",
    "extract.header_weights",
    "compare_learners.sdcup",
    *EXAMPLES_KEYS,
    *BACKBONE_KEYS,
)


def user_files(params: Params) -> dict[str, list[Path]]:
    """The files and folders behind each key. One that is missing is refused."""
    found: dict[str, list[Path]] = defaultdict(list)
    for key in FILE_KEYS:
        for value in filter(None, values(params, key.split("."))):
            path = located(value)
            if path.exists():
                found[key] += [path, *(referred_tables(path) if key in EXAMPLES_KEYS else ())]
            elif key not in BACKBONE_KEYS or value.startswith((".", "/", "~")):
                raise FewtabError(f"{paths.PARAMS}: {key}: there is no file or folder {value}")
    return found


def referred_tables(examples: Path) -> list[Path]:
    from fewtab.problems.examples_file import table_files  # the file readers would slow the start of every stage

    return list(table_files(examples))


def user_code(params: Params) -> list[str]:
    """The modules of the learners that are entered as `package.module:Class`."""
    modules = [entry.partition(":")[0] for entry in params.grid.models.values() if ":" in entry]
    for module in modules:
        if source_file(module) is None and find_spec(module.partition(".")[0]) is None:
            raise FewtabError(f"{paths.PARAMS}: grid.models: there is no module {module}")
    return modules


def anchored(params: Params) -> Params:
    """Expands `~` in the paths. In a deployment, also makes relative paths start at the user's workspace."""

    def anchor(value: str) -> str:
        moved = value.startswith("~") or paths.home() != Path.cwd()
        return str(located(value)) if value and moved and located(value).exists() else value

    for key in FILE_KEYS:
        params = changed(params, key.split("."), anchor)
    return params


def located(value: str) -> Path:
    return paths.home() / Path(value).expanduser()


def values(settings: Any, names: list[str]) -> Iterator[str]:
    """The values at a dotted key, which may pass through lists."""
    if isinstance(settings, tuple):
        for item in settings:
            yield from values(item, names)
    elif names:
        yield from values(getattr(settings, names[0]), names[1:])
    else:
        yield settings


def changed(settings: Any, names: list[str], change: Callable[[str], str]) -> Any:
    """A copy of `settings` with `change` applied to the values at a dotted key."""
    if isinstance(settings, tuple):
        return tuple(changed(item, names, change) for item in settings)
    if names:
        return replace(settings, **{names[0]: changed(getattr(settings, names[0]), names[1:], change)})
    return change(settings)
