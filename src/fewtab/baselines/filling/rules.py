"""Two fillers that learn nothing."""

import re
from collections.abc import Sequence

from fewtab.mucef.filler import UNFILLED, headers_of
from fewtab.problems.fill import Filled, FillExample

_REST_OF_CLAUSE = re.compile(
    r"[\s:：]*(?:是|为|有|在|于|达到?|包括|is\b|was\b|of\b)?[\s:：]*((?:[^，。；！？,;!?\n]|,(?=\d))+)"
)


def copy_sentence(examples: Sequence[FillExample]) -> list[list[Filled]]:
    """Puts the whole text in the first missing cell, and leaves the others empty."""
    return [[Filled(example.text, 0.0, "text"), *[UNFILLED] * (len(example.missing) - 1)] for example in examples]


def copy_beside_header(examples: Sequence[FillExample]) -> list[list[Filled]]:
    """Copies the rest of the clause after a mention of the header. It first looks after the row's name."""
    return [[_beside(example.text, *headers_of(example, *cell)) for cell in example.missing] for example in examples]


def _beside(text: str, row: str, header: str) -> Filled:
    """A mention is the longest part of the header, of two characters or more, that occurs in the text."""
    lowered, header = text.lower(), header.lower()[:30]
    parts = (header[i : i + size] for size in range(len(header), 1, -1) for i in range(len(header) - size, -1, -1))
    for part in (header, *parts) if header else ():
        for start in (max(0, lowered.find(row.lower())), 0):
            if (i := lowered.find(part, start)) >= 0 and (match := _REST_OF_CLAUSE.match(text, i + len(part))):
                return Filled(match[1].strip(" ."), 0.0, "text", match.span(1))
    return UNFILLED
