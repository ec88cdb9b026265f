"""Describes a stored benchmark as rows, which its Great Expectations suites check."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fewtab.corpus.fingerprints import TableIndex
from fewtab.datasets.dataset import SPLITS, LabelledSet, Split
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.leaks import in_corpus
from fewtab.problems import TASKS
from fewtab.problems.base import name_set
from fewtab.problems.example import Example, tables_of
from fewtab.problems.selection import CANDIDATES

_ABOVE_ZERO = 1e-9


def example_rows(benchmark: Benchmark, corpus: Path) -> Iterator[dict[str, str]]:
    """One row an example. Each column but `id` is empty, or says what is wrong."""
    sets = benchmark.sets.values()
    indexes: dict[Split, TableIndex[str]] = {split: TableIndex() for split in ("dev", "query")}
    for labelled in sets:
        for split, index in indexes.items():
            for table in tables_of(labelled.splits[split]):
                index.add(f"{labelled.name}/{split}", table)
    corpus_twins = in_corpus((table for labelled in sets for table in labelled.held_out), corpus)
    for labelled in sets:
        for split, examples in labelled.splits.items():
            later = [indexes[name] for name in SPLITS[SPLITS.index(split) + 1 :]]
            twins = {table: {key for index in later for key in index.query(table)} for table in tables_of(examples)}
            for number, example in enumerate(examples):
                yield {
                    "id": f"{labelled.name}/{split}/{number}",
                    "label_fault": _label_fault(labelled, example),
                    "shared_with": ", ".join(sorted(twins[example.table])),
                    "corpus_twin": "" if split == "train" else corpus_twins.get(example.table, ""),
                }


def _label_fault(labelled: LabelledSet, example: Example) -> str:
    task = TASKS[labelled.task]
    try:
        label = task.parse_label(example.label)
    except ValueError as error:
        return str(error)
    if task.has_classes and (unknown := name_set(label).difference(labelled.labels)):
        return f"{min(unknown)!r} is not one of the set's labels"
    return task.label_fault(label, example.table)


def class_rows(benchmark: Benchmark) -> Iterator[dict[str, Any]]:
    """One row for each split, and one for each class in training and in the query set, with the bounds of its share."""
    for labelled in benchmark.sets.values():
        for split, examples in labelled.splits.items():
            name = f"{labelled.name}/{split}"
            yield {"id": name, "examples": len(examples), "share": 1.0, "least": 0.0, "most": 1.0}
            if split == "dev" or not examples:  # dev may be too small for a ratio to mean much
                continue
            counts = Counter(x for e in examples for x in (e.label if isinstance(e.label, tuple) else [e.label]))
            for label, (least, most) in _share_bounds(labelled, split).items():
                share = counts[label] / len(examples)
                yield {"id": f"{name}/{label}", "examples": len(examples), "share": share, "least": least, "most": most}


def _share_bounds(labelled: LabelledSet, split: Split) -> dict[Any, tuple[float, float]]:
    """The least and the most share of a split that each class may have."""
    task = TASKS[labelled.task]
    if task.has_classes:
        return {} if labelled.user_supplied else dict.fromkeys(labelled.labels, (_ABOVE_ZERO, 1.0))
    if not isinstance(labelled.splits[split][0].label, bool):
        return {}
    if labelled.user_supplied:  # any ratio, so long as it has both answers
        return {True: (_ABOVE_ZERO, 1 - _ABOVE_ZERO)}
    if task.has_candidates:  # 1:1 in training, and 1:9 in the query set, whose reranking lists may lack their table
        return {True: (0.5, 0.5) if split == "train" else (0.5 / CANDIDATES, 1 / CANDIDATES)}
    return {True: (0.3, 0.55)}  # from 1:2 to 1:1
