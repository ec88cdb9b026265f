"""Turns a user's examples file into a set of the benchmark."""

from pathlib import Path

from fewtab.datasets.carving import by_cells, carve_dev, hash_order, partition
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings, OwnSet
from fewtab.errors import FewtabError
from fewtab.problems import TASKS
from fewtab.problems.example import tables_of
from fewtab.problems.examples_file import read_examples
from fewtab.problems.selection import CANDIDATES


def read_own_set(entry: OwnSet, settings: DatasetSettings) -> Dataset:
    """Reads an entry of `datasets.own` and splits it by table, so its query and dev tables stay out of the corpus."""
    task, train = TASKS[entry.task], read_examples(Path(entry.examples), entry.task)
    if entry.query:
        query = read_examples(Path(entry.query), entry.task)
    else:
        keys = hash_order(map(by_cells, tables_of(train)), f"query {settings.seed}")
        train, query = partition(train, set(keys[: max(1, round(len(keys) * entry.query_share))]), by_cells)
    classes = task.classes([*train, *query])
    labelled = LabelledSet(entry.name, entry.task, "own examples", train, (), query, classes, user_supplied=True)
    (labelled,) = carve_dev([labelled], settings.dev_examples, settings.seed)
    if not labelled.train:
        raise FewtabError(f"{entry.examples}: there are too few tables to give training, dev and query separate ones")
    if task.has_candidates and (count := len(tables_of(query))) < CANDIDATES:
        raise FewtabError(f"{entry.examples}: R10@1 needs {CANDIDATES} query tables, and there are {count}")
    return Dataset([labelled])
