"""Converts tables to and from Arrow and Parquet columns. Remarks, notes, row roles and units are not stored."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from fewtab.tables.table import Table

TABLE_FIELDS = (
    pa.field("grid", pa.list_(pa.list_(pa.string()))),
    pa.field("header_rows", pa.int32()),
    pa.field("header_columns", pa.int32()),
    pa.field("merges", pa.list_(pa.list_(pa.int32()))),
    pa.field("title", pa.string()),
    pa.field("section", pa.string()),
)


def to_columns(tables: Iterable[Table]) -> dict[str, list[Any]]:
    """One list for each of `TABLE_FIELDS`, to pass to `pa.table` with any other columns."""
    tables = list(tables)
    return {field.name: [getattr(table, field.name) for table in tables] for field in TABLE_FIELDS}


def from_row(row: Mapping[str, Any]) -> Table:
    """The table in one row of `to_pylist()`. Other columns are ignored."""
    return Table(
        grid=tuple(map(tuple, row["grid"])),
        header_rows=row["header_rows"],
        header_columns=row["header_columns"],
        merges=tuple(map(tuple, row["merges"])),
        title=row["title"],
        section=row["section"],
    )
