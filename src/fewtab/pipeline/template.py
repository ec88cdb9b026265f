"""`fewtab init`: a new workspace from the files that the wheel carries."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.pipeline.params import Params, load_params

FILES = ("dvc.yaml", "stage.sh", "prefect.yaml", "prefect.toml", ".gitignore", ".dvc/config", ".dvc/.gitignore")
PACKAGES = ("flows", "tasks")


def template_folder() -> Path:
    packaged = Path(__file__).parent / "files"
    return packaged if packaged.is_dir() else Path(__file__).parents[3]  # in a checkout, the checkout itself


def preset_file(preset: str) -> Path:
    """A preset holds only what differs from the defaults. The demo's is the checkout's own params.yaml."""
    return template_folder() / (paths.PARAMS if preset == "demo" else f"presets/{preset}.yaml")


def create_workspace(folder: Path, preset: str, data: Path | None) -> None:
    if shutil.which("git") is None:
        raise FewtabError("git is not installed, and DVC needs it")
    template = template_folder()
    modules = [str(path.relative_to(template)) for package in PACKAGES for path in (template / package).rglob("*.py")]
    contents = {name: (template / name).read_text("utf-8") for name in (*FILES, *modules)}
    contents[str(paths.PARAMS)] = preset_text(preset, data)

    names = {Path(Path(name).parts[0]) for name in contents if name != ".gitignore"}
    # DVC empties a stage's output folder before it runs the stage, so those must not hold the user's files either.
    outputs = [paths.DATASETS, paths.RAW, paths.EXTRACTED, paths.HOLDOUT, paths.TPC, paths.FEWTUD, paths.GRID]
    outputs += [paths.FILL, paths.PRETRAINED, paths.FEWTPT, paths.MUCEF, paths.REPORTS]
    if taken := sorted(str(name) for name in (*names, *outputs) if os.path.lexists(folder / name)):
        raise FewtabError(f"{folder} already has {', '.join(taken)}; nothing was written")

    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a", encoding="utf-8") as file:  # only .gitignore can be there already
            file.write(f"\n{text}" if file.tell() else text)
    link_command(folder)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)


def preset_text(preset: str, data: Path | None) -> str:
    source = preset_file(preset)
    heading = takewhile(lambda line: line.startswith("#"), source.read_text("utf-8").splitlines(keepends=True))
    if data and preset == "demo":
        raise FewtabError("the demo preset generates its own data; add --preset public to read --data")
    return "".join(heading) + "\n" + render_params(load_params(source, data_overrides(data) if data else {}))


def data_overrides(data: Path) -> dict[str, Any]:
    from fewtab.corpus.documents import find_page_sources

    if not data.is_dir():
        raise FewtabError(f"--data {data}: no such folder")
    data = data.resolve()
    return {"datasets.folder": str(data), "extract.sources": [str(source) for source in find_page_sources(data)]}


def link_command(folder: Path) -> None:
    """Leave stage.sh a way to this installation, for a `dvc` that is called by its full path."""
    command = Path(sys.executable).with_name("fewtab")
    link = folder / paths.STATE / "bin" / "fewtab"
    if command.is_file() and not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(command)


def render_params(params: Params) -> str:
    """Every key with its value, and its field's description as a comment."""
    return "\n".join(render(params, "")).lstrip() + "\n"


def render(settings: Any, indent: str) -> Iterator[str]:
    for field in fields(settings):
        value, comment = getattr(settings, field.name), f"  # {field.doc}" if field.doc else ""
        if is_dataclass(value):
            yield f"{indent or chr(10)}{field.name}:{comment}"
            yield from render(value, f"{indent}  ")
        elif isinstance(value, tuple) and len(inline(value)) > 80:
            yield f"{indent}{field.name}:{comment}"
            yield from (f"{indent}  - {inline(item)}" for item in value)
        else:
            yield f"{indent}{field.name}: {inline(value)}{comment}"


def inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=vars)
