"""Paraphrases cells and column names as people do: shortened, reordered or with synonyms."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random

from fewtab.synthesis.zh.lexicon import OPENINGS, SYNONYMS, Words
from fewtab.tables.table import Table
from fewtab.tables.text import character_grams

_ASIDE = re.compile(r"[(（\[【][^()（）]*[)）\]】]|^[一二三四五六七八九十\d]{1,2}、|^其中[:：]|[:：]$")
_SPACE_IN_CHINESE = re.compile(r"(?<![!-~])\s+|\s+(?![!-~])")
_CHINESE = re.compile(r"[一-鿿]+")


def pick(rng: Random, alternatives: str) -> str:
    """Chooses one of the `|`-separated alternatives. An alternative may be empty."""
    return rng.choice(alternatives.split("|"))


def plain(text: str) -> str:
    """The text without bracketed units, leading numbering, or spaces between Chinese characters."""
    return _SPACE_IN_CHINESE.sub("", _ASIDE.sub("", text.strip()) or text)


def by_ending(name: str, entries: Mapping[str, Words]) -> Words:
    """The entry for the longest ending that the name has."""
    return next((entries[name[start:]] for start in range(len(name)) if name[start:] in entries), ())


@lru_cache(maxsize=1 << 14)
def rewordings(text: str) -> list[str]:
    found = ((word, group) for group in SYNONYMS for word in group if len(word) > 1 and word in text)
    return [text.replace(word, other, 1) for word, group in found for other in group if other != word]


def _garble(text: str, rng: Random) -> str:
    """Shortens or reorders the text. It cuts dropped even positions, since most Chinese words have two characters."""
    if len(text) < 4 or not _CHINESE.fullmatch(text[-4:]):
        return text[: rng.randint(max(2, len(text) // 2), len(text))] if len(text) > 8 else text
    cut = len(text) - 2 * rng.randint(1, (len(text) - 2) // 2)
    head, tail = text[:cut], text[cut:]
    dropped = rng.randrange(len(text))
    return rng.choice(
        [
            f"{head}的{tail}",
            f"{head}的{tail}",
            tail + head,
            f"{tail}的{head}",
            head,
            tail,
            head[:-2] + tail,
            text[:dropped] + text[dropped + 1 :],
        ]
    )


def _jaccard(one: str, other: str) -> float:
    first, second = set(character_grams(one)), set(character_grams(other))
    return len(first & second) / (len(first | second) or 1)


def paraphrase(text: str, rng: Random, negatives: Sequence[str] = (), noise: float = 0.3) -> str:
    """Rewords `text`, with probability `noise` for each kind of change. The result never fits one of `negatives`
    as well as it fits `text`."""
    exact = _SPACE_IN_CHINESE.sub("", text.strip())
    mention = plain(text) if rng.random() < 0.85 else exact
    if rng.random() < noise and (reworded := rewordings(mention)):
        mention = rng.choice(reworded)
    if rng.random() < noise:
        mention = _garble(mention, rng)
    if mention == exact:
        return mention
    similarity = _jaccard(mention, text)
    return (
        exact
        if any(other != text and _jaccard(mention, other) >= max(similarity, 0.01) for other in negatives)
        else mention
    )


def levels(table: Table, column: int) -> list[str]:
    """The column's header cells, top first."""
    return list(dict.fromkeys(row[column] for row in table.grid[: table.header_rows] if row[column].strip()))


def column_name(table: Table, column: int, rng: Random) -> list[str]:
    """A paraphrase of each level of the column's header, or of the lowest alone if no other column has it."""
    path = levels(table, column)
    negatives = [cell for row in table.grid[: table.header_rows] for cell in row]
    if len(path) > 1 and table.grid[table.header_rows - 1].count(path[-1]) == 1 and rng.random() < 0.5:
        path = path[-1:]
    return [paraphrase(level, rng, negatives) for level in path]


def as_question(core: str, rng: Random) -> str:
    """Adds an ending such as 呢？, and to 35% of questions an opening such as 请问."""
    opening = rng.choice(OPENINGS) if rng.random() < 0.35 else ""
    return opening + core + pick(rng, "？|？|？|？|?||呢？|吗？" if opening else "？|？|？|？|?||呢？")
