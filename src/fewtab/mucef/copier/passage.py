"""The words of a chunk's text, title and section, with the features that depend on no slot."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from fewtab.mucef.copier.reformatting import values_in
from fewtab.mucef.copier.words import WORD_KINDS, kind_of, words
from fewtab.nn.vocabulary import Vocabulary
from fewtab.tables.table import Table
from fewtab.tables.values import Value

REGIONS = TEXT, TITLE, SECTION = range(3)
_TITLE_TOKENS = 28
_SPAN_BARRIER = re.compile(r"[。！？\n]")  # no candidate span crosses one
# What may stand between two words: a sentence's end, a comma, a bracket, a quote, a dash or colon, or nothing.
_GAP_KINDS = [
    re.compile(marks)
    for marks in (r"[。！？；;\n]|[.!?]\s", "[,，、]", "[(（)）]", "[\"“”《》`]|''", "[-–—/:：]", r"^$")
]
# The prefixes of jieba's part-of-speech tags: names of people, places and bodies, other nouns, verbs, and so on.
_TAGS = ("nr", "ns", "nt", "nz", "n", "v", "m", "q", "t", "a", "d", "p", "u", "c", "r", "eng")
WORD_FEATURES = {"en": 29, "zh": 29 + 3 + 3 * len(_TAGS)}


def feature_matrix(columns: Mapping[str, Any]) -> np.ndarray:
    """Joins named features, each [items] or [items, width]. Saved weights rely on their order: add new ones last."""
    return np.column_stack(list(columns.values())).astype(np.float32, copy=False)


class Part(NamedTuple):
    """A piece of the text, or the title, or the section."""

    text: str
    first_word: int  # its index in the passage
    spans: list[tuple[int, int]]  # of its words, within `text`
    values: list[Value]  # its numbers and dates


class Passage:
    """Holds one array entry for each word. `starts` and `ends` are offsets into the word's region in `sources`."""

    def __init__(
        self, table: Table, text: str, pieces: Sequence[tuple[int, int]], vocabulary: Vocabulary, language: str
    ) -> None:
        self.sources = text, table.title, table.section
        ranges = [(TEXT, start, end) for start, end in pieces]
        for region in (TITLE, SECTION):
            offsets = vocabulary.split(self.sources[region][:300])[1][:_TITLE_TOKENS]
            ranges.append((region, 0, int(offsets[-1, 1]) if len(offsets) else 0))
        self.ids: list[int] = []  # BERT's tokens
        self.keys: list[str] = []
        self.value_keys: list[str] = []
        self.grams: list[tuple[str, ...]] = []
        self.parts: list[Part] = []
        rows, gaps, run = [], [], 0  # a run is the words between two span barriers
        for region, start, end in ranges:
            string = self.sources[region][start:end]
            (ids, offsets), split = vocabulary.split(string), words(string)
            self.parts.append(Part(string, len(self.keys), split.spans, values_in(string)))
            token_starts, token_ends = offsets.T.tolist()
            edges = [0, *(edge for span in split.spans for edge in span), len(string)]
            between = [string[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True)]
            for i, (left, right) in enumerate(split.spans):
                run += i == 0 or bool(_SPAN_BARRIER.search(between[i]))
                first = min(bisect_right(token_ends, left), max(0, len(ids) - 1))
                last = max(first, bisect_left(token_starts, right) - 1)
                tokens = len(self.ids) + first, len(self.ids) + last
                rows.append((region, start + left, start + right, *tokens, run, kind_of(string[left:right])))
                gaps.append(("\n" if i == 0 else between[i], between[i + 1] + "\n" * (i + 1 == len(split.spans))))
            self.ids += [*ids, vocabulary.sep]
            self.keys += split.keys
            self.value_keys += split.value_keys
            self.grams += split.grams
        self.regions, self.starts, self.ends, self.first_tokens, self.last_tokens, self.runs, self.kinds = (
            np.array(rows, dtype=np.int64).reshape(-1, 7).T
        )
        self.segmentation = np.zeros((len(self), 0))
        self.starts_word = self.ends_word = np.ones(len(self), dtype=bool)  # false inside one of jieba's words
        if language == "zh":
            self.segmentation = np.concatenate([_segmentation_features(part) for part in self.parts])
            self.starts_word, self.ends_word = (self.segmentation[:, :2] > 0).T
        self.key_offsets = np.array([0, *accumulate(map(len, self.keys))])  # of each word, within the joined keys
        marks = [[bool(kind.search(gap)) for gap in pair for kind in _GAP_KINDS] for pair in gaps]
        self.gap_before, self.gap_after = np.hsplit(np.array(marks, dtype=bool).reshape(-1, 2 * len(_GAP_KINDS)), 2)
        self.sentences, self.clauses = np.cumsum(self.gap_before[:, 0]), np.cumsum(self.gap_before[:, :2].any(1))
        self.words_with_gram: dict[str, list[int]] = {}
        for i, grams in enumerate(self.grams):
            for gram in grams:
                self.words_with_gram.setdefault(gram, []).append(i)
        self.value_kinds = {  # "number" or "date", by first and last word
            covered: value.kind
            for part in self.parts
            for value in part.values
            if (covered := words_covering(part, value.start, value.end))
        }

    def __len__(self) -> int:
        return len(self.keys)

    def matches(self, grams: frozenset[str]) -> np.ndarray:
        """[words]: 1 for each word that has one of the grams."""
        found = np.zeros(len(self), dtype=np.float32)
        found[[i for gram in grams if gram in self.words_with_gram for i in self.words_with_gram[gram]]] = 1
        return found

    def features(self) -> np.ndarray:
        """[words, WORD_FEATURES]"""
        one_hot, repeated = np.eye(len(REGIONS)), np.zeros((len(self), len(REGIONS)))
        for indices in self.words_with_gram.values():
            regions = self.regions[indices]
            repeated[indices] = np.maximum(repeated[indices], one_hot[regions].sum(0) > one_hot[regions])
        in_value, in_text = np.zeros((len(self), 2)), self.regions == TEXT
        for (first, last), kind in self.value_kinds.items():
            in_value[first : last + 1, int(kind == "date")] = 1
        columns = {
            "region": one_hot[self.regions],
            "kind": np.eye(WORD_KINDS)[self.kinds],
            "repeated_in_region": repeated,
            "gap_before": self.gap_before,
            "gap_after": self.gap_after,
            "in_number_or_date": in_value,
            "position_in_text": np.arange(len(self)) / max(1, int(in_text.sum())) * in_text,
            "segmentation": self.segmentation,
        }
        return feature_matrix(columns)


