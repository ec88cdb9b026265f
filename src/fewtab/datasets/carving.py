"""Splits examples by table, so that no table is on both sides."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from fewtab.datasets.dataset import LabelledSet
from fewtab.problems.example import Example
from fewtab.tables.table import Table

LARGEST_DEV_SHARE = 0.25  # of the training tables, however few examples that makes

type Grouping = Callable[[Table], str]


def by_cells(table: Table) -> str:
    return repr(table.grid)


def by_title(table: Table) -> str:
    """Groups tables by title: one entity's infoboxes, one database's tables."""
    return table.title or by_cells(table)


def hash_order(keys: Iterable[str], salt: object) -> list[str]:
    """The distinct keys, shuffled in a way that does not depend on their order or on the Python version."""
    return sorted(set(keys), key=lambda key: hashlib.sha256(f"{salt} {key}".encode()).digest())


def partition(examples: Iterable[Example], keys: set[str], group: Grouping) -> tuple[list[Example], list[Example]]:
    """Splits the examples into those whose table's group is not in `keys`, and those whose is."""
    sides: tuple[list[Example], list[Example]] = [], []
    for example in examples:
        sides[group(example.table) in keys].append(example)
    return sides


def carve_dev(sets: Sequence[LabelledSet], examples: int, seed: int, group: Grouping = by_cells) -> list[LabelledSet]:
    """Moves whole groups of training tables to dev until each set has `examples` there.

    All the sets move the same groups. A table in any set's query split is dropped from training and dev.
    """
    queried = {group(example.table) for labelled in sets for example in labelled.query}
    pools = [partition(labelled.train, queried, group)[0] for labelled in sets]
    sizes = [Counter(group(example.table) for example in pool) for pool in pools]
    keys = hash_order((key for size in sizes for key in size), f"dev {seed}")
    carved: set[str] = set()
    counts = [0] * len(sets)
    for key in keys[: max(1, int(len(keys) * LARGEST_DEV_SHARE))]:
        if min(counts) >= examples:
            break
        carved.add(key)
        counts = [count + size[key] for count, size in zip(counts, sizes, strict=True)]
    halves = [partition(pool, carved, group) for pool in pools]
    return [replace(labelled, train=train, dev=dev) for labelled, (train, dev) in zip(sets, halves, strict=True)]
