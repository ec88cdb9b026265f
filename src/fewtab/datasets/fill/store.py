"""The fill examples on disk.

manifest.json  <set>/{train, dev, query}.parquet
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.datasets.dataset import SPLITS, Split
from fewtab.datasets.set_files import read_rows, write_parquet
from fewtab.problems.fill import FillExample
from fewtab.tables.arrow import from_row, to_columns

FORMAT, VERSION = "fill examples", 1
_FIELDS = ("missing", "text", "values", "subject", "origin")


@dataclass(frozen=True)
class FillSet:
    name: str
    language: str
    splits: dict[Split, list[FillExample]]


def write_fill_sets(folder: Path, sets: Sequence[FillSet], *, sample: bool = False) -> None:
    with atomic(folder) as partial:
        for own in sets:
            (partial / own.name).mkdir(parents=True)
            for split, examples in own.splits.items():
                columns = {field: [getattr(example, field) for example in examples] for field in _FIELDS}
                tables = to_columns(example.table for example in examples)
                write_parquet(partial / own.name / f"{split}.parquet", pa.table(columns | tables))
        write_manifest(partial, FORMAT, VERSION, sets={own.name: own.language for own in sets}, sample=sample)


def set_languages(folder: Path) -> dict[str, str]:
    return read_manifest(folder, FORMAT, VERSION)["sets"]


def is_sample(folder: Path) -> bool:
    """Whether all the examples come from the generated sample."""
    return read_manifest(folder, FORMAT, VERSION)["sample"]


def read_split(folder: Path, name: str, split: Split) -> list[FillExample]:
    return [
        FillExample(
            from_row(row),
            tuple(map(tuple, row["missing"])),
            row["text"],
            tuple(row["values"]),
            row["subject"],
            row["origin"],
        )
        for row in read_rows(folder / name / f"{split}.parquet")
    ]


def read_language(folder: Path, language: str, split: Split) -> list[FillExample]:
    names = [name for name, own in set_languages(folder).items() if own == language]
    return [example for name in names for example in read_split(folder, name, split)]


def read_fill_sets(folder: Path) -> list[FillSet]:
    return [
        FillSet(name, language, {split: read_split(folder, name, split) for split in SPLITS})
        for name, language in set_languages(folder).items()
    ]
