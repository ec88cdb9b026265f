"""The fill data on disk: a manifest that gives each set's language, and one folder a set (see `set_files`)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.datasets.dataset import SPLITS, LabelledSet, Split
from fewtab.datasets.set_files import example_from_row, read_rows, read_set, write_set
from fewtab.problems.fill import FillExample
from fewtab.tables.arrow import from_row

FORMAT, VERSION = "fill examples", 2
type FillSet = LabelledSet[FillExample]


def write_fill_sets(folder: Path, sets: Sequence[FillSet], *, sample: bool = False) -> None:
    with atomic(folder) as partial:
        for labelled in sets:
            write_set(partial / labelled.name, labelled)
        write_manifest(partial, FORMAT, VERSION, sets={s.name: s.language for s in sets}, sample=sample)


def read_fill_set(folder: Path, name: str, splits: Sequence[Split] = SPLITS) -> FillSet:
    """Reads one set, leaving any split that is not in `splits` empty."""
    manifest = read_manifest(folder, FORMAT, VERSION)
    read = _read_version_1 if manifest["version"] == 1 else read_set
    return replace(read(folder / name, splits), language=manifest["sets"][name])


def read_fill_sets(folder: Path) -> list[FillSet]:
    return [read_fill_set(folder, name) for name in set_languages(folder)]


def read_split(folder: Path, name: str, split: Split) -> list[FillExample]:
    return list(read_fill_set(folder, name, [split]).splits[split])


def read_language(folder: Path, language: str, split: Split) -> list[FillExample]:
    """One split of all the sets in a language."""
    names = [name for name, found in set_languages(folder).items() if found == language]
    return [example for name in names for example in read_split(folder, name, split)]


def set_languages(folder: Path) -> dict[str, str]:
    """Each set's language, by its name."""
    return read_manifest(folder, FORMAT, VERSION)["sets"]


def is_sample(folder: Path) -> bool:
    """Whether all the examples come from the generated sample."""
    return read_manifest(folder, FORMAT, VERSION)["sample"]


def _read_version_1(folder: Path, splits: Sequence[Split]) -> FillSet:
    """Version 1 has one file a split, with each example's table in its row."""
    files = (read_rows(folder / f"{split}.parquet") if split in splits else [] for split in SPLITS)
    train, dev, query = ([example_from_row("fill", row, from_row(row)) for row in rows] for rows in files)
    return LabelledSet(folder.name, "fill", folder.name, train, dev, query)
