"""The fill task's examples and records, and filling a user's own table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from fewtab.errors import FewtabError
from fewtab.mucef.filler import Filled
from fewtab.outputs import Output
from fewtab.problems.examples_file import cell_names, parse_lines, table_reader
from fewtab.problems.fill import FillExample
from fewtab.tables.editing import Edit, write_filled
from fewtab.tables.editing.edit import as_number
from fewtab.tables.files import from_json
from fewtab.tables.files.cells import cell_text
from fewtab.tables.table import Position, Table

type Record = dict[str, Any]


def missing_cells(table: Table, source: Any) -> list[Position]:
    """Of an inline table, those that are null. Of one with no null, or a file's, the empty ones."""
    blanks = table.blanks()
    if isinstance(source, Mapping) and "rows" in source:
        nulls = {
            (row, column)
            for row, cells in enumerate(source["rows"])
            for column, cell in enumerate(cells)
            if cell is None
        }
        return [cell for cell in blanks if cell in nulls] if nulls else blanks
    return blanks


def parse_fill_example(
    record: Mapping[str, Any], labelled: bool, table_of: Callable[[Any], Table] = from_json
) -> FillExample:
    if absent := [key for key in ("table", "text", *["label"] * labelled) if record.get(key) is None]:
        raise FewtabError(f"{absent[0]} is missing")
    if not isinstance(record["text"], str):
        raise FewtabError(f"text must be words, not {record['text']!r}")
    table = table_of(record["table"])
    example = FillExample(table, tuple(missing_cells(table, record["table"])), record["text"])
    if not labelled:
        return example
    label = record["label"]
    if not isinstance(label, list) or not all(type(value) in (str, int, float) for value in label):
        raise FewtabError(f"label: expected a list of texts, not {label!r}")
    if len(label) != len(example.missing) or not label:
        raise FewtabError(f"label: it has {len(label)} values, and the table has {len(example.missing)} missing cells")
    return replace(example, values=tuple(map(cell_text, label)))


def read_fill_examples(path: Path, *, labelled: bool = True) -> list[FillExample]:
    table_of = table_reader(path.parent)
    return parse_lines(path, lambda record: parse_fill_example(record, labelled, table_of))


def fill_record(example: FillExample, filled: Sequence[Filled], threshold: float = 0.0) -> Record:
    """A value under the threshold is None in `prediction`. `confidence` is the mean over the others."""
    cells: list[Record] = [
        {
            "cell": list(cell),
            **cell_names(example.table, cell),
            "value": one.value,
            "confidence": round(one.confidence, 6),
        }
        | {"source": one.source, "span": one.span and list(one.span), "filled": one.confidence >= threshold}
        for cell, one in zip(example.missing, filled, strict=True)
    ]
    kept = [cell["confidence"] for cell in cells if cell["filled"]]
    prediction = [cell["value"] if cell["filled"] else None for cell in cells]
    return {"prediction": prediction, "confidence": round(fmean(kept or [0.0]), 6), "cells": cells}


def write_record(table: Table, record: Record, output: Output) -> None:
    """The filled copy, and beside it the list of what was filled."""
    cells = [cell for cell in record["cells"] if cell["filled"]]
    edits = [
        Edit(tuple(c["cell"]), c["value"], f"confidence {c['confidence']:.2f}, source: {c['source']}") for c in cells
    ]
    write_filled(table, edits, output, cells)


def filled_frame(frame: Any, table: Table, record: Record) -> Any:
    """A copy. A numeric column takes a number as one, and becomes a column of objects for anything else."""
    copy, of_index = frame.copy(), table.width - frame.shape[1]
    for cell in (cell for cell in record["cells"] if cell["filled"] and cell["cell"][1] >= of_index):
        row, column = cell["cell"][0], cell["cell"][1] - of_index
        number = as_number(cell["value"]) if frame.dtypes.iloc[column].kind in "iuf" else None
        try:
            copy.iloc[row, column] = cell["value"] if number is None else number
        except TypeError, ValueError:
            copy.isetitem(column, copy.iloc[:, column].astype(object))
            copy.iloc[row, column] = cell["value"] if number is None else number
    return copy
