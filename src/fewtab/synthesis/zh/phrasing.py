"""Naming a cell as people do: shortened, reordered or in other words."""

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
    """One of the alternatives between bars, which may be empty."""
    return rng.choice(alternatives.split("|"))


def plain(text: str) -> str:
    """Without units in brackets, numbering or padding."""
    return _SPACE_IN_CHINESE.sub("", _ASIDE.sub("", text.strip()) or text)


def by_ending(name: str, entries: Mapping[str, Words]) -> Words:
    """The entry for the longest ending that the name has."""
    return next((entries[name[start:]] for start in range(len(name)) if name[start:] in entries), ())


@lru_cache(maxsize=1 << 14)
def _rewordings(text: str) -> list[str]:
    found = ((word, group) for group in SYNONYMS for word in group if len(word) > 1 and word in text)
    return [text.replace(word, other, 1) for word, group in found for other in group if other != word]


def _garble(text: str, rng: Random) -> str:
    """Most Chinese words are two characters long, so cuts fall on even places."""
    if len(text) < 4 or not _CHINESE.fullmatch(text[-4:]):
        return text[: rng.randint(max(2, len(text) // 2), len(text))] if len(text) > 8 else text
    cut = len(text) - 2 * rng.randint(1, (len(text) - 2) // 2)
    head, tail = text[:cut], text[cut:]
    at = rng.randrange(len(text))
    return rng.choice(
        [
            f"{head}的{tail}",
            f"{head}的{tail}",
            tail + head,
            f"{tail}的{head}",
            head,
            tail,
            head[:-2] + tail,
            text[:at] + text[at + 1 :],
        ]
    )


def _likeness(said: str, text: str) -> float:
    ours, theirs = set(character_grams(said)), set(character_grams(text))
    return len(ours & theirs) / (len(ours | theirs) or 1)


def paraphrase(text: str, rng: Random, negatives: Sequence[str] = (), noise: float = 0.3) -> str:
    """Another way to say `text` that fits none of its `rivals` better."""
    exact = _SPACE_IN_CHINESE.sub("", text.strip())
    said = plain(text) if rng.random() < 0.85 else exact
    if rng.random() < noise and (rewordings := _rewordings(said)):
        said = rng.choice(rewordings)
    if rng.random() < noise:
        said = _garble(said, rng)
    if said == exact:
        return said
    own = _likeness(said, text)
    return exact if any(rival != text and _likeness(said, rival) >= max(own, 0.01) for rival in negatives) else said


def levels(table: Table, column: int) -> list[str]:
    """The column's header cells, top first."""
    return list(dict.fromkeys(row[column] for row in table.grid[: table.header_rows] if row[column].strip()))


def column_name(table: Table, column: int, rng: Random) -> list[str]:
    """Words for each level of the column's header. A level that tells no columns apart may go."""
    path = levels(table, column)
    negatives = [cell for row in table.grid[: table.header_rows] for cell in row]
    if len(path) > 1 and table.grid[table.header_rows - 1].count(path[-1]) == 1 and rng.random() < 0.5:
        path = path[-1:]
    return [paraphrase(level, rng, negatives) for level in path]


def as_question(core: str, rng: Random) -> str:
    opening = rng.choice(OPENINGS) if rng.random() < 0.35 else ""
    return opening + core + pick(rng, "？|？|？|？|?||呢？|吗？" if opening else "？|？|？|？|?||呢？")
