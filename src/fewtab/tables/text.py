"""Normalising text, and cutting it into the terms that are matched."""

import re
import unicodedata
import zlib
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


def cache_by_length[T](function: Callable[[str], T]) -> Callable[[str], T]:
    """Caches a function of a text in bounded memory: 65,536 texts of up to 32 characters, and 8,192 of up to 512."""
    short, long = lru_cache(1 << 16)(function), lru_cache(1 << 13)(function)

    @wraps(function)
    def cached(text: str) -> T:
        return short(text) if len(text) <= 32 else long(text) if len(text) <= 512 else function(text)

    return cached


def alphanumeric(text: str) -> str:
    """The lower-cased letters and digits of `text`, with full-width forms made plain."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKC", text).lower())


def normalize_answer(text: str) -> str:
    """Equal cells may differ in spacing and character width, but not in punctuation: 3.5 is not 35."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def character_grams(text: str) -> list[str]:
    """Character 1- and 2-grams of the letters and digits, repeats included."""
    letters = alphanumeric(text)
    return [*letters, *map(str.__add__, letters, letters[1:])]


_QUOTES = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-", "−": "-", "…": "."}
# A Latin word, a number or any other single letter: a number is one term, so 12 does not match 21.
TERM = re.compile(r"[a-z]+|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|[^\W_]")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\]]*\]|^\s*(?:[一二三四五六七八九十\d]{1,2}、|其中:|[加减]:)")
_LIST_MARK = re.compile(r"[、，；;/\n]|,(?!\d)")


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = unicodedata.normalize("NFKC", _QUOTES.get(character, character)).lower()
        self[code] = folded if len(folded) == 1 else character
        return self[code]


_FOLDS = _Folds()


def normalize_chars(text: str) -> str:
    """Lower case, half width and straight quotes. One character for one, so offsets still point into the source."""
    return text.translate(_FOLDS)


def list_items(text: str) -> list[str]:
    """The items of a cell that lists several, as in 甲、乙."""
    return [item for part in _LIST_MARK.split(text) if (item := part.strip())]


class Terms(NamedTuple):
    ids: np.ndarray  # [terms] hashes, alike in every process
    offsets: np.ndarray  # [terms, 2] start and end in the text
    asides: np.ndarray  # [terms] in brackets or numbering, which people leave out when they name a cell


@cache_by_length
def terms(text: str) -> Terms:
    """The terms of a text, which a question and a cell are matched by."""
    import numpy as np  # here, so that `fewtab --help` can import this module without it

    folded = normalize_chars(text)
    found = list(TERM.finditer(folded))
    ids = np.array([zlib.crc32(term[0].replace(",", "").encode()) for term in found], dtype=np.int64)
    offsets = np.array([term.span() for term in found], dtype=np.int32).reshape(-1, 2)
    asides = np.zeros(len(found), dtype=bool)
    for aside in _ASIDE.finditer(folded):
        asides |= (offsets[:, 0] >= aside.start()) & (offsets[:, 0] < aside.end())
    return Terms(ids, offsets, asides)
