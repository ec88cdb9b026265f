"""The registry of tasks. Each has one module, with its label type, parsing, metrics and output record.

Importing this package loads neither NumPy nor torch, so the command line and the settings list the tasks from it.
"""

from typing import Any

from fewtab.errors import FewtabError
from fewtab.problems.base import Task
from fewtab.problems.classification import Classification
from fewtab.problems.fill import CellFilling
from fewtab.problems.qa import QuestionAnswering
from fewtab.problems.schema import SchemaDetection
from fewtab.problems.selection import Selection
from fewtab.problems.verification import Verification

_ALL: tuple[Task[Any, Any], ...] = (
    Verification(),
    QuestionAnswering(),
    Selection(),
    SchemaDetection(),
    Classification(),
    CellFilling(),
)
TASKS = {task.name: task for task in _ALL}


def task_named(name: str) -> Task[Any, Any]:
    """Looks up a name that a user gave."""
    if name not in TASKS:
        raise FewtabError(f"there is no task {name!r}, only {', '.join(TASKS)}")
    return TASKS[name]


def tasks_of(model: str) -> list[str]:
    """The names of the tasks that "FewTPT" or "MuCeF" performs."""
    return [name for name, task in TASKS.items() if task.model == model]


__all__ = ["TASKS", "Task", "task_named", "tasks_of"]
