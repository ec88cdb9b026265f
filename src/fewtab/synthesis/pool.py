"""Draws pre-training material from a pool of corpus tables: excerpts, and questions with negative tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from fewtab.problems.example import Example
from fewtab.retrieval.bm25 import BM25, table_grams
from fewtab.synthesis.arrangements import excerpt, rearranged, under_contrasts, with_attributes, without_answer
from fewtab.synthesis.zh.questions import ask_about
from fewtab.tables.table import Table
from fewtab.tables.text import character_grams


@dataclass
class TablePool:
    """The tables in memory. They supply hard negatives for questions, and false values for statements."""

    tables: Sequence[Table]

    @cached_property
    def index(self) -> BM25:
        return BM25.over(self.tables)

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """Up to 50 cells for each column name, from the tables' first rows."""
        values = defaultdict(list)
        for table in self.tables:
            for name, cell in zip(table.header, table.rows[0] if table.rows else (), strict=False):
                values[name].append(cell)
        return {name: cells[:50] for name, cells in values.items()}

    def hard_negatives(self, text: str, other_than: Table, count: int) -> list[Table]:
        return [table for index in self.index.best(text, count) if (table := self.tables[index]) is not other_than]

    def excerpt(self, table: Table, rng: Random) -> Excerpt:
        """Up to 12 rows of a table that has a header. 35% of excerpts gain a few columns of common attributes."""
        small = excerpt(table, rng, rng.choice([2, 3, 5, 8, 12]), 14 if len(table.rows) == 1 else rng.choice([3, 5, 8]))
        if rng.random() < 0.35:
            small = with_attributes(small, rng, self.values)
        return Excerpt(small, excerpt(small, rng, 1, small.width), table, self)


@dataclass(frozen=True)
class Excerpt:
    table: Table  # the rows and columns that examples are generated on
    one_row: Table  # one of those rows
    whole: Table  # the corpus table
    pool: TablePool


def may_answer(table: Table, question: Example) -> bool:
    """Whether `table` has every character and pair that the question shares with its own table."""
    return set(character_grams(question.text)).intersection(table_grams(question.table)) <= set(table_grams(table))


def question_pairs(source: Excerpt, rng: Random) -> Iterator[tuple[Example, Example | None]]:
    """Up to five questions. Up to 60% come with a negative: the same text on a table that lacks the answer."""
    shapes = [source.table, under_contrasts(source.table, rng), source.one_row]
    for table in rng.choices(shapes, [6, 1.5, 1.5], k=5 if len(source.whole.rows) > 1 else 2):
        if not (question := ask_about(table, rng)):
            continue
        positive = rearranged(question, rng)
        choice, negative = rng.random(), None
        if choice < 0.25:
            negative = without_answer(question, rng)
        elif choice < 0.6 and (
            others := source.pool.hard_negatives(question.text, source.whole, rng.choice([3, 30, 300]))
        ):
            other = excerpt(rng.choice(others), rng, max(3, len(table.rows)), max(3, table.width))
            negative = Example(other, question.text)
        if negative is None or may_answer(negative.table, question):
            yield positive, None
            continue
        negative = rearranged(negative, rng)
        # If the positive has no title, neither has the negative: the difference would tell them apart.
        titled = negative.table if positive.table.title or positive.table.section else positive.table
        yield positive, replace(negative, table=replace(negative.table, title=titled.title, section=titled.section))
