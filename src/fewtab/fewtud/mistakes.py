"""A model's worst errors on dev data, in a form that can be stored and shown."""

from collections.abc import Sequence
from typing import Any

from fewtab.problems import TASKS
from fewtab.problems.example import Example, Label, Predictor, TaskName
from fewtab.problems.qa import answer_cells
from fewtab.problems.scoring import EvalSet
from fewtab.tables.table import Table

STUDIED = 1_000  # examples, in whole cases; selection's dev split has twenty a question
KEPT = 10
ROWS_SHOWN = 25


def worst_mistakes(task: TaskName, dev: Sequence[Example], predictor: Predictor) -> list[dict[str, Any]]:
    examples: list[Example] = []
    for case in TASKS[task].cases(dev):
        if len(examples) < STUDIED:
            examples += [dev[at] for at in case]
    predictions = EvalSet(task, examples).predict(predictor) if examples else []
    mistakes = []
    for at in TASKS[task].mistakes(examples, predictions)[:KEPT]:
        example, prediction = examples[at], predictions[at]
        if task == "selection":
            right = next(other.table for other in examples if other.label and other.text == example.text)
            expected, predicted = "the first table", "the second table"
            tables = [_view(right), _view(example.table)]
        else:
            expected, predicted = (_words(task, example.table, label) for label in (example.label, prediction.label))
            tables = [_view(example.table, example.label, prediction.label) if task == "qa" else _view(example.table)]
        facts = {"text": example.text, "expected": expected, "predicted": predicted}
        mistakes.append(facts | {"confidence": prediction.confidence, "tables": tables})
    return mistakes


def _words(task: TaskName, table: Table, label: Label | None) -> str:
    if task == "qa" and (cells := answer_cells(table, label)):
        row, column = cells[0]
        return f"{table.rows[row][column]} [{row}, {column}]"
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _view(table: Table, expected: Label | None = None, predicted: Label | None = None) -> dict[str, Any]:
    """The first rows and those with a marked cell, as (text, mark) pairs."""
    marks = dict.fromkeys(answer_cells(table, predicted), "predicted")
    marks |= dict.fromkeys(answer_cells(table, expected), "expected")
    shown = {*range(ROWS_SHOWN), *sorted({row for row, _ in marks})[:ROWS_SHOWN]}
    rows = [
        [(cell, marks.get((row, column), "")) for column, cell in enumerate(cells)]
        for row, cells in enumerate(table.rows)
        if row in shown
    ]
    caption = " / ".join(filter(None, (table.title, table.section)))
    return {"caption": caption, "header": table.header, "rows": rows, "more": len(table.rows) - len(rows)}
