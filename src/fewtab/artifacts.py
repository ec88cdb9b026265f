"""Writes the pipeline's artifacts atomically, and checks their format version when they are read."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fewtab.errors import FewtabError


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def os_errors(path: Path) -> Iterator[None]:
    """Raises OSError for a failed write in safetensors or tokenizers, which report one as a plain exception."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, OSError | FewtabError) and (code := re.search(r"\(os error (\d+)\)", str(error))):
            raise OSError(int(code[1]), os.strerror(int(code[1])), str(path)) from error
        raise


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a hidden sibling to write a file or folder at, which replaces `path` if the block succeeds.

    This is for paths that fewtab chooses. A path that a user names goes through `fewtab.outputs.Output`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    remove(partial)
    try:
        with os_errors(path):
            yield partial
        for weights in [partial] if path.suffix == ".safetensors" else list(partial.rglob("*.safetensors")):
            _apply_umask(weights)
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


def _apply_umask(file: Path) -> None:
    """Gives `file` the mode of a new file in its folder. safetensors writes 0600 whatever the umask."""
    probe = file.with_name(f"{file.name}.mode")
    probe.touch()
    shutil.copymode(probe, file)
    probe.unlink()


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8", "backslashreplace")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise FewtabError(f"{path}: {error}") from error


def write_manifest(folder: Path, kind: str, version: int, **facts: Any) -> None:
    """Mark `folder` as a finished artifact. Write it last."""
    write_json(folder / "manifest.json", {"format": kind, "version": version, **facts})


def read_manifest(folder: Path, kind: str, version: int) -> dict[str, Any]:
    """The manifest of a finished `kind` artifact whose format is no newer than `version`."""
    path = folder / "manifest.json"
    if not path.is_file():
        raise FewtabError(f"{folder}: not a finished {kind} folder (it has no manifest.json)")
    manifest = read_json(path)
    if not isinstance(manifest, dict) or manifest.get("format") != kind:
        raise FewtabError(f"{folder}: not a {kind} folder")
    if type(manifest.get("version")) is not int:
        raise FewtabError(f"{path}: it has no version number")
    if manifest["version"] > version:
        raise FewtabError(f"{folder}: {kind} format {manifest['version']} needs a newer fewtab")
    return manifest
