"""Finds the duplicates among millions of tables with MinHash. Fingerprints and keys are kept on disk."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fewtab.corpus.fingerprints import Fingerprint, alike

UNIQUE, DUPLICATE, NEAR_DUPLICATE = range(3)

_BANDS, _HASHES_PER_BAND = 20, 4  # misses one in 38,000 pairs of similarity 0.8
_SMALL_TABLE = 9  # up to this many cells, changing one can take the similarity under 0.8
_NEIGHBOURS = 3  # a table is compared with this many of those before it that share a key, so time stays linear
_TABLES_PER_BUCKET = 100_000
_ENTRY = np.dtype([("key", np.uint64), ("table", np.uint32)])
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class DuplicateFinder:
    """Of tables that are `alike`, keeps the one with the smallest rank. Call `add` for all, then `verdicts`."""

    def __init__(self, scratch: Path, expected: int) -> None:
        scratch.mkdir()
        self._cells = scratch / "cells"
        self._cells.touch()
        self._buckets = [scratch / f"keys-{bucket}" for bucket in range(expected // _TABLES_PER_BUCKET + 1)]
        self._offsets = array("q", [0])
        self._ranks = array("Q")

    def add(self, cells: np.ndarray, sizes: np.ndarray, ranks: np.ndarray) -> None:
        """`cells` holds fingerprints of the given `sizes`, end to end."""
        if not len(sizes):
            return
        starts = np.cumsum(sizes) - sizes
        small_keys, small_tables = leave_one_out_keys(cells, starts, _SMALL_TABLE)
        entries = np.empty(len(sizes) * _BANDS + len(small_keys), _ENTRY)
        entries["key"] = np.concatenate([band_keys(cells, starts, _BANDS, _HASHES_PER_BAND).ravel(), small_keys])
        entries["table"] = len(self._ranks) + np.concatenate([np.arange(len(sizes)).repeat(_BANDS), small_tables])
        buckets = (entries["key"] >> np.uint64(32)) % len(self._buckets)
        for bucket, path in enumerate(self._buckets):
            _append(path, entries[buckets == bucket])
        _append(self._cells, cells)
        self._offsets.extend((self._offsets[-1] + starts + sizes).tolist())
        self._ranks.extend(ranks.tolist())

    def verdicts(self) -> np.ndarray:
        """UNIQUE, DUPLICATE or NEAR_DUPLICATE for each table, in the order they were added."""
        verdicts = bytearray(len(self._ranks))
        with self._cells.open("rb", buffering=0) as cells:
            for later, earlier in self._candidate_pairs() if verdicts else ():
                if verdicts[later] == UNIQUE:
                    first, second = self._fingerprint(cells, earlier), self._fingerprint(cells, later)
                    if alike(first, second):
                        verdicts[later] = DUPLICATE if first == second else NEAR_DUPLICATE
        return np.frombuffer(verdicts, np.uint8)

    def _candidate_pairs(self) -> Iterator[tuple[int, int]]:
        """Yields (table, table of lower rank) for tables that share a key."""
        ranks = np.frombuffer(self._ranks, np.uint64)
        for path in self._buckets:
            entries = np.fromfile(path, _ENTRY)
            entries = entries[np.lexsort((entries["table"], ranks[entries["table"]], entries["key"]))]
            keys, tables = entries["key"], entries["table"].astype(np.uint64)
            for gap in range(1, _NEIGHBOURS + 1):
                same = np.flatnonzero((keys[gap:] == keys[:-gap]) & (tables[gap:] != tables[:-gap]))
                pairs = np.unique(tables[same + gap] << np.uint64(32) | tables[same])
                yield from (divmod(int(pair), 2**32) for pair in pairs)

    def _fingerprint(self, cells: BinaryIO, table: int) -> Fingerprint:
        start, stop = self._offsets[table], self._offsets[table + 1]
        cells.seek(8 * start)
        return frozenset(array("Q", cells.read(8 * (stop - start))))


def _append(path: Path, values: np.ndarray) -> None:
    with path.open("ab") as stream:
        stream.write(values.tobytes())


def band_keys(members: np.ndarray, starts: np.ndarray, bands: int, rows: int) -> np.ndarray:
    """MinHash keys, (sets, bands). Sets of Jaccard similarity J share a band's key with probability J ** rows.

    `members` holds the sets' 64-bit hashes end to end, and `starts` where each begins. No set may be empty.
    """
    low, high = members.astype(np.uint32), (members >> np.uint64(32)).astype(np.uint32)
    factors = np.random.RandomState(0).randint(0, 2**32, (bands, rows), dtype=np.uint32) | np.uint32(1)
    keys = np.tile(np.arange(1, bands + 1, dtype=np.uint64), (len(starts), 1))
    for band in range(bands):
        for factor in factors[band]:
            keys[:, band] = keys[:, band] * _MIXER + np.minimum.reduceat(low * factor + high, starts)
    return keys * _MIXER  # spreads the last minimum, a small number, into the high bits


def leave_one_out_keys(members: np.ndarray, starts: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Keys for the sets of up to `largest` members, and the index of each key's set.

    A set's keys are the sum of its members, and that sum less each member in turn.
    Two such sets share a key whenever each has at most one member that the other lacks.
    """
    sizes = np.diff(starts, append=len(members))
    sums = np.add.reduceat(members, starts)
    owners = np.repeat(np.arange(len(starts)), sizes)
    small, of_small = np.flatnonzero(sizes <= largest), (sizes <= largest)[owners]
    keys = np.concatenate([sums[small], sums[owners[of_small]] - members[of_small]])
    return keys, np.concatenate([small, owners[of_small]])
