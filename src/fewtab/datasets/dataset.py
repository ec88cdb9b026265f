"""What a dataset's reader returns: labelled sets for the benchmark, and label-free material for the corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from fewtab.corpus.record import Entity, SourceTable
from fewtab.problems.example import Example, TaskName, tables_of
from fewtab.tables.table import Table

type Split = Literal["train", "dev", "query"]
SPLITS: tuple[Split, ...] = ("train", "dev", "query")

GENERATED_SAMPLE = "generated sample"  # the source of the demo's sets


@dataclass(frozen=True)
class LabelledSet:
    name: str  # a headline set has its task's name
    task: TaskName
    source: str  # where it comes from, in words
    train: Sequence[Example] = ()
    dev: Sequence[Example] = ()
    query: Sequence[Example] = ()
    labels: tuple[str, ...] = ()  # the classes of a classification set
    own: bool = False  # the user brought it

    def split(self, split: Split) -> Sequence[Example]:
        return {"train": self.train, "dev": self.dev, "query": self.query}[split]

    @property
    def held_out(self) -> list[Table]:
        return tables_of([*self.query, *self.dev])


@dataclass(frozen=True)
class Dataset:
    sets: Sequence[LabelledSet] = ()
    tables: Sequence[SourceTable] = ()  # the store leaves out those that any set holds out, and likewise entities
    entities: Sequence[Entity] = ()
    held_out_entities: frozenset[str] = frozenset()


def join_values(values: Iterable[object]) -> str:
    """The cell of an attribute with several values."""
    return "、".join(dict.fromkeys(text for value in values if value is not None and (text := str(value).strip())))
