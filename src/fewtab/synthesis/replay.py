"""What users ask of their own spreadsheets and the labelled sets seldom do, generated for the registered model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from fewtab.problems.example import Example
from fewtab.synthesis.arrangements import excerpt, with_attributes
from fewtab.synthesis.zh.questions import ask_which
from fewtab.synthesis.zh.statements import state_about
from fewtab.tables.table import Table


def _excerpts(tables: Sequence[Table], count: int, rng: Random) -> Iterator[Table]:
    """Of the tables that have a header and several rows, each header about as often as any other."""
    usable = [table for table in tables if table.header_rows == 1 and len(table.rows) > 1 and table.width > 1]
    sharing = Counter(table.header for table in usable)
    for table in rng.choices(usable, [1 / sharing[table.header] for table in usable], k=count) if usable else ():
        yield excerpt(table, rng, rng.randint(2, 6), rng.randint(2, 5))


def statements_about_rows(tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
    """Statements about infoboxes never mix up rows. Without these, the head forgets that doing so makes one false."""
    return [found for table in _excerpts(tables, count, rng) if (found := state_about(table, rng))]


def questions_for_rows(tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
    shown = (with_attributes(table, rng, {}) for table in _excerpts(tables, count, rng))
    return [found for table in shown if (found := ask_which(table, rng))]
