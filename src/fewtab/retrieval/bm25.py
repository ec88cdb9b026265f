"""BM25 over tables, on character 1- and 2-grams."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

import numpy as np

from fewtab.problems.example import Example, group_indices
from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric, character_grams

K1, B = 1.5, 0.75


def _texts(table: Table) -> Iterable[str]:
    return dict.fromkeys(chain((table.title, table.section), *table.grid))


def table_grams(table: Table) -> list[str]:
    """The grams of the titles and of each distinct cell; none runs from one cell into the next."""
    return [gram for text in _texts(table) for gram in character_grams(text)]


def _gram_counts(texts: Iterable[str]) -> np.ndarray:
    """[2, grams]: each distinct gram as a number, and its count. A pair is two 21-bit code points."""
    letters = np.frombuffer("\0".join(map(alphanumeric, texts)).encode("utf-32-le"), np.uint32).astype(np.int64)
    pairs = (letters[:-1] << 21 | letters[1:])[(letters[:-1] > 0) & (letters[1:] > 0)]
    return np.stack(np.unique(np.concatenate([letters[letters > 0], pairs]), return_counts=True))


def table_terms(table: Table) -> np.ndarray:
    """[2, grams]: `table_grams` as numbers, and how often each occurs."""
    return _gram_counts(_texts(table))


class BM25:
    def __init__(self, terms: Sequence[np.ndarray]) -> None:
        lengths = np.array([table[1].sum() for table in terms], dtype=float)
        damping = K1 * (1 - B + B * lengths / max(lengths.mean(), 1))
        grams, counts = np.concatenate(terms, axis=1)
        order = np.argsort(grams, kind="stable")
        self._size, self._grams, counts = len(terms), grams[order], counts[order]
        self._tables = np.repeat(np.arange(len(terms)), [table.shape[1] for table in terms])[order]
        self._weights = counts * (K1 + 1) / (counts + damping[self._tables])

    @classmethod
    def over(cls, tables: Iterable[Table]) -> Self:
        return cls(list(map(table_terms, tables)))

    def scores(self, text: str) -> np.ndarray:
        """One score a table."""
        scores, grams = np.zeros(self._size), _gram_counts([text])[0]
        for start, end in zip(self._grams.searchsorted(grams), self._grams.searchsorted(grams, "right"), strict=True):
            idf = np.log1p((self._size - (end - start) + 0.5) / (end - start + 0.5))
            scores[self._tables[start:end]] += idf * self._weights[start:end]
        return scores

    def best(self, text: str, count: int) -> list[int]:
        """The indices of the best tables, best first."""
        return np.argsort(-self.scores(text), kind="stable")[:count].tolist()


def retrieval_scores(examples: Sequence[Example]) -> np.ndarray:
    """BM25 of each text and table, with all the examples' tables as the collection."""
    tables = {id(example.table): example.table for example in examples}  # hashing a large table is slow
    numbers: dict[Table, int] = {}
    by_id = {key: numbers.setdefault(table, len(numbers)) for key, table in tables.items()}
    index, scores = BM25.over(numbers), np.zeros(len(examples))
    for members in group_indices(example.text for example in examples):
        scores[members] = index.scores(examples[members[0]].text)[[by_id[id(examples[i].table)] for i in members]]
    return scores
