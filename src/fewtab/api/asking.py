"""`ask` and `verify`: which of FewTPT's parts reads a text, and how several tables' answers become one."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from fewtab.api.answers import NoAnswer, answer_questions, answer_record, first_answer
from fewtab.api.computing import Computed, Computer, declined, has_records
from fewtab.api.tasks import TaskModel
from fewtab.errors import FewtabError
from fewtab.fewtpt.ranking.ranker import SUBFOLDER, ProgramRanker
from fewtab.problems.example import Example, Record
from fewtab.tables.language import NAMES, language_of
from fewtab.tables.table import Table


class Asker:
    """The program ranker reads tables that have a header. The QA and verification heads read the rest, and
    everything for a model that has no ranker. A head that the user fine-tuned keeps the texts that it can answer."""

    def __init__(self, folder: Path, finetuned: Collection[str], task_model: Callable[[str], TaskModel[Any]]) -> None:
        self.folder, self.finetuned, self.task_model = folder, finetuned, task_model

    @cached_property
    def computer(self) -> Computer | None:
        folder = self.folder / SUBFOLDER
        return Computer(ProgramRanker.load(folder)) if folder.is_dir() else None

    def ask(self, sheets: Sequence[Table], question: str) -> Record:
        """`sheets` are the tables of one file, its main table first."""
        computed = self._compute(sheets, question, statement=False)
        if isinstance(computed, dict):
            return computed
        if computed and not ("qa" in self.finetuned and computed.is_lookup):
            return computed.record()
        table = computed.relation.table if computed else sheets[0]
        if computed and self.task_model("qa").check_language(Example(table, question)):
            return computed.record()
        return self._cell_record(answer_questions(self.task_model("qa"), [self._readable("qa", table, question)])[0])

    def verify(self, sheets: Sequence[Table], statement: str) -> Record:
        computed = self._compute(sheets, statement, statement=True)
        if isinstance(computed, dict):
            return computed
        if computed and not ("verification" in self.finetuned and computed.found.failure):
            return computed.record()
        example = self._readable("verification", computed.relation.table if computed else sheets[0], statement)
        return self.task_model("verification").records([example])[0]

    def ask_folder(self, tables: Sequence[Table], shares: Sequence[float], question: str) -> Record:
        """The first table's answer, of those that have one. Other answers that differ are its `alternatives`."""
        if self.computer is None or not tables:
            examples = [Example(table, question) for table in tables]
            return self._cell_record(first_answer(answer_questions(self.task_model("qa"), examples), shares))
        records = [self.ask([table], question) for table in tables]
        answered = [
            (record, share) for record, share in zip(records, shares, strict=True) if record["prediction"] is not None
        ]
        if not answered:
            return records[0]
        (best, _), total = answered[0], sum(share for _, share in answered)
        agreed = (
            sum(share for record, share in answered if record["prediction"] == best["prediction"]) / total
            if total
            else 1.0
        )
        others = [record for record, _ in answered if record["prediction"] != best["prediction"]]
        return (
            best | {"confidence": round(best["confidence"] * agreed, 6)} | ({"alternatives": others} if others else {})
        )

    def check_language(self, task: str, text: str) -> None:
        """Refuses a text that no part of the model can read."""
        if self.computer is None:
            self._readable(task, Table(()), text)
        elif language_of(text) == "other":
            raise FewtabError(f"the text is {NAMES['other']}, and this FewTPT reads Chinese and English")

    def _compute(self, sheets: Sequence[Table], text: str, *, statement: bool) -> Computed | Record | None:
        if self.computer is None or not has_records(sheets[0]):
            return None
        self.check_language("qa", text)
        return self.computer.read_sheets(list(filter(has_records, sheets)), text, statement=statement)

    def _readable(self, task: str, table: Table, text: str) -> Example:
        if fault := self.task_model(task).check_language(Example(table, text)):
            raise FewtabError(fault)
        return Example(table, text)

    @staticmethod
    def _cell_record(answer: Record | NoAnswer) -> Record:
        """The QA head's answer, with the keys that a computed one has."""
        record = answer_record(answer)
        if record["prediction"] is None:
            return declined(record["reason"])
        cell = {"values": [[record["prediction"]]], "evidence": [record["cell"]], "evidence_count": 1}
        return record | cell | {"unit": None, "program": None, "explanation": None}
