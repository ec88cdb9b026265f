"""Fills Parquet and JSON lines files. Columns keep their types, and other values are copied, never converted."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fewtab.errors import FewtabError
from fewtab.tables.editing.edit import Edit, as_number, editable_text
from fewtab.tables.table import Table
from fewtab.tables.values import parse_date

_JSON = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers are only skipped, so none can overflow
_JSON_PUNCTUATION = re.compile(r"[\s,:]*")


def _by_column(table: Table, edits: Sequence[Edit]) -> dict[str, dict[int, str]]:
    """For each column name, the new values by record number from 0."""
    values: dict[str, dict[int, str]] = defaultdict(dict)
    for edit in edits:
        values[table.header[edit.cell[1]]][edit.place(table)[0] - 1] = edit.value
    return values


def copy_parquet(source: Path, table: Table, edits: Sequence[Edit], out: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    stored = pq.ParquetFile(source).read()
    for name, values in _by_column(table, edits).items():
        if len(stored) != len(table.rows) or stored.column_names.count(name) != 1:
            raise FewtabError(f"{source} has no single column {name!r} to fill; write .csv or .xlsx instead")
        field = stored.field(name)
        kind = pa.string() if pa.types.is_null(field.type) else field.type
        chunks = stored[name].cast(kind).chunks
        for value in values.values():
            text, date = value, parse_date(value)
            if pa.types.is_temporal(kind) and date and all(date):
                text = "{:04}-{:02}-{:02}".format(*date)
            elif as_number(value) is not None and (pa.types.is_primitive(kind) or pa.types.is_decimal(kind)):
                text = value.replace(",", "")
            try:
                chunks.append(pa.array([text]).cast(kind))
            except pa.ArrowException, UnicodeError:
                raise FewtabError(
                    f"{name} is of type {kind}, which cannot hold {value!r}; write .csv or .xlsx"
                ) from None
        order = np.arange(len(stored))
        order[list(values)] = len(stored) + np.arange(len(values))
        column = pa.concat_arrays(chunks).take(order)
        stored = stored.set_column(stored.column_names.index(name), field.with_type(kind), column)
    pq.write_table(stored, out)


def _value_spans(line: str) -> dict[str, slice]:
    """Where each member's value lies in a line that holds one JSON object. Raises ValueError for any other line."""
    if not isinstance(_JSON.decode(line), dict):
        raise ValueError("not an object")

    def skip(position: int) -> int:
        return match.end() if (match := _JSON_PUNCTUATION.match(line, position)) else position

    spans, position = {}, skip(line.index("{") + 1)
    while line[position] != "}":
        name, position = _JSON.raw_decode(line, position)
        _, end = _JSON.raw_decode(line, start := skip(position))
        spans[name], position = slice(start, end), skip(end)
    return spans


def _with_member(line: str, name: str, literal: str) -> str:
    spans = _value_spans(line)
    if name in spans:
        return line[: spans[name].start] + literal + line[spans[name].stop :]
    end = line.rindex("}")
    return f"{line[:end]}{', ' * bool(spans)}{json.dumps(name, ensure_ascii=False)}: {literal}{line[end:]}"


def copy_json_lines(source: Path, table: Table, edits: Sequence[Edit], out: Path) -> None:
    """Each value is spliced into its line, so the rest of the line keeps its digits, escapes and spacing."""
    text, encode = editable_text(source)
    lines, names, numeric = text.split("\n"), set[str](), set[str]()
    record_lines = [number for number, line in enumerate(lines) if line.strip()]
    try:
        for line in (lines[number] for number in record_lines):
            spans = _value_spans(line)
            names.update(spans)
            numeric.update(name for name, span in spans.items() if line[span.start] in "-0123456789")
    except ValueError:
        record_lines = []
    if len(record_lines) != len(table.rows) or not names <= set(table.header):
        raise FewtabError(f"{source} is not one record a line; write .csv or .xlsx instead")
    for name, values in _by_column(table, edits).items():
        for record, value in values.items():
            is_number = name in numeric and as_number(value) is not None
            literal = value.replace(",", "") if is_number else json.dumps(value, ensure_ascii=False)
            lines[record_lines[record]] = _with_member(lines[record_lines[record]], name, literal)
    out.write_bytes(encode("\n".join(lines)))
