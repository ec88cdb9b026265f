"""How much one file may hold. Every reader charges a `FileBudget` as it reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from fewtab.errors import FewtabError

MAX_FILE_BYTES = 256 << 20
MAX_CELLS = 20_000_000
MAX_LINES = 5_000_000  # of a CSV file


class Allowance(NamedTuple):
    """A limit that grows with the file, so that repeats and compression cannot make a small file costly."""

    base: int
    per_byte: int
    most: int

    def for_size(self, size: int) -> int:
        return min(self.base + self.per_byte * size, self.most)


_ALLOWANCES = {
    "cells": Allowance(2_000_000, 16, MAX_CELLS),
    "characters": Allowance(16_000_000, 50, 300_000_000),
    "bytes unpacked": Allowance(32_000_000, 200, 1 << 30),
}


class TooLargeError(FewtabError):
    """The file is past a limit. Reading stops at once, whichever sheet it had reached."""


class FileBudget:
    """What all the tables of a file of `size` bytes may take. An empty, merged or repeated cell counts in full."""

    def __init__(self, size: int = MAX_FILE_BYTES) -> None:
        self.size = size
        self.left = {name: allowance.for_size(size) for name, allowance in _ALLOWANCES.items()}

    def charge(self, cells: int = 0, characters: int = 0) -> None:
        self._take("cells", cells)
        self._take("characters", characters)

    def charge_grid(self, rows: Sequence[Sequence[str]]) -> None:
        self.charge(sum(map(len, rows)), sum(map(len, chain.from_iterable(rows))))

    def charge_unpacked(self, size: int) -> None:
        self._take("bytes unpacked", size)

    def _take(self, name: str, amount: int) -> None:
        self.left[name] -= amount
        if self.left[name] < 0:
            limit = _ALLOWANCES[name].for_size(self.size)
            scope = "" if limit == _ALLOWANCES[name].most else f" for {self.size:,} bytes of input"
            raise TooLargeError(f"it is past the limit of {limit:,} {name}{scope}")


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Report any failure to decode `what` as bad input. On damaged bytes, decoders raise errors of every type."""
    try:
        yield
    except FewtabError:
        raise
    except Exception as error:
        raise FewtabError(f"not a readable {what}: {str(error)[:200] or type(error).__name__}") from error
