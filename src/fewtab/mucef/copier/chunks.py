"""Splits an example into chunks that fit the encoder: up to 12 slots, and up to 200 tokens of the text about them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched, groupby
from math import log
from typing import NamedTuple

from fewtab.mucef.copier.words import words
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import FillExample

MAX_SLOTS, TEXT_TOKENS = 12, 200
_SENTENCE = re.compile(r".{1,120}?(?:[。！？；\n]|[.!?;](?=\s)|$)|.{1,120}(?:[，,]\s*|\s)|.{1,120}", re.DOTALL)


class Chunk(NamedTuple):
    slots: range  # indices into the example's `missing`
    pieces: list[tuple[int, int]]  # spans of the text, in order


def split_into_chunks(example: FillExample, vocabulary: Vocabulary) -> list[Chunk]:
    """A short text is given whole to several rows at once. Of a long one, each row gets the sentences that name it."""
    text, missing = example.text, example.missing
    rows = groupby(range(len(missing)), lambda i: missing[i][0])
    groups = [range(run[0], run[-1] + 1) for _, row in rows for run in batched(row, MAX_SLOTS, strict=False)]
    if len(text) < 10 * TEXT_TOKENS and len(vocabulary.split(text)[0]) <= TEXT_TOKENS:
        return [Chunk(slots, [(0, len(text))]) for slots in _merged(groups)]
    index = _SentenceIndex(text, vocabulary)
    return [Chunk(slots, index.retrieve(example, slots)) for slots in groups]


def _merged(groups: list[range]) -> Iterator[range]:
    """Joins neighbouring groups of slots while they fit one chunk."""
    while groups:
        count = sum(group.stop - groups[0].start <= MAX_SLOTS for group in groups[:MAX_SLOTS])
        yield range(groups[0].start, groups[count - 1].stop)
        groups = groups[count:]


class _SentenceIndex:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.spans = [sentence.span() for sentence in _SENTENCE.finditer(text)]
        self.token_counts = [len(vocabulary.split(text[start:end])[0]) for start, end in self.spans]
        self.postings: defaultdict[str, set[int]] = defaultdict(set)
        for i, (start, end) in enumerate(self.spans):
            for gram in words(text[start:end]).gram_set:
                self.postings[gram].add(i)

    def _scores(self, cells: list[str]) -> dict[int, float]:
        """Scores each sentence by the IDF-weighted share of each cell's grams that it contains."""
        scores: defaultdict[int, float] = defaultdict(float)
        for cell in cells:
            grams = sorted(words(cell[:100]).gram_set)
            idf = {gram: log(1 + len(self.spans) / (len(self.postings[gram]) or 1)) for gram in grams}
            total, shares = sum(idf.values()), defaultdict[int, float](float)
            for gram, weight in idf.items():
                for i in self.postings[gram]:
                    shares[i] += weight / total
            for i, share in shares.items():
                scores[i] += share**3 * max(idf.values())
        return scores

    def retrieve(self, example: FillExample, slots: range) -> list[tuple[int, int]]:
        """The sentences about the slots' row. If none names it, or it is the only row, those about their columns."""
        table = example.table
        cells = table.grid[table.header_rows + example.missing[slots.start][0]]
        by_row = self._scores([cell for i, cell in enumerate(cells[:30]) for _ in range(2 if i < 2 else 1)])
        by_column = self._scores([table.header[example.missing[i][1]] for i in slots] if table.header_rows else [])
        best = max(by_row.values(), default=0)
        naming = [i for i, score in by_row.items() if score >= 0.6 * best]
        wanted = sorted(naming, key=lambda i: -by_row[i] - 0.3 * by_column.get(i, 0))[:4]
        wanted += [i + 1 for i in wanted if i + 1 < len(self.spans)]  # the next sentence may go on without the name
        if not wanted or len(table.grid) == table.header_rows + 1:
            wanted = [*sorted(by_column, key=by_column.__getitem__, reverse=True), *wanted, *range(len(self.spans))]
        kept, room = [], TEXT_TOKENS
        for i in list(dict.fromkeys(wanted))[:50]:
            if self.token_counts[i] <= room:
                kept.append(i)
                room -= self.token_counts[i]
        return [self.spans[i] for i in sorted(kept)]
