"""What a dataset's reader returns: labelled sets for the benchmark, and unlabelled material for the corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fewtab.corpus.record import Entity, SourceTable
from fewtab.problems.example import Example, TaskName, tables_of
from fewtab.tables.table import Table

type Split = Literal["train", "dev", "query"]
SPLITS: tuple[Split, ...] = ("train", "dev", "query")

GENERATED_SAMPLE = "generated sample"  # the source of the demo's sets


@dataclass(frozen=True)
class LabelledSet[E = Example]:
    """One task's examples from one source, in three splits."""

    name: str
    task: TaskName
    source: str  # where it comes from, in words
    train: Sequence[E] = ()
    dev: Sequence[E] = ()
    query: Sequence[E] = ()
    labels: tuple[str, ...] = ()  # the classes, if the task has classes
    user_supplied: bool = False
    language: str = "zh"

    @property
    def splits(self) -> dict[Split, Sequence[E]]:
        return {"train": self.train, "dev": self.dev, "query": self.query}

    @property
    def headline(self) -> bool:
        """Whether this is its task's main set, which has the task's name."""
        return self.name == self.task

    @property
    def held_out(self) -> list[Table]:
        """The query and dev tables, which no model may train on."""
        return tables_of([*self.query, *self.dev])

    @property
    def tables(self) -> list[Table]:
        return tables_of([*self.train, *self.dev, *self.query])


@dataclass(frozen=True)
class Dataset:
    sets: Sequence[LabelledSet[Any]] = ()
    tables: Sequence[SourceTable] = ()  # the store leaves out those that any set holds out, and likewise entities
    entities: Sequence[Entity] = ()
    held_out_entities: frozenset[str] = frozenset()


def join_values(values: Iterable[object]) -> str:
    """Joins an attribute's distinct values into one cell."""
    return "、".join(dict.fromkeys(text for value in values if value is not None and (text := str(value).strip())))
