"""Hashed inverse document frequency of terms, and of pairs of terms, over the corpus's tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewtab.tables.table import Table
from fewtab.tables.text import terms

BUCKETS = 1 << 19
MATCHED_CHARACTERS = 300  # matching reads this much of a cell


def _pairs(ids: np.ndarray) -> np.ndarray:
    return ids[:-1] * 1_000_003 + ids[1:]


def buckets(texts: Iterable[str]) -> np.ndarray:
    """The distinct buckets of the texts' terms and pairs of terms."""
    ids = [terms(text[:MATCHED_CHARACTERS]).ids for text in texts]
    return np.unique(np.concatenate([np.empty(0, np.int64), *ids, *map(_pairs, ids)]) % BUCKETS)


@dataclass(frozen=True)
class IDF:
    weights: np.ndarray  # [BUCKETS] from 0 (in every table) to 1 (in none)

    @classmethod
    def among(cls, tables: Iterable[Table]) -> Self:
        counts, total = np.zeros(BUCKETS), 1
        for table in tables:
            counts[buckets({table.title, table.section, *(cell for row in table.grid[:200] for cell in row)})] += 1
            total += 1
        return cls((1 - np.log1p(counts) / np.log1p(total)).astype(np.float32))

    def of_terms(self, ids: np.ndarray) -> np.ndarray:
        return self.weights[ids % BUCKETS]

    def of_pairs(self, ids: np.ndarray) -> np.ndarray:
        return self.weights[_pairs(ids) % BUCKETS]
