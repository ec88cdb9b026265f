"""FeTaQA: whole Wikipedia tables, with the cells that an answer rests on blanked."""

from typing import Any

from fewtab.datasets.copies import LocalDataset
from fewtab.problems.fill import FillExample
from fewtab.tables.table import Table


def read(copy: LocalDataset) -> tuple[list[FillExample], list[FillExample]]:
    """Upstream's dev set for training, and its test set as the query set."""
    dev, test = (map(parse, copy.json_lines(f"data/fetaQA-v1_{part}.jsonl")) for part in ("dev", "test"))
    return [example for example in dev if example.missing], [example for example in test if example.missing]


def parse(record: dict[str, Any]) -> FillExample:
    grid = tuple(map(tuple, record["table_array"]))
    # Spans were written out, so a header of two levels repeats itself sideways or downwards.
    top, below = grid[0], grid[1] if len(grid) > 2 else ()
    two_levels = bool(below) and any(map(str.__eq__, top, top[1:])) and any(map(str.__eq__, top, below))
    table = Table(grid, 1 + two_levels, title=record["table_page_title"], section=record["table_section_title"])
    return FillExample.blanking(table, map(tuple, record["highlighted_cell_ids"]), record["answer"])
