"""Decides whether two tables are the same: their cells have a Jaccard similarity of 0.8 or more, or differ by one.

A fingerprint is the set of hashes of a table's `alphanumeric` cells, so layout, case and punctuation do not count.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from xxhash import xxh3_64_intdigest

from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric

type Fingerprint = frozenset[int]

_SEPARATOR = "\ua66e"  # a letter, so that it survives `alphanumeric`, and one that no living language uses
_cached_alphanumeric = lru_cache(maxsize=2)(alphanumeric)  # a table is fingerprinted, then aligned


def alphanumeric_all(texts: Sequence[str]) -> list[str]:
    """`alphanumeric` of each text, several times faster than one by one."""
    results = _cached_alphanumeric(_SEPARATOR.join(texts)).split(_SEPARATOR)
    return results if len(results) == len(texts) else [alphanumeric(text) for text in texts]


def fingerprint_of_cells(cells: Iterable[str]) -> Fingerprint:
    return frozenset(map(xxh3_64_intdigest, map(str.encode, filter(None, alphanumeric_all(list(cells))))))


def fingerprint(table: Table) -> Fingerprint:
    return fingerprint_of_cells(chain.from_iterable(table.grid))


def alike(first: Fingerprint, second: Fingerprint) -> bool:
    shared = len(first & second)
    one_changed = max(len(first), len(second)) - shared <= 1
    return shared > 0 and (one_changed or 5 * shared >= 4 * (len(first) + len(second) - shared))


class TableIndex[Key]:
    """An inverted index, in memory, that finds every added table that is `alike` a given one."""

    def __init__(self) -> None:
        self._entries: list[tuple[Key, Fingerprint]] = []
        self._postings: dict[int, list[int]] = {}  # cell -> the entries that have it

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[Key, Fingerprint]]:
        return iter(self._entries)

    def add(self, key: Key, table: Table | Fingerprint) -> None:
        cells = fingerprint(table) if isinstance(table, Table) else table
        for cell in cells:
            self._postings.setdefault(cell, []).append(len(self._entries))
        self._entries.append((key, cells))

    def query(self, table: Table | Fingerprint) -> list[Key]:
        """The keys of the tables that are alike, in the order they were added."""
        cells = fingerprint(table) if isinstance(table, Table) else table
        postings = [self._postings[cell] for cell in self._postings.keys() & cells]
        # Prefix filter: a match lacks at most k = max(1, a fifth) of the cells, so it has one of the k + 1 rarest.
        probes = max(1, len(cells) // 5) + 1 - (len(cells) - len(postings))
        if probes <= 0:
            return []
        candidates = sorted(set(chain.from_iterable(sorted(postings, key=len)[:probes])))
        return [key for key, other in map(self._entries.__getitem__, candidates) if alike(cells, other)]
