"""Aligns a table with text (section 2.1 of the paper): picks its snippets, and scores its rows and columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import rjieba

from fewtab.corpus.fingerprints import alphanumeric_all
from fewtab.tables.table import Table

MAX_CANDIDATES = 200  # sentences scored for one table
# A full stop ends a sentence only between a word and a capital, so 3.5 and J. K. are not split.
_SENTENCE_END = re.compile(r"(?<=[。！？])(?![。！？”」）])|(?<=[。！？][”」])|\n|(?<=[a-z)]{2}[.!?]) (?=[A-Z])")
_PIECE = re.compile(r".{1,200}$|.{40,199}[，；,; ]|.{1,200}")  # a longer sentence is cut, at a pause if it has one
_PUNCTUATION = re.compile(r"[^\w.]+")


def sentences(texts: Iterable[str]) -> list[str]:
    """The distinct sentences of `texts`, in order."""
    whole = map(str.strip, _SENTENCE_END.split("\n".join(texts)))
    pieces = (piece.strip() for sentence in whole for piece in _PIECE.findall(sentence))
    return list(dict.fromkeys(piece for piece in pieces if len(piece) > 1))


def words(text: str) -> frozenset[str]:
    plain = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).lower())
    return frozenset(rjieba.cut(plain)) - {" ", "."}


_snippet_words = lru_cache(maxsize=4096)(words)  # a page's tables share its title and summary


def best_snippets(table: Table, candidates: Sequence[str], count: int) -> tuple[str, ...]:
    """The `count` candidates of highest Jaccard similarity to the table's words, if they share any."""
    if not candidates:
        return ()
    table_words = words(" ".join(dict.fromkeys(chain.from_iterable(table.grid))))
    similarity = {}
    for snippet in candidates[:MAX_CANDIDATES]:
        snippet_words = _snippet_words(snippet)
        if shared := len(snippet_words & table_words):
            similarity[snippet] = shared / (len(snippet_words) + len(table_words) - shared)
    return tuple(sorted(similarity, key=similarity.__getitem__, reverse=True)[:count])


def relevance(table: Table, snippets: Sequence[str]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """For each body row, and each column with its header: the share of its n-grams that occur in the snippets.

    The n-grams are each cell's pairs of adjacent characters, or its only character.
    """
    text = _code_points(snippets)
    if not text.any():
        return (0.0,) * len(table.rows), (0.0,) * table.width
    letters = text[text > 0]
    mentioned = np.sort(np.concatenate([text[:-1] << 21 | text[1:], letters << 21]))

    cells = _code_points(list(chain.from_iterable(table.grid)))
    before, first, second = cells[:-2], cells[1:-1], cells[2:]
    starts = np.flatnonzero((first > 0) & ((second > 0) | (before == 0)))
    grams = first[starts] << 21 | second[starts]
    found = mentioned.take(mentioned.searchsorted(grams), mode="clip") == grams
    row, column = np.divmod((first == 0).cumsum()[starts], table.width)
    return _shares(row, found, len(table.grid))[table.header_rows :], _shares(column, found, table.width)


def _code_points(texts: Sequence[str]) -> np.ndarray:
    """The code points of the `alphanumeric` texts, with a 0 before, between and after them."""
    joined = "\0".join(["", *alphanumeric_all(texts), ""])
    return np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32).astype(np.int64)


def _shares(line: np.ndarray, found: np.ndarray, lines: int) -> tuple[float, ...]:
    return tuple((np.bincount(line, found, lines) / np.maximum(np.bincount(line, minlength=lines), 1)).tolist())
