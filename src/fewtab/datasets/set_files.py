"""Stores a labelled set of any task as a folder. The datasets, FewTUD, the fill data and review rounds all use it.

set.json          name, task, source and classes
tables.parquet    each distinct table once
examples.parquet  one row an example: its split, its row in tables.parquet, and its other fields
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from fewtab.artifacts import read_json, write_json
from fewtab.datasets.dataset import SPLITS, LabelledSet, Split
from fewtab.problems import TASKS
from fewtab.tables.arrow import TABLE_FIELDS, from_row, to_columns
from fewtab.tables.table import Table


def write_set(folder: Path, labelled: LabelledSet[Any]) -> None:
    """Writes into a new folder. The caller makes that atomic, as part of a larger artifact."""
    folder.mkdir(parents=True)
    numbers = {table: number for number, table in enumerate(labelled.tables)}
    rows = []
    for split, examples in labelled.splits.items():
        for example in examples:
            row = {"split": split} | {field.name: getattr(example, field.name) for field in fields(example)}
            if "label" in row:  # as JSON, since one set may mix label types
                row["label"] = json.dumps(row["label"], ensure_ascii=False)
            rows.append(row | {"table": numbers[example.table]})
    write_parquet(folder / "tables.parquet", pa.table(to_columns(numbers), schema=pa.schema(TABLE_FIELDS)))
    write_parquet(folder / "examples.parquet", pa.Table.from_pylist(rows))
    facts = {key: getattr(labelled, key) for key in ("name", "task", "source", "labels")}
    write_json(folder / "set.json", facts | {"own": labelled.user_supplied})


def read_set(folder: Path, splits: Sequence[Split] = SPLITS) -> LabelledSet[Any]:
    """Reads a set, leaving any split that is not in `splits` empty. Examples of one table share one Table object."""
    facts = read_json(folder / "set.json")
    rows = [row for row in read_rows(folder / "examples.parquet") if row["split"] in splits]
    numbers = sorted({row["table"] for row in rows})
    tables = dict(zip(numbers, map(from_row, read_rows(folder / "tables.parquet", numbers)), strict=True))
    train, dev, query = (
        [example_from_row(facts["task"], row, tables[row["table"]]) for row in rows if row["split"] == split]
        for split in SPLITS
    )
    labels = tuple(facts["labels"])
    return LabelledSet(facts["name"], facts["task"], facts["source"], train, dev, query, labels, facts["own"])


def example_from_row(task: str, row: Mapping[str, Any], table: Table) -> Any:
    example_type = TASKS[task].example_type
    values = {field.name: row[field.name] for field in fields(example_type) if field.name != "table"}
    if "label" in values:
        values["label"] = json.loads(values["label"])
    return example_type(table, **{name: _with_tuples(value) for name, value in values.items()})


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def write_parquet(path: Path, rows: pa.Table) -> None:
    pq.write_table(rows, path, compression="zstd")


def read_rows(path: Path, indices: Sequence[int] | None = None) -> list[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        rows = file.read(use_threads=False)
    return (rows if indices is None else rows.take(pa.array(indices, pa.int64()))).to_pylist()
