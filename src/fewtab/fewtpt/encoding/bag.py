"""A table as a hashed bag of words, for the task that has no text to match it with."""

from typing import NamedTuple

import numpy as np

from fewtab.fewtpt.encoding.cells import Cells
from fewtab.retrieval.idf import IDF, grams

_HALF = 1 << 14
WORDS = 2 * _HALF  # the first row's words, then everyone's


class Bag(NamedTuple):
    words: np.ndarray
    weights: np.ndarray


EMPTY = Bag(np.empty(0, np.int64), np.empty(0, np.float32))


def bag(cells: Cells, idf: IDF) -> Bag:
    names = [text for text, top in zip(cells.texts, cells.top, strict=False) if top < max(1, cells.header_rows)]
    words, weights = [], []
    for half, texts in enumerate((names, cells.texts)):
        found = grams(texts)
        # The rarest words are names and numbers that no other table of the class has.
        weight = np.minimum(0.1 + idf.weights[found], 1.3 - idf.weights[found])
        words.append(half * _HALF + found % _HALF)
        weights.append(weight / max(np.linalg.norm(weight), 1e-6))
    return Bag(np.concatenate(words), np.concatenate(weights).astype(np.float32))
