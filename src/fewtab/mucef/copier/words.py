"""Splits a text into the words that candidate spans are made of, and gives the keys that strings are compared by."""

import re
import unicodedata
from math import log1p
from threading import Lock
from typing import NamedTuple

from cachetools import FIFOCache, cached

from fewtab.tables.language import HAN
from fewtab.tables.text import alphanumeric

WORD_KINDS = 8
YEAR, SHORT_NUMBER, LONG_NUMBER, DECIMAL, CHINESE, CAPITALS, CAPITALISED, OTHER = range(WORD_KINDS)

# A number with its separators, one Chinese character, or a run of other letters.
_WORD = re.compile(rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)?|[{HAN}]|[^\W\d_{HAN}]+")
_HAN = re.compile(f"[{HAN}]")
_SIGN = re.compile(rf"(?:(?:(?<![\w%])|(?<=[{HAN}]))[-−－]\.?|(?<!\w)\.)\Z")  # a minus, or the point of .5
_RANGE = re.compile(rf"\d[{HAN}]{{1,2}}(?<![为是至到约达])[-−－]\Z")  # the dash of 5元-10元 is no sign
_STEM_LETTERS = 5  # so that "director" matches "directed"
_CACHE_BYTES, _WORD_BYTES = 48 << 20, 500


class Words(NamedTuple):
    spans: list[tuple[int, int]]
    keys: list[str]  # each word's lower-cased letters and digits
    value_keys: list[str]  # likewise, but a number keeps its sign and decimal point, and starts with a space
    grams: list[tuple[str, ...]]  # each word's stem or, for a Chinese character, the 2-grams that it is in
    key: str  # `keys`, joined
    gram_set: frozenset[str]


def sign_before(text: str, start: int) -> str:
    """The minus sign or bare decimal point that belongs to the word at `start`, if that is a number."""
    window = max(0, start - 4)
    sign = text[start].isdigit() and not _RANGE.search(text, window, start) and _SIGN.search(text, window, start)
    return sign[0] if sign else ""


def _number_key(text: str, start: int, end: int) -> str:
    number = unicodedata.normalize("NFKC", sign_before(text, start) + text[start:end])
    return " " + number.replace("−", "-").replace(",", "")


# First in, first out: a hit costs a third of an LRU cache's, and an example makes thousands of them.
@cached(FIFOCache(_CACHE_BYTES, lambda entry: _WORD_BYTES * (2 + len(entry[1].spans)) + 8 * entry[0]), str, Lock())
def _split(text: str) -> tuple[int, Words]:
    spans = [word.span() for word in _WORD.finditer(text)]
    keys = [alphanumeric(text[start:end]) for start, end in spans]
    value_keys = [_number_key(text, *span) if key.isdecimal() else key for key, span in zip(keys, spans, strict=True)]
    han = [bool(_HAN.match(key)) for key in keys]
    grams: list[tuple[str, ...]] = []
    for i, key in enumerate(keys):
        pairs = [keys[j] + keys[j + 1] for j in (i - 1, i) if 0 <= j < len(keys) - 1 and han[j] and han[j + 1]]
        grams.append(tuple(pairs) or (key[:_STEM_LETTERS] if key.isalpha() else key,))
    return len(text), Words(spans, keys, value_keys, grams, "".join(keys), frozenset().union(*grams))


def words(text: str) -> Words:
    return _split(text)[1]


def grams_of(text: str) -> frozenset[str]:
    """The grams of the first 200 characters."""
    return _split(text[:200])[1].gram_set


def key_of(text: str) -> str:
    """The text's letters and digits. It serves features that measure likeness: 3.5 and 35 have the same key."""
    return _split(text)[1].key


def value_key(text: str) -> str:
    """Equal for texts that state one value. It ignores case and punctuation, but tells 3.5 from 35 and -5 from 5."""
    return "".join(words(text).value_keys)


def kind_of(word: str) -> int:
    if _HAN.match(word):
        return CHINESE
    if not word[0].isdigit():
        return CAPITALS if word.isupper() else CAPITALISED if word[0].isupper() else OTHER
    if "." in word:
        return DECIMAL
    return YEAR if len(word) == 4 and "1000" < word < "2100" else SHORT_NUMBER if len(word) < 3 else LONG_NUMBER


LOG_LENGTH, DIGIT_SHARE, FIRST_KIND, LAST_KIND = range(4)  # the columns of a shape


def shape_of(text: str) -> tuple[float, float, int, int]:
    """The log of the text's length, its share of digits, and the kinds of its first and last words."""
    spans, key = words(text).spans, key_of(text)
    first, last = (kind_of(text[slice(*spans[i])]) if spans else OTHER for i in (0, -1))
    return log1p(len(key)), sum(map(str.isdigit, key)) / max(1, len(key)), first, last
