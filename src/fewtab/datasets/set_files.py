"""One labelled set on disk: `tables.parquet`, and `examples.parquet` whose rows point into it."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from fewtab.artifacts import read_json, write_json
from fewtab.datasets.dataset import SPLITS, LabelledSet
from fewtab.problems.example import Example, tables_of
from fewtab.tables.arrow import TABLE_FIELDS, from_row, to_columns

FACTS = ("name", "task", "source", "labels", "own")


def write_set(folder: Path, labelled: LabelledSet) -> None:
    """Write into a new folder, inside an artifact that is itself written by rename."""
    folder.mkdir(parents=True)
    tables = tables_of([*labelled.train, *labelled.dev, *labelled.query])
    numbers = {table: number for number, table in enumerate(tables)}
    rows = [
        {
            "split": split,
            "table": numbers[example.table],
            "text": example.text,
            "label": json.dumps(example.label, ensure_ascii=False),
            "query_id": example.query_id,
            "origin": example.origin,
        }
        for split in SPLITS
        for example in labelled.split(split)
    ]
    write_parquet(folder / "tables.parquet", pa.table(to_columns(tables), schema=pa.schema(TABLE_FIELDS)))
    write_parquet(folder / "examples.parquet", pa.Table.from_pylist(rows))
    write_json(folder / "set.json", {key: getattr(labelled, key) for key in FACTS})


def read_set(folder: Path) -> LabelledSet:
    """The examples of one table share one Table object."""
    tables = [from_row(row) for row in read_rows(folder / "tables.parquet")]
    splits: dict[str, list[Example]] = {split: [] for split in SPLITS}
    for row in read_rows(folder / "examples.parquet"):
        label = json.loads(row["label"])
        label = tuple(label) if isinstance(label, list) else label
        splits[row["split"]].append(Example(tables[row["table"]], row["text"], label, row["query_id"], row["origin"]))
    train, dev, query = splits.values()
    return LabelledSet(train=train, dev=dev, query=query, **read_facts(folder))


def read_facts(folder: Path) -> dict[str, Any]:
    facts = read_json(folder / "set.json")
    return facts | {"labels": tuple(facts["labels"])}


def write_parquet(path: Path, rows: pa.Table) -> None:
    pq.write_table(rows, path, compression="zstd")


def read_rows(path: Path) -> list[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False).to_pylist()
