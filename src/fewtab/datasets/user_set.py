"""A user's examples file as a set of the benchmark."""

from dataclasses import replace
from pathlib import Path

from fewtab.datasets.carving import by_cells, carve_dev, hash_order, partition
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings, OwnSet
from fewtab.errors import FewtabError
from fewtab.problems.base import name_set
from fewtab.problems.example import tables_of
from fewtab.problems.examples_file import read_examples
from fewtab.problems.selection import CANDIDATES


def read_own_set(own: OwnSet, settings: DatasetSettings) -> Dataset:
    """Split by table, like every other set, so its query and dev tables are kept out of the corpus too."""
    train = read_examples(Path(own.examples), own.task)
    if own.query:
        query = read_examples(Path(own.query), own.task)
    else:
        keys = hash_order(map(by_cells, tables_of(train)), f"query {settings.seed}")
        train, query = partition(train, set(keys[: max(1, round(len(keys) * own.query_share))]), by_cells)
    labelled = LabelledSet(own.name, own.task, "own examples", train, query=query, own=True)
    if own.task == "classification":
        labelled = replace(labelled, labels=tuple(sorted({x for e in (*train, *query) for x in name_set(e.label)})))
    (labelled,) = carve_dev([labelled], settings.dev_examples, settings.seed)
    if not labelled.train:
        raise FewtabError(
            f"{own.examples}: training, dev and query examples need tables of their own, and there are too few tables"
        )
    if own.task == "selection" and (count := len(tables_of(query))) < CANDIDATES:
        raise FewtabError(f"{own.examples}: R10@1 needs {CANDIDATES} query tables, and there are {count}")
    return Dataset([labelled])
