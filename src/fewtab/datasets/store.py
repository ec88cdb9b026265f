"""Stores the datasets: labelled sets for the benchmark, and unlabelled tables and entities for the corpus.

manifest.json  sets/<name>/...  tables.parquet  entities.parquet  held-out-entities.json
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from fewtab.artifacts import atomic, read_json, read_manifest, write_json, write_manifest
from fewtab.corpus.record import Entity, SourceTable, plain_name
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.set_files import read_rows, read_set, write_parquet, write_set
from fewtab.errors import FewtabError
from fewtab.tables.arrow import from_row, to_columns
from fewtab.tables.table import Table

FORMAT, VERSION = "datasets", 1


def write_datasets(folder: Path, datasets: Sequence[Dataset], **facts: Any) -> dict[str, int]:
    """Writes the datasets, and returns counts. The corpus's tables and entities omit all that any set holds out."""
    sets = [labelled for dataset in datasets for labelled in dataset.sets]
    for name, count in Counter(labelled.name.casefold() for labelled in sets).items():
        if count > 1:
            raise FewtabError(f"datasets: {count} sets are named {name!r}")
    held_tables = {table for labelled in sets for table in labelled.held_out}
    held_names = {name for dataset in datasets for name in dataset.held_out_entities}
    held_names |= set(map(plain_name, held_names))
    tables = [found for dataset in datasets for found in dataset.tables if found.table not in held_tables]
    entities = [found for dataset in datasets for found in dataset.entities if plain_name(found.name) not in held_names]

    with atomic(folder) as partial:
        partial.mkdir()
        for labelled in sets:
            write_set(partial / "sets" / labelled.name, labelled)
        columns = {key: [getattr(found, key) for found in tables] for key in ("source", "text", "topics")}
        write_parquet(partial / "tables.parquet", pa.table(columns | to_columns(found.table for found in tables)))
        write_parquet(partial / "entities.parquet", pa.Table.from_pylist([asdict(entity) for entity in entities]))
        write_json(partial / "held-out-entities.json", sorted(held_names))
        write_manifest(partial, FORMAT, VERSION, sets=[labelled.name for labelled in sets], **facts)
    return {
        "sets": len(sets),
        "corpus_tables": len(tables),
        "corpus_entities": len(entities),
        "held_out_tables": len(held_tables),
        "held_out_entities": len(held_names),
    }


def read_sets(folder: Path) -> list[LabelledSet]:
    return [read_set(folder / "sets" / name) for name in read_manifest(folder, FORMAT, VERSION)["sets"]]


def read_held_out(folder: Path) -> Iterator[Table]:
    """The query and dev tables of every set, each once."""
    return iter(dict.fromkeys(table for labelled in read_sets(folder) for table in labelled.held_out))


def held_out_entities(folder: Path) -> set[str]:
    """The entities that query and dev tables describe, by full and by `plain_name`."""
    return set(read_json(_finished(folder) / "held-out-entities.json"))


def read_training_tables(folder: Path) -> Iterator[SourceTable]:
    for row in read_rows(_finished(folder) / "tables.parquet"):
        yield SourceTable(from_row(row), row["source"], row["text"], tuple(row["topics"]))


def read_entities(folder: Path) -> Iterator[Entity]:
    for row in read_rows(_finished(folder) / "entities.parquet"):
        yield Entity(
            row["name"], tuple(map(tuple, row["attributes"])), row["text"], tuple(row["topics"]), row["source"]
        )


def _finished(folder: Path) -> Path:
    read_manifest(folder, FORMAT, VERSION)
    return folder
