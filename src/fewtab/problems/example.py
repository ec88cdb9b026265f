"""The records that the tasks share: an example, and a model's prediction for it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fewtab.tables.source_map import column_letters
from fewtab.tables.table import Position, Table

type TaskName = str  # a key of `fewtab.problems.TASKS`
type Origin = Literal["people", "generated"]
type Label = Position | str | bool | tuple[str, ...]  # each task's module says which it takes
type Record = dict[str, Any]  # a JSON object that a verb returns


@dataclass(frozen=True, slots=True)
class Example:
    table: Table
    text: str = ""
    label: Label | None = None  # None when it is unknown or hidden, or the table has no answer
    query_id: str = ""  # selection: shared by the candidates of one question
    origin: Origin = "people"


@dataclass(frozen=True, slots=True)
class Prediction:
    label: Label
    confidence: float
    score: float = 0.0  # selection: ranks the candidates. qa: the log-odds that the table has an answer


type Predictor = Callable[[Sequence[Example]], list[Prediction]]


def tables_of(examples: Iterable[Any]) -> list[Table]:
    """The examples' distinct tables, in order of first use."""
    return list(dict.fromkeys(example.table for example in examples))


def group_indices(keys: Iterable[Hashable]) -> list[list[int]]:
    """The indices of equal keys, one list a key, in order of first use."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return list(groups.values())


def cell_names(table: Table, cell: Position) -> Record:
    """Names a position within `table.rows` by its header and, for a file, by its sheet, row and column."""
    row, column = table.header_rows + cell[0], cell[1]
    names: Record = {"header": table.header[column] if table.header_rows else ""}
    if source := table.source_map:
        number, letter = source.at(row, column)
        names |= {"file": source.file, "sheet": source.sheet or None, "row": number, "column": column_letters(letter)}
    return names
