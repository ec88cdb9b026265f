"""Drafts candidates for review, on the tables that the corpus set aside from pre-training.

A candidate is an `Example` whose `query_id` is its id on the review sheet.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

from fewtab.authoring.reading_data import Prompt
from fewtab.authoring.settings import DraftSettings
from fewtab.corpus.record import Record
from fewtab.corpus.store import read_set_aside
from fewtab.errors import FewtabError
from fewtab.fewtud.domain_set import SCANNED
from fewtab.hashing import json_hash
from fewtab.problems.base import name_set
from fewtab.problems.example import Example, Label, TaskName
from fewtab.problems.qa import answer_cells
from fewtab.synthesis.zh.mentions import mention_columns
from fewtab.synthesis.zh.phrasing import plain
from fewtab.synthesis.zh.questions import ask_about, identify
from fewtab.synthesis.zh.statements import state_about
from fewtab.tables.table import Position, Table
from fewtab.tables.text import alphanumeric
from fewtab.tables.values import cell_type

type Candidates = dict[TaskName, list[Example]]
type WriteQuestions = Callable[[Sequence[Prompt]], list[str]]

_TRIES = 20  # for each candidate that is wanted


def draft_candidates(corpus: Path, settings: DraftSettings, write: WriteQuestions | None = None) -> Candidates:
    """Templates choose the cells to ask for, and word the questions unless `write` does."""
    records = list(islice(read_set_aside(corpus), SCANNED))
    Random(settings.seed).shuffle(records)
    records.sort(key=lambda record: not record.is_local)  # the user's own pages before public datasets
    drafts = ((record, _draft(record, settings)) for record in records)
    chosen = list(islice(((record, draft) for record, draft in drafts if any(draft.values())), settings.tables))
    if not chosen:
        raise FewtabError(
            f"{corpus}: its {len(records)} set-aside tables give no candidate; "
            "raise corpus.set_aside or add pages, and build the corpus again"
        )
    candidates: Candidates = {}
    for task in chosen[0][1]:
        drafted = [(record, example) for record, draft in chosen for example in draft[task]]
        examples = [example for _, example in drafted]
        if write and examples and answer_cell(examples[0]):
            examples = _reworded(examples, write([_prompt(*pair) for pair in drafted]))
        if examples:
            candidates[task] = [_with_id(task, example) for example in examples]
    return candidates


def _draft(record: Record, settings: DraftSettings) -> Candidates:
    rng = Random(f"{record.id} {settings.seed}")

    def attempts(generate: Callable[[Table, Random], Example | None], wanted: int) -> list[Example]:
        """Generates labelled examples with distinct texts. Those with intact names come first."""
        examples = (generate(record.table, rng) for _ in range(wanted * _TRIES))
        by_text = {alphanumeric(e.text): e for e in examples if e and e.label is not None}
        return sorted(by_text.values(), key=_intact, reverse=True)

    by_cell: dict[Label | None, Example] = {}
    for question in attempts(ask_about, settings.questions):
        if _worth_asking(question):
            by_cell.setdefault(question.label, question)
    drafted = attempts(state_about, settings.statements)
    true = (settings.statements + rng.randrange(3)) // 3  # a third on average: the paper's 1:2
    statements = [e for e in drafted if e.label][:true]
    statements += [e for e in drafted if not e.label][: settings.statements - true]
    return {
        "qa": list(by_cell.values())[: settings.questions],
        "verification": rng.sample(statements, len(statements)),
        "schema": attempts(mention_columns, settings.mentions)[: settings.mentions],
    }


def _worth_asking(question: Example) -> bool:
    """False if the question is blank, asks for an empty cell, or gives its answer away."""
    text, answer = alphanumeric(question.text), answer_text(question)
    return (
        bool(text)
        and cell_type(answer) != "empty"
        and not (len(alphanumeric(answer)) > 2 and alphanumeric(answer) in text)
    )


def _intact(example: Example) -> tuple[bool, bool]:
    """Whether the text has its column names whole, and whether it names its subject whole.

    The templates garble names on purpose, which helps pre-training and only makes work for a reviewer.
    """
    table, text = example.table, alphanumeric(example.text)

    def whole(name: str) -> bool:
        return len(letters := alphanumeric(plain(name))) > 1 and letters in text

    match example.label:
        case (int(row), int(column)):
            return whole(table.header[column]), any(map(whole, (table.title, *table.rows[row])))
        case tuple():
            return all(map(whole, name_set(example.label))), True
    return any(map(whole, table.header)), any(map(whole, (table.title, *(cells[0] for cells in table.rows))))


def answer_cell(candidate: Example) -> Position | None:
    """The cell that a candidate asks for, within its table's rows. None if its label is not a cell."""
    return next(iter(answer_cells(candidate.table, candidate.label)), None)


def answer_text(question: Example) -> str:
    row, column = answer_cells(question.table, question.label)[0]
    return question.table.rows[row][column]


def _prompt(record: Record, question: Example) -> Prompt:
    """The passage is the title, the answer with the cells that identify its row, and the page's sentences about it."""
    table, answer = record.table, answer_text(question)
    row, column = answer_cells(table, question.label)[0]
    keys = identify(table, row, column, Random(record.id)) or []
    facts = ", ".join(f"{table.header[x]}: {table.rows[row][x]}" for x in [*keys, column])
    about = [text for text in (*record.row_texts[row : row + 1], *record.snippets) if answer in text]
    return Prompt(answer, " ".join(filter(None, [table.title, facts + ".", *about])))


def _reworded(questions: Sequence[Example], texts: Sequence[str]) -> list[Example]:
    """Gives the questions their new texts. A text that recurs on one table is kept once: it cannot have two answers."""
    reworded = (replace(question, text=text) for question, text in zip(questions, texts, strict=True))
    kept = {(question.table, alphanumeric(question.text)): question for question in reworded if _worth_asking(question)}
    if not kept:
        raise FewtabError(f"the question writer wrote no usable question for {len(texts)} cells; train it longer")
    return list(kept.values())


def _with_id(task: TaskName, example: Example) -> Example:
    """The id is a hash of the content, so a verdict never lands on a candidate of another draft."""
    digest = json_hash([example.table.grid, example.table.title, example.text, example.label])
    return replace(example, query_id=f"{task[0]}-{digest[:12]}")
