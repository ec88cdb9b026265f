"""Generates the demo's labelled tables, with examples for the five tasks."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from fewtab.synthesis.sample.entities import Listing, invent_listing
from fewtab.synthesis.sample.subjects import SUBJECTS
from fewtab.tables.table import Position, Table


@dataclass(frozen=True, slots=True)
class LabelledTable:
    id: str
    table: Table
    split: Literal["train", "query"]
    questions: tuple[tuple[str, Position], ...]  # each names an entity of this table alone, so selection can use it
    statements: tuple[tuple[str, bool], ...]  # two false ones for each true one
    mentions: tuple[tuple[str, tuple[str, ...]], ...]  # a question and the columns that it involves
    domains: tuple[str, ...]


def labelled_sample(seed: int, tables: int) -> list[LabelledTable]:
    """Cycles through the subjects. Every fourth table of a subject goes to the query split."""
    rng = Random(f"labels {seed}")
    taken: set[str] = set()
    sample = []
    for number in range(tables):
        turn, index = divmod(number, len(SUBJECTS))
        subject = SUBJECTS[index]
        listing = invent_listing(subject, rng, rng.randint(3, 7), taken)
        sample.append(
            LabelledTable(
                id=f"sample-{number}",
                table=listing.table,
                split="query" if turn % 4 == 3 else "train",
                questions=tuple((_question(listing, *cell, rng), cell) for cell in listing.facts(rng, 4)),
                statements=_statements(listing, rng),
                mentions=tuple(_mention(listing, *cell, rng) for cell in listing.facts(rng, 3)),
                domains=subject.domains,
            )
        )
    return sample


def _question(listing: Listing, row: int, column: int, rng: Random) -> str:
    attribute = listing.attributes[column - 1]
    wording = rng.choice([attribute.question, attribute.question, f"的{attribute.name}是什么"])
    return f"{rng.choice(['', '', '请问'])}{listing.table.rows[row][0]}{wording}？"


def _statements(listing: Listing, rng: Random) -> tuple[tuple[str, bool], ...]:
    """One true statement, and two false ones that take another value from the same column."""
    rows = listing.table.rows
    true, *others = listing.facts(rng, len(rows) * listing.table.width)
    false = [
        listing.claim(row, column, rng.choice(wrong))
        for row, column in others
        if (wrong := [cells[column] for cells in rows if cells[column] != rows[row][column]])
    ]
    return ((listing.claim(*true), True), *((text, False) for text in false[:2]))


def _mention(listing: Listing, row: int, column: int, rng: Random) -> tuple[str, tuple[str, ...]]:
    header, value = listing.table.header, listing.table.rows[row][column]
    kind, name = header[0], header[column]
    other = rng.choice([candidate for candidate in header[1:] if candidate != name])
    text, columns = rng.choice(
        [
            (_question(listing, row, column, rng), {kind, name}),
            (f"哪些{kind}{listing.attributes[column - 1].claim.format(value)}？", {kind, name}),
            (f"{name}为{value}的，{other}是什么？", {name, other}),
            (f"按{name}排序，列出{kind}和{other}。", {kind, name, other}),
        ]
    )
    return text, tuple(candidate for candidate in header if candidate in columns)
