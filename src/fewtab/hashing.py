"""Hashes of the code and files that a result was made by, alike in a checkout and in an installed package."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

OWN_PACKAGES = ("fewtab", "flows", "tasks")
# It imports every stage's settings class, so following it would tie each stage to the code of all the others.
NOT_FOLLOWED = ("fewtab.pipeline.params",)


@cache
def code_hash(*modules: str) -> str:
    """A short hash of the named modules, of what they import from this project, and of the data files beside them."""
    return json_hash(source_hashes(*modules))


def source_hashes(*modules: str) -> dict[str, str]:
    """The hash of each file behind `code_hash`, by name. Nothing is imported."""
    packages = {*OWN_PACKAGES, *(module.partition(".")[0] for module in modules)}
    files: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module in files or module in NOT_FOLLOWED or module.partition(".")[0] not in packages:
            continue
        if source := source_file(module):
            files[module] = source
            package = module if source.stem == "__init__" else module.rpartition(".")[0]
            waiting += imported_modules(source, package)
            if package.startswith("fewtab."):
                files |= {f"{package}/{data.relative_to(source.parent)}": data for data in data_files(source.parent)}
    return {name: file_hash(files[name]) for name in sorted(files)}


def json_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def files_under(path: Path) -> list[Path]:
    """The files of a folder in a fixed order, without hidden ones; or the one file that `path` is."""
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    return sorted(filter(Path.is_file, files))


def content_hash(path: Path) -> str:
    """A hash of a file or a folder that stays the same when it is moved or copied."""
    return json_hash({file.relative_to(path).as_posix(): file_hash(file) for file in files_under(path)})


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def source_file(module: str) -> Path | None:
    # importlib.util.find_spec would import the parent packages.
    folders = [str(Path(__file__).parents[1]), *sys.path]
    spec = None
    for part in module.split("."):
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


@cache
def imported_modules(source: Path, package: str) -> list[str]:
    """Every module that the file imports, inside functions too."""
    modules = []
    for node in ast.walk(ast.parse(source.read_bytes(), source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
            base = ".".join(filter(None, [*parents, node.module]))
            if base.partition(".")[0] in (*OWN_PACKAGES, package.partition(".")[0]):
                modules += [f"{base}.{a.name}" if source_file(f"{base}.{a.name}") else base for a in node.names]
    return modules


def data_files(package: Path) -> Iterator[Path]:
    """Weights, mappings and templates that a package ships, without those of its subpackages."""
    for path in package.iterdir():
        if path.name.startswith((".", "__")) or path.name.endswith("~") or (path / "__init__.py").exists():
            continue
        if path.is_dir():
            yield from data_files(path)
        elif path.suffix != ".py":
            yield path
