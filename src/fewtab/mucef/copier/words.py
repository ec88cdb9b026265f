"""The words that spans are made of, and what two strings share."""

import re
from functools import lru_cache
from math import log1p
from typing import NamedTuple

from fewtab.tables.language import HAN
from fewtab.tables.text import alphanumeric

# A number with its separators, one Chinese character, or a run of other letters.
_WORD = re.compile(rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?|[{HAN}]|[^\W\d_{HAN}]+")
_HAN = re.compile(f"[{HAN}]")
_STEM = 5  # letters: director meets directed


class Words(NamedTuple):
    spans: list[tuple[int, int]]
    keys: list[str]  # squeezed
    grams: list[tuple[str, ...]]  # for each word: its stem, or the pairs of characters that it is in


@lru_cache(maxsize=1 << 16)
def words(text: str) -> Words:
    found = list(_WORD.finditer(text))
    keys = [alphanumeric(word[0]) for word in found]
    han = [bool(_HAN.match(key)) for key in keys]
    grams: list[tuple[str, ...]] = []
    for at, key in enumerate(keys):
        pairs = [keys[a] + keys[a + 1] for a in (at - 1, at) if 0 <= a < len(keys) - 1 and han[a] and han[a + 1]]
        grams.append(tuple(pairs) or (key[:_STEM] if key.isalpha() else key,))
    return Words([word.span() for word in found], keys, grams)


@lru_cache(maxsize=1 << 16)
def grams_of(text: str) -> frozenset[str]:
    return frozenset(gram for own in words(text[:200]).grams for gram in own)


@lru_cache(maxsize=1 << 16)
def key_of(text: str) -> str:
    return "".join(words(text).keys)


def kind_of(word: str) -> int:
    """0 a year, 1 a short whole number, 2 a longer one, 3 a decimal, 4 Chinese, 5 capitals, 6 capitalised, 7 other."""
    if word[0].isdigit():
        if "." in word:
            return 3
        return 0 if len(word) == 4 and "1000" < word < "2100" else 1 if len(word) < 3 else 2
    return 4 if _HAN.match(word) else 5 if word.isupper() else 6 if word[0].isupper() else 7


WORD_KINDS = 8


def shape_of(text: str) -> tuple[float, float, int, int]:
    """The logarithm of its letters' count, the share of digits, and the kinds of its first and last words."""
    spans, key = words(text).spans, key_of(text)
    first, last = (kind_of(text[slice(*spans[at])]) if spans else WORD_KINDS - 1 for at in (0, -1))
    return log1p(len(key)), sum(map(str.isdigit, key)) / max(1, len(key)), first, last
