"""Table QA: find the cell that answers a question.

A label is a position within `table.rows`, or a text that any equal cell satisfies.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from fewtab.problems.base import Resampler, Task
from fewtab.problems.example import Example, Label, Prediction, Record, cell_names
from fewtab.problems.metrics import percent
from fewtab.tables.table import Position, Table
from fewtab.tables.text import normalize_answer


class QuestionAnswering(Task):
    name = "qa"
    title = "Table QA"
    headline_metric = "accuracy"

    def parse_label(self, value: Any) -> Label:
        match value:
            case str():
                return value
            case [int(row), int(column)] if not isinstance(row, bool) and not isinstance(column, bool):
                return row, column
        raise ValueError(f"expected [row, column] or the answer's text, not {value!r}")

    def label_fault(self, label: Label, table: Table) -> str:
        if answer_cells(table, label):
            return ""
        if isinstance(label, tuple):
            return f"{list(label)} is outside the {len(table.rows)} rows and {table.width} columns, counted from 0"
        return f"no cell below the header equals {label!r}"

    def parse_prediction(self, record: Mapping[str, Any]) -> Prediction:
        """Prefers `cell` to the text in `prediction`, which may stand in several cells."""
        return super().parse_prediction({**record, "prediction": record.get("cell") or record.get("prediction")})

    def record(self, example: Example, prediction: Prediction) -> Record:
        record, table = super().record(example, prediction), example.table
        if isinstance(prediction.label, tuple) and (cells := answer_cells(table, prediction.label)):
            row, column = cells[0]
            text = table.grid[table.header_rows + row][column]
            record |= {"prediction": text, "cell": list(prediction.label), **cell_names(table, cells[0])}
        return record

    def label_cells(self, table: Table, label: Label | None) -> list[Position]:
        return answer_cells(table, label)

    def label_text(self, table: Table, label: Label | None) -> str:
        for row, column in answer_cells(table, label):
            return f"{table.rows[row][column]} [{row}, {column}]"
        return super().label_text(table, label)

    def correct(self, example: Example, prediction: Prediction) -> bool:
        """A predicted text is right only if every cell that it could mean is."""
        meant = answer_cells(example.table, prediction.label)
        return bool(meant) and set(meant) <= set(answer_cells(example.table, example.label))

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        return {"accuracy": percent(map(self.correct, examples, predictions, strict=True))}

    def resampler(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> Resampler:
        _, correct = self.outcomes(examples, predictions)  # once: finding a text in a large table is slow
        return lambda groups: percent(correct[i] for group in groups for i in group)


def answer_cells(table: Table, label: Label | None) -> list[Position]:
    """Every position within `table.rows` that a label accepts: its whole merged region, or each equal cell."""
    match label:
        case str():
            text = normalize_answer(label)
            return [
                (r, c)
                for r, cells in enumerate(table.rows)
                for c, cell in enumerate(cells)
                if normalize_answer(cell) == text
            ]
        case (int(row), int(column)) if 0 <= row < len(table.grid) - table.header_rows and 0 <= column < table.width:
            top, left, bottom, right = table.region(row + table.header_rows, column)
            rows = range(max(top - table.header_rows, 0), bottom - table.header_rows + 1)
            return [(r, c) for r in rows for c in range(left, right + 1)]
    return []