def words_covering(part: Part, start: int, end: int) -> tuple[int, int] | None:
    """The passage's first and last word within these characters of a part."""
    inside = [part.first_word + i for i, (left, right) in enumerate(part.spans) if left < end and right > start]
    return (inside[0], inside[-1]) if inside else None


def _segmentation_features(part: Part) -> np.ndarray:
    """Chinese word boundaries and parts of speech from jieba. A one-layer BERT knows little of either."""
    import rjieba  # only the Chinese checkpoint needs it

    text = part.text.encode(errors="replace").decode()  # half an emoji becomes one "?", so the offsets hold
    tagged = rjieba.tag(text) if part.spans else []
    lengths = np.array([len(word) for word, _ in tagged], dtype=np.int64)
    tags = np.zeros((len(tagged) + 1, len(_TAGS)))  # the last row stands for what lies beyond either end
    for i, (_, tag) in enumerate(tagged):
        tags[i, [column for column, prefix in enumerate(_TAGS) if tag.startswith(prefix)][:1]] = 1
    (starts, ends), edges = np.array(part.spans, dtype=np.int64).reshape(-1, 2).T, np.cumsum(lengths)
    first, last = np.searchsorted(edges, starts, side="right"), np.searchsorted(edges, ends)
    starts_word, ends_word = (edges - lengths)[first] == starts, edges[last] == ends
    columns = {
        "starts_word": starts_word,
        "ends_word": ends_word,
        "log_word_length": np.log(lengths[first]),
        "tag": tags[first],
        "previous_tag": tags[first - 1] * starts_word[:, None],
        "next_tag": tags[last + 1] * ends_word[:, None],
    }
    return feature_matrix(columns)
