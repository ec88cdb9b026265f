"""Collects a model's most confident errors on dev data, as JSON for the grid's report."""

from collections.abc import Sequence
from typing import Any

from fewtab.problems import TASKS
from fewtab.problems.example import Example, Predictor, TaskName
from fewtab.problems.scoring import EvalSet
from fewtab.tables.table import Position, Table

EXAMINED = 1_000  # examples, in whole cases; selection's dev split has twenty a question
KEPT = 10
ROWS_SHOWN = 25


def worst_mistakes(name: TaskName, dev: Sequence[Example], predictor: Predictor) -> list[dict[str, Any]]:
    task, examples = TASKS[name], list[Example]()
    for case in task.cases(dev):
        if len(examples) < EXAMINED:
            examples += [dev[i] for i in case]
    predictions = EvalSet(name, examples).predict(predictor) if examples else []
    mistakes = []
    for i in task.mistakes(examples, predictions)[:KEPT]:
        example, prediction = examples[i], predictions[i]
        if task.has_candidates:
            right = next(other.table for other in examples if other.label and other.text == example.text)
            expected, predicted = "the first table", "the second table"
            tables = [_view(right), _view(example.table)]
        else:
            labels = example.label, prediction.label
            expected, predicted = (task.label_text(example.table, label) for label in labels)
            tables = [_view(example.table, *(task.label_cells(example.table, label) for label in labels))]
        facts = {"text": example.text, "expected": expected, "predicted": predicted}
        mistakes.append(facts | {"confidence": prediction.confidence, "tables": tables})
    return mistakes


def _view(table: Table, expected: Sequence[Position] = (), predicted: Sequence[Position] = ()) -> dict[str, Any]:
    """The table's first 25 rows and the rows with a marked cell. Each cell is a (text, mark) pair."""
    marks = dict.fromkeys(predicted, "predicted") | dict.fromkeys(expected, "expected")
    shown = {*range(ROWS_SHOWN), *sorted({row for row, _ in marks})[:ROWS_SHOWN]}
    rows = [
        [(cell, marks.get((row, column), "")) for column, cell in enumerate(cells)]
        for row, cells in enumerate(table.rows)
        if row in shown
    ]
    caption = " / ".join(filter(None, (table.title, table.section)))
    return {"caption": caption, "header": table.header, "rows": rows, "more": len(table.rows) - len(rows)}
