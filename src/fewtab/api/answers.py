"""How `ask` turns FewTPT's best guess into an answer, or declines to give one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from fewtab.api.arithmetic import needs_arithmetic
from fewtab.api.tasks import TaskModel
from fewtab.fewtpt.inference import InferenceModel
from fewtab.problems.example import Example, Record


class Decline(Enum):
    """Why `ask` gives no answer."""

    LANGUAGE = auto()
    ARITHMETIC = auto()
    NOT_IN_TABLE = auto()
    NOT_IN_FOLDER = auto()


_REASONS = {
    Decline.LANGUAGE: "{detail}",
    Decline.ARITHMETIC: "the question needs arithmetic over several cells",
    Decline.NOT_IN_TABLE: "the table does not hold it",
    Decline.NOT_IN_FOLDER: "no table in the folder holds it",
}


@dataclass(frozen=True)
class NoAnswer:
    why: Decline
    detail: str = ""


def answer_questions(qa: TaskModel[InferenceModel], questions: Sequence[Example]) -> list[Record | NoAnswer]:
    answers: list[Record | NoAnswer] = []
    for question, guess in zip(questions, qa.predict(questions), strict=True):
        if fault := qa.check_language(question):
            answers.append(NoAnswer(Decline.LANGUAGE, fault))
        elif question.table.rows and needs_arithmetic(question.table, question.text, guess.label):
            answers.append(NoAnswer(Decline.ARITHMETIC))
        elif guess.score < qa.model.no_answer_threshold:
            answers.append(NoAnswer(Decline.NOT_IN_TABLE))
        else:
            answers.append(qa.task.record(question, guess))
    return answers


def first_answer(answers: Sequence[Record | NoAnswer], shares: Sequence[float]) -> Record | NoAnswer:
    """Chooses among the answers of a folder's tables, best table first. `shares` are the tables' probabilities.

    Only a table that lacks the answer passes the question on. Any other refusal holds for the folder.
    """
    for answer, share in zip(answers, shares, strict=True):
        if not isinstance(answer, NoAnswer):
            return answer | {"confidence": round(answer["confidence"] * share, 6)}
        if answer.why is not Decline.NOT_IN_TABLE:
            return answer
    return NoAnswer(Decline.NOT_IN_FOLDER)


def answer_record(answer: Record | NoAnswer) -> Record:
    """The record that `ask` returns. A refusal is put into words here, and nowhere else."""
    if not isinstance(answer, NoAnswer):
        return answer
    reason = _REASONS[answer.why].format(detail=answer.detail)
    return {"prediction": None, "cell": None, "confidence": 0.0, "reason": reason}
