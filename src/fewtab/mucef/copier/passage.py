"""The words of a round's text, title and section, and what each says of itself."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from fewtab.mucef.copier.reformatting import values_in
from fewtab.mucef.copier.segmentation import SEGMENT_FEATURES, segment_features
from fewtab.mucef.copier.words import WORD_KINDS, kind_of, words
from fewtab.nn.vocabulary import Vocabulary
from fewtab.tables.table import Table

TEXT, TITLE, SECTION = range(3)
_PLAIN_FEATURES = 3 + WORD_KINDS + 3 + 2 * 6 + 3
WORD_FEATURES = {"en": _PLAIN_FEATURES, "zh": _PLAIN_FEATURES + SEGMENT_FEATURES}
_HEADING_TOKENS = 28
_STOP = re.compile(r"[。！？\n]")  # no span runs past one
_GAPS = [
    re.compile(marks)
    for marks in (r"[。！？；;\n]|[.!?]\s", "[,，、]", "[(（)）]", "[\"“”《》`]|''", "[-–—/:：]", r"^$")
]


class Passage:
    """Three regions. The text may come in several pieces, each of which keeps its own offsets."""

    def __init__(
        self, table: Table, text: str, pieces: Sequence[tuple[int, int]], vocabulary: Vocabulary, language: str
    ) -> None:
        self.sources = text, table.title, table.section
        parts = [(TEXT, start, end) for start, end in pieces]
        for region in (TITLE, SECTION):
            offsets = vocabulary.split(self.sources[region][:300])[1][:_HEADING_TOKENS]
            parts.append((region, 0, int(offsets[-1, 1]) if len(offsets) else 0))
        self.ids: list[int] = []
        self.keys: list[str] = []
        self.grams: list[tuple[str, ...]] = []
        self.parts = []  # (string, its first word, its words' offsets, its numbers and dates)
        places, gaps, stretch = [], [], 0
        for region, start, end in parts:
            string = self.sources[region][start:end]
            (ids, offsets), found = vocabulary.split(string), words(string)
            self.parts.append((string, len(self.keys), found.spans, values_in(string)))
            starts, ends = offsets.T.tolist()
            edges = [0, *(edge for span in found.spans for edge in span), len(string)]
            between = [string[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True)]
            for at, (left, right) in enumerate(found.spans):
                stretch += at == 0 or bool(_STOP.search(between[at]))
                first = min(bisect_right(ends, left), max(0, len(ids) - 1))
                last = max(first, bisect_left(starts, right) - 1)
                kind = kind_of(string[left:right])
                places.append(
                    (region, start + left, start + right, len(self.ids) + first, len(self.ids) + last, stretch, kind)
                )
                gaps.append(("\n" if at == 0 else between[at], between[at + 1] + "\n" * (at + 1 == len(found.spans))))
            self.ids += [*ids, vocabulary.sep]
            self.keys += found.keys
            self.grams += found.grams
        self.regions, self.starts, self.ends, self.firsts, self.lasts, self.stretches, self.kinds = (
            np.array(places, dtype=np.int64).reshape(-1, 7).T
        )
        self.segments = np.zeros((len(self.keys), 0))
        self.opens = self.closes = np.ones(len(self.keys), dtype=bool)  # whether it starts, or ends, a whole word
        if language == "zh":
            self.segments = np.concatenate([segment_features(string, spans) for string, _, spans, _ in self.parts])
            self.opens, self.closes = (self.segments[:, :2] > 0).T
        self.joined = "".join(self.keys)
        self.bounds = np.array([0, *accumulate(map(len, self.keys))])  # of each word within `joined`
        marks = [[bool(mark.search(gap)) for gap in pair for mark in _GAPS] for pair in gaps]
        self.marks = np.array(marks, dtype=bool).reshape(-1, 2, len(_GAPS))
        self.sentences = np.cumsum(self.marks[:, 0, 0])
        self.clauses = np.cumsum(self.marks[:, 0, :2].any(1))
        self.holders: dict[str, list[int]] = {}
        for at, grams in enumerate(self.grams):
            for gram in grams:
                self.holders.setdefault(gram, []).append(at)
        self.values = {
            covered: value.kind
            for part, (_, _, _, values) in enumerate(self.parts)
            for value in values
            if (covered := self.covering(part, value.start, value.end))
        }

    def covering(self, part: int, start: int, end: int) -> tuple[int, int] | None:
        """The first and last word in these characters of a part."""
        _, first, spans, _ = self.parts[part]
        inside = [first + at for at, (left, right) in enumerate(spans) if left < end and right > start]
        return (inside[0], inside[-1]) if inside else None

    def hits(self, grams: frozenset[str]) -> np.ndarray:
        """[words]: which have one of the grams."""
        found = np.zeros(len(self.keys), dtype=np.float32)
        found[[at for gram in grams if gram in self.holders for at in self.holders[gram]]] = 1
        return found

    def features(self) -> np.ndarray:
        """[words, WORD_FEATURES]"""
        elsewhere = np.zeros((len(self.keys), 3))
        for holders in self.holders.values():
            regions = self.regions[holders]
            counts = np.bincount(regions, minlength=3)
            elsewhere[holders] = np.maximum(elsewhere[holders], counts > np.eye(3)[regions])
        in_value = np.zeros((len(self.keys), 3))
        for (first, last), kind in self.values.items():
            in_value[first : last + 1, int(kind == "date")] = 1
        in_value[:, 2] = np.arange(len(self.keys)) / max(1, int((self.regions == TEXT).sum())) * (self.regions == TEXT)
        blocks = (
            np.eye(3)[self.regions],
            np.eye(WORD_KINDS)[self.kinds],
            elsewhere,
            self.marks.reshape(-1, 12),
            in_value,
        )
        return np.concatenate([*blocks, self.segments], axis=1, dtype=np.float32)
