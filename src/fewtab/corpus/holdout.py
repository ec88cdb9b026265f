"""The fingerprints of the benchmark's query and dev tables, which the corpus must leave out."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.corpus.fingerprints import Fingerprint, TableIndex, fingerprint, fingerprint_of_cells
from fewtab.corpus.infobox import Infobox
from fewtab.corpus.record import plain_name
from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric

FORMAT, VERSION = "holdout", 1


def write_holdout(folder: Path, tables: Iterable[Table], entities: Iterable[str]) -> dict[str, int]:
    fingerprints = sorted({tuple(sorted(cells)) for cells in map(fingerprint, tables) if cells})
    names = sorted(set(filter(None, map(_name_key, entities))))
    counts = {"tables": len(fingerprints), "entities": len(names)}
    with atomic(folder) as partial:
        partial.mkdir()
        pq.write_table(pa.table({"cells": pa.array(fingerprints, pa.list_(pa.uint64()))}), partial / "tables.parquet")
        pq.write_table(pa.table({"name": pa.array(names, pa.string())}), partial / "entities.parquet")
        write_manifest(partial, FORMAT, VERSION, **counts)
    return counts


def _name_key(name: str) -> str:
    return alphanumeric(plain_name(name))


class Holdout:
    """Tells whether a table or an infobox is held out, from a folder that `write_holdout` wrote."""

    def __init__(self, folder: Path) -> None:
        read_manifest(folder, FORMAT, VERSION)
        self._names = frozenset(pq.read_table(folder / "entities.parquet")["name"].to_pylist())
        self._tables = TableIndex[int]()
        for i, cells in enumerate(pq.read_table(folder / "tables.parquet")["cells"].to_pylist()):
            self._tables.add(i, frozenset(cells))

    def has_table(self, cells: Fingerprint) -> bool:
        return bool(self._tables.query(cells))

    def has_infobox(self, infobox: Infobox) -> bool:
        """Matches by name, or by cells with and without the name, which a benchmark may keep outside the table."""
        cells = infobox.fingerprint
        named = cells | fingerprint_of_cells([infobox.name])
        return _name_key(infobox.name) in self._names or self.has_table(cells) or self.has_table(named)
