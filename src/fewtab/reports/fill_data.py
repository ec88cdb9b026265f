"""The sizes of the fill sets: the thesis's tables 3.1 and 3.2, for our data."""

from collections.abc import Sequence
from statistics import fmean, median

from fewtab.datasets.fill.store import FillSet
from fewtab.problems.fill import is_copyable, words_of
from fewtab.reports.markdown import markdown_table


def example_counts(fill_set: FillSet) -> dict[str, int]:
    generated = sum(example.origin == "generated" for example in fill_set.splits["train"])
    return {split: len(examples) for split, examples in fill_set.splits.items()} | {"generated": generated}


def thesis_tables(sets: Sequence[FillSet]) -> str:
    sizes: dict[str, list[str]] = {}
    cells = []
    for fill_set in sets:
        examples = [example for split in fill_set.splits.values() for example in split if example.origin == "people"]
        values = [value for example in examples for value in example.values]
        words = [word for value in values for word in words_of(value, fill_set.language)]
        copyable = fmean(is_copyable(value, example) for example in examples for value in example.values)
        counts = example_counts(fill_set)
        facts = {
            "training examples": f"{counts['train']:,}",
            "of those, generated": f"{counts['generated']:,}",
            "dev examples": f"{counts['dev']:,}",
            "query examples": f"{counts['query']:,}",
            "distinct tables": f"{len({(e.table.title, e.table.section, e.table.header) for e in examples}):,}",
            "target words": f"{len(words):,}",
            "target vocabulary": f"{len(set(words)):,}",
            "values in the text or titles": f"{copyable:.1%}",
        }
        for name, fact in facts.items():
            sizes.setdefault(name, []).append(fact)
        slots = [len(example.table.grid) * example.table.width for example in examples]
        missing = [len(example.missing) for example in examples]
        spreads: dict[str, Sequence[float]] = {
            "cells a table": slots,
            "missing cells": missing,
            "characters a missing cell": list(map(len, values)),
            "missing cells, % of the table": [100 * some / whole for some, whole in zip(missing, slots, strict=True)],
        }
        for name, spread in spreads.items():
            figures = median(spread), fmean(spread), max(spread), min(spread)
            cells.append([fill_set.name, name, *(f"{round(figure, 2):g}" for figure in figures)])
    first = markdown_table(["", *(fill_set.name for fill_set in sets)], ([name, *row] for name, row in sizes.items()))
    second = markdown_table(["set", "", "median", "mean", "most", "least"], cells)
    return f"## The examples (the thesis's table 3.1)\n\n{first}\n\n## Missing cells (table 3.2)\n\n{second}\n"
