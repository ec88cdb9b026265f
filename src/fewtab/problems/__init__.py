"""The five tasks: what a label is, how a support set is counted, and how predictions are scored."""

from collections.abc import Mapping

from fewtab.problems.base import Task
from fewtab.problems.classification import Classification
from fewtab.problems.example import TaskName
from fewtab.problems.qa import QuestionAnswering
from fewtab.problems.schema import SchemaDetection
from fewtab.problems.selection import Selection
from fewtab.problems.verification import Verification

TASKS: Mapping[TaskName, Task] = {
    task.name: task for task in (Verification(), QuestionAnswering(), Selection(), SchemaDetection(), Classification())
}

__all__ = ["TASKS", "Task"]
