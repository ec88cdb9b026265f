"""Examples files and predictions files: JSON lines, checked whole before any is used."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from fewtab.artifacts import atomic
from fewtab.errors import FewtabError
from fewtab.problems import TASKS
from fewtab.problems.base import require
from fewtab.problems.example import Example, TaskName
from fewtab.tables.files import from_json, read_table, to_json
from fewtab.tables.table import Table

LARGEST_FILE = 2 << 30  # bytes
FAULTS_SHOWN = 20


def read_examples(
    path: Path, task: TaskName, *, labelled: bool = True, check: Callable[[Any], object] | None = None
) -> list[Any]:
    """Reads a whole examples file. Examples of one table share one Table object.

    With `labelled=False`, labels are neither needed nor read. `check` may refuse an example by raising FewtabError,
    which is then reported with its line number.
    """
    read_file = cache(read_table)
    inline: dict[Table, Table] = {}

    def table_of(value: Any) -> Table:
        if reference := _table_file(value, path.parent):
            return read_file(*reference)
        table = from_json(value)
        return inline.setdefault(table, table)

    def parse(record: Mapping[str, Any]) -> Any:
        example = parse_example(record, task, labelled=labelled, table_of=table_of)
        if check:
            check(example)
        return example

    return parse_lines(path, parse)


def parse_example(
    record: Mapping[str, Any], task: TaskName, *, labelled: bool = True, table_of: Callable[[Any], Table] = from_json
) -> Any:
    """Parses one line of an examples file. By default its table must be inline, so no path in it is ever opened."""
    require(record, "table")
    return TASKS[task].parse_example(record, table_of(record["table"]), labelled=labelled)


def table_files(path: Path) -> list[Path]:
    """The table files that an examples file refers to."""
    references = parse_lines(path, lambda record: _table_file(record.get("table"), path.parent))
    return list(dict.fromkeys(reference[0] for reference in references if reference))


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    """Writes an examples file with inline tables. An unlabelled example gets neither `label` nor `origin`."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:
        for example in examples:
            record: dict[str, Any] = {"table": to_json(example.table)}
            record |= {key: value for key in ("text", "query_id") if (value := getattr(example, key))}
            if example.label is not None:
                record |= {"label": example.label, "origin": example.origin}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _table_file(value: Any, folder: Path) -> tuple[Path, str | None] | None:
    """The file and sheet of "book.xlsx", "book.xlsx#Sheet" or {"path": ..., "sheet": ...}; None for an inline table."""
    if isinstance(value, Mapping) and isinstance(value.get("path"), str):
        return _beside(folder, value["path"]), None if value.get("sheet") is None else str(value["sheet"])
    if not isinstance(value, str):
        return None
    name, mark, sheet = value.rpartition("#")
    whole = _beside(folder, value)
    return (_beside(folder, name), sheet) if mark and not whole.exists() else (whole, None)


def _beside(folder: Path, name: str) -> Path:
    """Resolves a path against the examples file's folder, or else against the current folder."""
    return Path(name) if Path(name).exists() and not (folder / name).exists() else folder / name


def parse_lines[Parsed](path: Path, parse: Callable[[Mapping[str, Any]], Parsed]) -> list[Parsed]:
    """Parses every line, or raises one error that lists the first 20 faults by line number."""
    parsed = []
    faults = []
    for number, line in _lines(path):
        try:
            parsed.append(parse(_json_object(line)))
        except (FewtabError, OSError, ValueError, OverflowError) as error:
            faults.append(f"{path}, line {number}: {str(error)[:300]}")
            if len(faults) == FAULTS_SHOWN:
                faults.append(f"{path}: the lines after {number} were not checked")
                break
    if faults or not parsed:
        raise FewtabError("\n".join(faults) or f"{path}: it is empty")
    return parsed


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise FewtabError(f"{path}: larger than the limit of {LARGEST_FILE >> 30} GB")
        with path.open("rb") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except OSError as error:
        raise FewtabError(f"{path}: {error.strerror}") from error


def _json_object(line: bytes) -> Mapping[str, Any]:
    try:
        record = json.loads(line.decode("utf-8-sig"))
        if b"\\ud" in line.lower():
            json.dumps(record, ensure_ascii=False).encode()
    except UnicodeDecodeError:
        raise FewtabError("not UTF-8") from None
    except UnicodeEncodeError:
        raise FewtabError("it holds half of a surrogate pair, as a cut emoji leaves") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise FewtabError(f"not one whole JSON object ({getattr(error, 'msg', 'nested too deeply')})") from None
    if not isinstance(record, dict):
        raise FewtabError("not a JSON object")
    return record
