"""Two baselines that learn nothing."""

import re
from collections.abc import Sequence

from fewtab.mucef.filler import headers_of
from fewtab.problems.fill import Filled, FillExample

_BESIDE = re.compile(
    r"[\s:：]*(?:是|为|有|在|于|达到?|包括|is\b|was\b|of\b)?[\s:：]*((?:[^，。；！？,;!?\n]|,(?=\d))+)"
)


def copy_sentence(examples: Sequence[FillExample]) -> list[list[Filled]]:
    """The whole text, once: in the first missing cell."""
    return [
        [Filled(example.text, 0.0, "text"), *[Filled("", 0.0, "none")] * (len(example.missing) - 1)]
        for example in examples
    ]


def copy_beside_header(examples: Sequence[FillExample]) -> list[list[Filled]]:
    """The rest of the clause after the header's mention, less a linking word. It looks first after the row's name."""
    return [[_beside(example.text, *headers_of(example, *cell)) for cell in example.missing] for example in examples]


def _beside(text: str, row: str, header: str) -> Filled:
    """The header is mentioned by the longest part of it that the text has, of two characters or more."""
    lowered, header = text.lower(), header.lower()[:30]
    parts = (header[at : at + size] for size in range(len(header), 1, -1) for at in range(len(header) - size, -1, -1))
    for part in (header, *parts) if header else ():
        for start in (max(0, lowered.find(row.lower())), 0):
            if (at := lowered.find(part, start)) >= 0 and (found := _BESIDE.match(text, at + len(part))):
                return Filled(found[1].strip(" ."), 0.0, "text", found.span(1))
    return Filled("", 0.0, "none")
