"""Hashes of files, and of the code behind a result. They are the same in a checkout and in an installed package.

Code is hashed as a syntax tree without docstrings, so comments and formatting do not count. A module of fewtab
declares a data file, or a folder of them, by keeping it beside itself and naming it in a string literal.
"""

import ast
import copy
import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from fewtab.errors import FewtabError

PROJECT_PACKAGES = ("fewtab", "flows", "tasks")
# This module imports every stage's settings class, so following it would tie each stage to the code of all the others.
NEVER_FOLLOWED = "fewtab.pipeline.params"


def json_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def files_under(path: Path) -> list[Path]:
    """The files of a folder in a fixed order, without hidden ones; or the one file that `path` is."""
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    return sorted(filter(Path.is_file, files))


def content_hash(path: Path) -> str:
    """A hash of a file or a folder that stays the same when it is moved or copied."""
    return json_hash({file.relative_to(path).as_posix(): file_hash(file) for file in files_under(path)})


@cache
def code_hash(*modules: str) -> str:
    """One hash of the named modules, of what they import from this project, and of their data files."""
    return json_hash(source_hashes(*modules))


def source_hashes(*modules: str, skip: Sequence[str] = ()) -> dict[str, str]:
    """The hash of each part of `code_hash`, by name, without the packages in `skip`. Nothing is imported."""
    packages = {*PROJECT_PACKAGES, *(module.partition(".")[0] for module in modules)}
    skipped = tuple(f"{package}." for package in (NEVER_FOLLOWED, *skip))
    hashes: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name in hashes or name.partition(".")[0] not in packages or f"{name}.".startswith(skipped):
            continue
        if source := source_file(name.partition(":")[0]):
            found, imports = _hashes_and_imports(name, source)
            hashes |= found
            waiting += imports
    return dict(sorted(hashes.items()))


def source_file(module: str) -> Path | None:
    """The file of a module. Unlike `importlib.util.find_spec`, this imports no parent package."""
    folders = [str(Path(__file__).parents[1]), *sys.path]
    spec = None
    for part in module.split("."):
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


class _WithoutProse(ast.NodeTransformer):
    """Removes docstrings, and the help texts of dataclass fields."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) in ("field", "dataclasses.field"):
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "doc"]
        return self.generic_visit(node)


@cache
def _hashes_and_imports(name: str, source: Path) -> tuple[dict[str, str], list[str]]:
    """Hashes a module and its data files, and lists its imports. `module:definition` takes one definition of it."""
    module, _, definition = name.partition(":")
    try:
        tree = _WithoutProse().visit(ast.parse(source.read_bytes(), source))
    except SyntaxError as error:
        raise FewtabError(f"{source}, line {error.lineno}: {error.msg}") from None
    if definition:
        tree.body = _statements_behind(definition, tree.body)
    package = module if source.stem == "__init__" else module.rpartition(".")[0]
    hashes = {name: json_hash(ast.dump(tree))}
    if package.startswith("fewtab."):
        hashes |= {f"{package}/{file.relative_to(source.parent)}": file_hash(file) for file in _data(tree, source)}
    return hashes, list(_imports(tree, package))


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Every module that the code imports, inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
            base = ".".join(filter(None, [*parents, node.module]))
            if base.startswith("tasks.") and node.names[0].name != "*":
                # A file of tasks serves several stages, and each depends only on the tasks that it calls.
                yield from (f"{base}:{alias.name}" for alias in node.names)
            elif base.partition(".")[0] in (*PROJECT_PACKAGES, package.partition(".")[0]):
                members = (f"{base}.{alias.name}" for alias in node.names)
                yield from (member if source_file(member) else base for member in members)


def _statements_behind(definition: str, body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The top-level statements that a definition needs, directly or not, and those that run for their effect."""
    statements: list[ast.stmt] = []
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            statements += [copy.replace(node, names=[alias]) for alias in node.names]
        else:
            statements.append(node)
    needed: set[str | None] = {definition, None}
    while True:
        kept = [statement for statement in statements if _name_defined_by(statement) in needed]
        used = {node.id for statement in kept for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if used <= needed:
            return kept
        needed |= used


def _name_defined_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.TypeAlias(name=ast.Name(name)):
            return name
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return name
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return alias.asname or alias.name.partition(".")[0]
    return None


def _data(tree: ast.Module, source: Path) -> list[Path]:
    """The data files that a module declares."""
    literals = {str(node.value).partition("/")[0] for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    named = (path for path in source.parent.iterdir() if path.name in literals and not (path / "__init__.py").exists())
    return [file for path in named for file in files_under(path) if file.suffix not in (".py", ".pyc")]
