"""Cutting an example into rounds that fit the encoder: some of its missing cells, and the sentences about them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from math import log
from typing import NamedTuple

from fewtab.mucef.copier.words import words
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import FillExample

MOST_SLOTS = 12
TEXT_TOKENS = 200
_SENTENCE = re.compile(r".{1,120}?(?:[。！？；\n]|[.!?;](?=\s)|$)|.{1,120}(?:[，,]\s*|\s)|.{1,120}", re.DOTALL)


class Chunk(NamedTuple):
    slots: range  # within `missing`
    pieces: list[tuple[int, int]]  # of the text, in order


def rounds(example: FillExample, vocabulary: Vocabulary) -> list[Chunk]:
    """A short text goes whole to several rows at once. Of a long one, each row gets the sentences that name it."""
    rows = [list(own) for _, own in groupby(range(len(example.missing)), lambda at: example.missing[at][0])]
    parts = [range(own[at], own[at:][:MOST_SLOTS][-1] + 1) for own in rows for at in range(0, len(own), MOST_SLOTS)]
    text = example.text
    if len(text) < 10 * TEXT_TOKENS and len(vocabulary.split(text)[0]) <= TEXT_TOKENS:
        return [Chunk(slots, [(0, len(text))]) for slots in _joined(parts)]
    index = _Sentences(text, vocabulary)
    return [Chunk(slots, index.about(example, slots)) for slots in parts]


def _joined(parts: list[range]) -> Iterator[range]:
    while parts:
        count = sum(part.stop - parts[0].start <= MOST_SLOTS for part in parts[:MOST_SLOTS])
        yield range(parts[0].start, parts[count - 1].stop)
        parts = parts[count:]


class _Sentences:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.spans = [found.span() for found in _SENTENCE.finditer(text)]
        self.tokens = [len(vocabulary.split(text[start:end])[0]) for start, end in self.spans]
        self.holders: defaultdict[str, set[int]] = defaultdict(set)
        for at, (start, end) in enumerate(self.spans):
            for gram in _grams(text[start:end]):
                self.holders[gram].add(at)

    def _scores(self, texts: list[str]) -> dict[int, float]:
        """What counts is how much of a cell a sentence has, and how few sentences have it."""
        scores: defaultdict[int, float] = defaultdict(float)
        for text in texts:
            shares: defaultdict[int, float] = defaultdict(float)
            weights = {gram: log(1 + len(self.spans) / (len(self.holders[gram]) or 1)) for gram in _grams(text[:100])}
            total = sum(weights.values())
            for gram, weight in weights.items():
                for at in self.holders[gram]:
                    shares[at] += weight / total
            for at, share in shares.items():
                scores[at] += share**3 * max(weights.values())
        return scores

    def about(self, example: FillExample, slots: range) -> list[tuple[int, int]]:
        table = example.table
        cells = table.grid[table.header_rows + example.missing[slots.start][0]]
        of_row = self._scores([cell for at, cell in enumerate(cells[:30]) for _ in range(1 + (at < 2))])
        of_columns = self._scores([table.header[example.missing[at][1]] for at in slots] if table.header_rows else [])
        best = max(of_row.values(), default=0)
        named = [at for at, score in of_row.items() if score >= 0.6 * best]
        wanted = sorted(named, key=lambda at: -of_row[at] - 0.3 * of_columns.get(at, 0))[:4]
        wanted += [at + 1 for at in wanted if at + 1 < len(self.spans)]  # which may go on about it without its name
        if not wanted or len(table.grid) == table.header_rows + 1:
            wanted = [*sorted(of_columns, key=of_columns.__getitem__, reverse=True), *wanted, *range(len(self.spans))]
        kept, room = [], TEXT_TOKENS
        for at in list(dict.fromkeys(wanted))[:50]:
            if self.tokens[at] <= room:
                kept.append(at)
                room -= self.tokens[at]
        return [self.spans[at] for at in sorted(kept)]


def _grams(text: str) -> list[str]:
    return sorted({gram for own in words(text).grams for gram in own})
