"""The facts about a stored benchmark that its Great Expectations suites check, as rows."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fewtab.corpus.fingerprints import TableIndex
from fewtab.datasets.dataset import SPLITS, Split
from fewtab.fewtud.benchmark import Benchmark, BenchmarkSet
from fewtab.fewtud.leaks import in_corpus
from fewtab.problems import TASKS
from fewtab.problems.base import name_set
from fewtab.problems.example import Example, tables_of
from fewtab.problems.selection import CANDIDATES

SOME = 1e-9  # a share above nothing


def example_rows(benchmark: Benchmark, corpus: Path) -> Iterator[dict[str, str]]:
    """One row an example. Each column but `id` is empty, or says what is wrong."""
    indexes: dict[Split, TableIndex[str]] = {split: TableIndex() for split in ("dev", "query")}
    held_out = []
    for chosen in benchmark.sets.values():
        for split, index in indexes.items():
            for table in tables_of(chosen.split(split)):
                index.add(f"{chosen.name}/{split}", table)
                held_out.append(table)
    seen = in_corpus(held_out, corpus)
    for chosen in benchmark.sets.values():
        for place, split in enumerate(SPLITS):
            examples = chosen.split(split)
            twins = {
                table: ", ".join(sorted({key for later in SPLITS[place + 1 :] for key in indexes[later].query(table)}))
                for table in tables_of(examples)
            }
            for number, example in enumerate(examples):
                yield {
                    "id": f"{chosen.name}/{split}/{number}",
                    "label_fault": _label_fault(chosen, example),
                    "shared_with": twins[example.table],
                    "corpus_twin": "" if split == "train" else seen.get(example.table, ""),
                }


def _label_fault(chosen: BenchmarkSet, example: Example) -> str:
    task = TASKS[chosen.task]
    try:
        label = task.parse_label(example.label)
    except ValueError as error:
        return str(error)
    if chosen.task == "classification" and (unknown := name_set(label).difference(chosen.labels)):
        return f"{min(unknown)!r} is not one of the set's labels"
    return task.label_fault(label, example.table)


def class_rows(benchmark: Benchmark) -> Iterator[dict[str, Any]]:
    """One row for each split, and one for each class in training and in the query set, with the bounds of its share."""
    for chosen in benchmark.sets.values():
        for split in SPLITS:
            examples = chosen.split(split)
            name = f"{chosen.name}/{split}"
            yield {"id": name, "examples": len(examples), "share": 1.0, "least": 0.0, "most": 1.0}
            if split == "dev" or not examples:  # dev may be too small for a ratio to mean much
                continue
            counts = Counter(x for e in examples for x in (e.label if isinstance(e.label, tuple) else [e.label]))
            for label, (least, most) in _bounds(chosen, split).items():
                share = counts[label] / len(examples)
                yield {"id": f"{name}/{label}", "examples": len(examples), "share": share, "least": least, "most": most}


def _bounds(chosen: BenchmarkSet, split: Split) -> dict[Any, tuple[float, float]]:
    """A user's set may have any ratio, so long as it has both answers."""
    if chosen.task == "classification":
        return {} if chosen.own else dict.fromkeys(chosen.labels, (SOME, 1.0))
    if chosen.task not in ("verification", "selection"):
        return {}
    if chosen.own:
        return {True: (SOME, 1 - SOME)}
    if chosen.task == "verification":
        return {True: (0.3, 0.55)}  # from 1:2 to 1:1
    # 1:1 in training, and 1:9 in the query set, whose reranking lists may lack their table.
    return {True: (0.5, 0.5) if split == "train" else (0.5 / CANDIDATES, 1 / CANDIDATES)}
