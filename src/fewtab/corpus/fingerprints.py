"""When two tables are the same table: cell Jaccard similarity of 0.8 or more, or one cell changed.

A fingerprint is the set of a table's squeezed cells, so layout, order, case and punctuation do not count.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from xxhash import xxh3_64_intdigest

from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric

type Fingerprint = frozenset[int]

_SEPARATOR = "\ua66e"  # a letter, so that it outlives `squeeze`, and one that no living language uses
_squeeze = lru_cache(maxsize=2)(alphanumeric)  # a table is fingerprinted, then aligned


def squeeze_all(texts: Sequence[str]) -> list[str]:
    """`squeeze` of each text, several times faster than one by one."""
    squeezed = _squeeze(_SEPARATOR.join(texts)).split(_SEPARATOR)
    return squeezed if len(squeezed) == len(texts) else [alphanumeric(text) for text in texts]


def fingerprint_of_cells(cells: Iterable[str]) -> Fingerprint:
    return frozenset(map(xxh3_64_intdigest, map(str.encode, filter(None, squeeze_all(list(cells))))))


def fingerprint(table: Table) -> Fingerprint:
    return fingerprint_of_cells(chain.from_iterable(table.grid))


def alike(first: Fingerprint, second: Fingerprint) -> bool:
    shared = len(first & second)
    one_changed = max(len(first), len(second)) - shared <= 1
    return shared > 0 and (one_changed or 5 * shared >= 4 * (len(first) + len(second) - shared))


class TableIndex[Key]:
    """Finds every added table that is `alike` a given one, exactly, without comparing all pairs. Lives in memory."""

    def __init__(self) -> None:
        self._entries: list[tuple[Key, Fingerprint]] = []
        self._holders: dict[int, list[int]] = {}  # cell -> the entries that have it

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[Key, Fingerprint]]:
        return iter(self._entries)

    def add(self, key: Key, table: Table | Fingerprint) -> None:
        cells = fingerprint(table) if isinstance(table, Table) else table
        for cell in cells:
            self._holders.setdefault(cell, []).append(len(self._entries))
        self._entries.append((key, cells))

    def query(self, table: Table | Fingerprint) -> list[Key]:
        """The keys of the tables that are alike, in the order they were added."""
        cells = fingerprint(table) if isinstance(table, Table) else table
        holders = [self._holders[cell] for cell in self._holders.keys() & cells]
        # A match lacks at most a fifth of the cells, or one, so it has one of any set larger than that: try the rarest.
        probes = max(1, len(cells) // 5) + 1 - (len(cells) - len(holders))
        if probes <= 0:
            return []
        candidates = sorted(set(chain.from_iterable(sorted(holders, key=len)[:probes])))
        return [key for key, other in map(self._entries.__getitem__, candidates) if alike(cells, other)]
