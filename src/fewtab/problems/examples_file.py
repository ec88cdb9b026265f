"""Examples files and predictions files: JSON lines, checked whole before any is used."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from fewtab.artifacts import atomic
from fewtab.errors import FewtabError
from fewtab.problems import TASKS
from fewtab.problems.example import Example, Prediction, TaskName
from fewtab.problems.qa import answer_cells
from fewtab.problems.scoring import checked_prediction
from fewtab.tables.files import from_json, read_table, to_json
from fewtab.tables.source_map import column_letters
from fewtab.tables.table import Position, Table

LARGEST_FILE = 2 << 30  # bytes
FAULTS_SHOWN = 20


def read_examples(path: Path, task: TaskName, *, labelled: bool = True) -> list[Example]:
    """Examples of one table share one Table object. With `labelled=False`, labels are neither needed nor read."""
    table_of = table_reader(path.parent)
    return parse_lines(path, lambda record: parse_example(record, task, labelled=labelled, table_of=table_of))


def table_reader(folder: Path) -> Callable[[Any], Table]:
    """Reads the `table` of an examples file that lies in `folder`, each distinct one once."""
    files: dict[tuple[Path, str | None], Table] = {}
    inline: dict[Table, Table] = {}

    def table_of(value: Any) -> Table:
        if reference := _table_file(value, folder):
            if reference not in files:
                files[reference] = read_table(*reference)
            return files[reference]
        table = from_json(value)
        return inline.setdefault(table, table)

    return table_of


def parse_example(
    record: Mapping[str, Any], task: TaskName, *, labelled: bool = True, table_of: Callable[[Any], Table] = from_json
) -> Example:
    """One line of an examples file. By default its table must be inline, so no path in it is ever opened."""
    needed = ["table", *["text"] * TASKS[task].has_text, *["label"] * labelled]
    needed += ["query_id"] * (task == "selection" and labelled)
    if missing := [key for key in needed if record.get(key) in (None, "")]:
        raise FewtabError(f"{missing[0]} is missing")
    text = record["text"] if TASKS[task].has_text else ""
    if not isinstance(text, str) or text.isspace():
        raise FewtabError(f"text must be words, not {text!r}")
    origin = record.get("origin", "people")
    if origin not in ("people", "generated"):
        raise FewtabError(f'origin must be "people" or "generated", not {origin!r}')
    table = table_of(record["table"])
    label = None
    if labelled:
        try:
            label = TASKS[task].parse_label(record["label"])
        except ValueError as error:
            raise FewtabError(f"label: {error}") from None
        if fault := TASKS[task].label_fault(label, table):
            raise FewtabError(f"label: {fault}")
    query_id = record.get("query_id")
    return Example(table, text, label, "" if query_id is None else str(query_id), origin)


def table_files(path: Path) -> list[Path]:
    """The table files that an examples file refers to."""
    references = parse_lines(path, lambda record: _table_file(record.get("table"), path.parent))
    return list(dict.fromkeys(reference[0] for reference in references if reference))


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    """Tables go inline. An example whose label is hidden gets neither `label` nor `origin`."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:
        for example in examples:
            record: dict[str, Any] = {"table": to_json(example.table)}
            record |= {key: value for key in ("text", "query_id") if (value := getattr(example, key))}
            if example.label is not None:
                record |= {"label": example.label, "origin": example.origin}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def cell_names(table: Table, cell: Position) -> dict[str, Any]:
    """A position within `rows` as its user knows it: by its header and, in a file, its sheet, row and column."""
    row, column = table.header_rows + cell[0], cell[1]
    names: dict[str, Any] = {"header": table.header[column] if table.header_rows else ""}
    if source_map := table.source_map:
        number, letter = source_map.at(row, column)
        names |= {
            "file": source_map.file,
            "sheet": source_map.sheet or None,
            "row": number,
            "column": column_letters(letter),
        }
    return names


def prediction_record(task: TaskName, example: Example, prediction: Prediction) -> dict[str, Any]:
    """The line that `predict` prints."""
    label = prediction.label
    record: dict[str, Any] = {"prediction": list(label) if isinstance(label, tuple) else label}
    if task == "qa" and isinstance(label, tuple) and (cells := answer_cells(example.table, label)):
        row, column = cells[0]
        text = example.table.grid[example.table.header_rows + row][column]
        record = {"prediction": text, "cell": list(label), **cell_names(example.table, (row, column))}
    record["confidence"] = round(float(prediction.confidence), 6)
    if task == "selection":
        record |= {"score": float(prediction.score), "query_id": example.query_id}
    return record


def read_predictions(path: Path, task: TaskName) -> list[Prediction]:
    """Lines as `predict` prints them. `confidence` may be left out."""

    def parse(record: Mapping[str, Any]) -> Prediction:
        needed = "score" if task == "selection" else "cell" if task == "qa" and "cell" in record else "prediction"
        if record.get(needed) is None:
            raise FewtabError(f"{needed} is missing")
        label = record.get("prediction", False) if task == "selection" else record[needed]
        return checked_prediction(task, label, record.get("confidence", 0.0), record.get("score", 0.0))

    return parse_lines(path, parse)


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
    """Relative to the examples file, or else to the current folder."""
    return Path(name) if Path(name).exists() and not (folder / name).exists() else folder / name


def parse_lines[Parsed](path: Path, parse: Callable[[Mapping[str, Any]], Parsed]) -> list[Parsed]:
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
