"""The records that all tasks share: an example, and a model's prediction for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from fewtab.tables.table import Position, Table

type TaskName = Literal["qa", "verification", "selection", "schema", "classification"]
type Origin = Literal["people", "generated"]

# qa: a position within `table.rows`, or a text that any equal cell satisfies.
# verification and selection: a truth value. schema: column names. classification: labels.
type Label = Position | str | bool | tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Example:
    table: Table
    text: str = ""
    label: Label | None = None  # None when it is unknown or hidden, or the table has no answer
    query_id: str = ""  # selection: shared by the candidates of one question
    origin: Origin = "people"


@dataclass(frozen=True, slots=True)
class Prediction:
    label: Label  # qa: always a position
    confidence: float
    score: float = 0.0  # selection: candidates are ranked by it


type Predictor = Callable[[Sequence[Example]], list[Prediction]]
