"""What is checked of the fill examples, and the thesis's tables 3.1 and 3.2 for them."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import Any

from fewtab.datasets.fill.store import FillSet
from fewtab.problems.fill import is_copyable, words_of
from fewtab.reports.markdown import markdown_table


def audit_rows(sets: Sequence[FillSet]) -> Iterator[dict[str, Any]]:
    """One row an example."""
    query_pages = {example.page for own in sets for example in own.splits["query"]}
    for own in sets:
        for split, examples in own.splits.items():
            for at, example in enumerate(examples):
                rows, width = example.table.rows, example.table.width
                inside = [(row, column) for row, column in example.missing if row < len(rows) and column < width]
                yield {
                    "id": f"{own.name} {split} {at}",
                    "missing": len(example.missing),
                    "values": len(example.values),
                    "text_characters": len(example.text.strip()),
                    "misplaced": len(example.missing) - sum(not rows[row][column] for row, column in inside),
                    "query_page": example.page if split != "query" and example.page in query_pages else "",
                    "generated_query": split == "query" and example.origin == "generated",
                }


def example_counts(own: FillSet) -> dict[str, int]:
    generated = sum(example.origin == "generated" for example in own.splits["train"])
    return {split: len(examples) for split, examples in own.splits.items()} | {"generated": generated}


def thesis_tables(sets: Sequence[FillSet]) -> str:
    sizes: dict[str, list[str]] = {}
    cells = []
    for own in sets:
        examples = [example for split in own.splits.values() for example in split if example.origin == "people"]
        values = [value for example in examples for value in example.values]
        words = [word for value in values for word in words_of(value, own.language)]
        copyable = fmean(is_copyable(value, example) for example in examples for value in example.values)
        found = example_counts(own)
        facts = {
            "training examples": f"{found['train']:,}",
            "of those, generated": f"{found['generated']:,}",
            "dev examples": f"{found['dev']:,}",
            "query examples": f"{found['query']:,}",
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
            cells.append([own.name, name, *(f"{round(figure, 2):g}" for figure in figures)])
    first = markdown_table(["", *(own.name for own in sets)], ([name, *row] for name, row in sizes.items()))
    second = markdown_table(["set", "", "median", "mean", "most", "least"], cells)
    return f"## The examples (the thesis's table 3.1)\n\n{first}\n\n## Missing cells (table 3.2)\n\n{second}\n"
