"""Generates examples that the labelled sets have few of, for the `fit` stage: multi-row statements, "which row"
questions, and questions on tables whose header has been found, as in a user's file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random

from fewtab.problems.example import Example
from fewtab.synthesis.arrangements import excerpt, with_attributes
from fewtab.synthesis.zh.questions import ask_which
from fewtab.synthesis.zh.statements import state_about
from fewtab.tables.headers import infer, upright
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Position, Table

_ROW_PRIOR = 3.0  # log-odds: most files are read with their first row as the header


def _excerpts(tables: Sequence[Table], count: int, rng: Random) -> Iterator[Table]:
    """Excerpts of the tables that have a header and several rows. Every distinct header is equally likely."""
    usable = [table for table in tables if table.header_rows == 1 and len(table.rows) > 1 and table.width > 1]
    sharing = Counter(table.header for table in usable)
    for table in rng.choices(usable, [1 / sharing[table.header] for table in usable], k=count) if usable else ():
        yield excerpt(table, rng, rng.randint(2, 6), rng.randint(2, 5))


def statements_about_rows(tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
    """Up to `count` statements. A head that sees only infoboxes forgets that another row's value is false."""
    return [statement for table in _excerpts(tables, count, rng) if (statement := state_about(table, rng))]


def questions_for_rows(tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
    """Up to `count` questions that ask for a row by one of its values."""
    widened = (with_attributes(table, rng, {}) for table in _excerpts(tables, count, rng))
    return [question for table in widened if (question := ask_which(table, rng))]


def with_inferred_headers(questions: Sequence[Example]) -> list[Example]:
    """The QA examples with each bare grid's header found and on top. One whose answer lands in it is unchanged."""

    @cache
    def read(table: Table) -> tuple[Table, dict[Position, Position]]:
        source_map = SourceMap(range(len(table.grid)), range(table.width))
        headed = upright(infer(replace(table, source_map=source_map), row_prior=_ROW_PRIOR))
        assert headed.source_map
        cells = ((row, column) for row in range(len(headed.rows)) for column in range(headed.width))
        return headed, {headed.source_map.at(row + headed.header_rows, column): (row, column) for row, column in cells}

    def convert(example: Example) -> Example:
        if example.table.header_rows or not isinstance(example.label, tuple):
            return example
        (headed, cells), (row, column) = read(example.table), map(int, example.label)
        return replace(example, table=headed, label=cells[row, column]) if (row, column) in cells else example

    return list(map(convert, questions))
