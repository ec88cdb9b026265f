"""Reads each language's list of attributes: the kinds of column that business tables have.

An attribute is a line of fields between bars, and a field lists alternatives between commas:

    key | values | headers | synonyms | questions | degrees | modifiers

`values` names a generator of `cells` with its arguments, after + if the values add up. Or it lists categories, with /
between sets of them and ~ before another way to say one. In a question, {} is the subject and # a counting word. A
degree is "much/little", as in 贵/便宜. A modifier restricts a noun by one value, {}, as in {}负责的.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from fewtab.synthesis.en import attributes as english
from fewtab.synthesis.zh import attributes as chinese

_LISTS = {"zh": chinese, "en": english}
LANGUAGES = tuple(_LISTS)

type Words = tuple[str, ...]

_LUMPS = frozenset(
    ["rate", "wins", "length", "capacity", "usage", "warranty", "member_price", "bonus", "absences", "views", "defects", "chinese", "math", "approver", "tenant", "handler", "height", "deposit", "room"]
)  # fmt: skip
# Words that many attributes' questions share, and that therefore point to none of them.
_COMMON = re.compile(
    r"[{}~#*/:]|多少|什么|时候|怎么样?|哪[个里些儿一]?|没有|[是的了吗谁啥几有在得给多少高低大小不还要能个从一]"
    r"|\b(?:how|what|who|when|where|which|much|many|more|most|less|least|is|was|are|were|does|do|did|has|have|the|a|an"
    r"|of|for|in|at|to|on|by|with|from|i|we|that|there|be|been)\b"
)


@dataclass(frozen=True)
class Attribute:
    key: str
    values: str
    headers: Words
    synonyms: Words = ()
    questions: Words = ()
    degrees: Words = ()
    modifiers: Words = ()

    @property
    def additive(self) -> bool:
        return self.values.startswith("+")

    @property
    def generator(self) -> str:
        return self.values.removeprefix("+").partition(" ")[0]

    @property
    def lumps(self) -> bool:
        """Whether its headers name different things that are asked about alike, as 物理 and 化学."""
        return not self.synonyms or self.key in _LUMPS

    @property
    def wordings(self) -> set[str]:
        """Every way to refer to it."""
        return {*self.headers, *self.synonyms, *self.questions, *self.degrees}


class Subject(NamedTuple):
    """What a table's rows are, and the keys of its attributes."""

    nouns: Words
    counters: Words
    identifiers: Words
    others: Words
    is_form: bool = False


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.split("|")]


def _listed(field: str) -> Words:
    return tuple(filter(None, field.split(",")))


@cache
def attributes(language: str) -> dict[str, Attribute]:
    lines = map(_fields, _LISTS[language].ATTRIBUTES.strip().splitlines())
    return {key: Attribute(key, values, *map(_listed, rest)) for key, values, *rest in lines}


@cache
def subjects(language: str) -> list[Subject]:
    lines = map(_fields, _LISTS[language].SUBJECTS.strip().splitlines())
    return [
        Subject(
            _listed(nouns.lstrip("*")),
            _listed(counters) or ("",),
            tuple(ids.split()),
            tuple(rest.split()),
            "*" in nouns,
        )
        for nouns, counters, ids, rest in lines
    ]


@cache
def pool(language: str, name: str) -> list[str]:
    return _LISTS[language].POOLS[name].split(",")


def related_words() -> dict[str, list[str]]:
    """For each header, in lower case, the words of either language that suggest its attribute."""
    words: dict[str, set[str]] = {}
    everything = [attribute for language in LANGUAGES for attribute in attributes(language).values()]
    for attribute in everything:
        phrases = (*attribute.questions, *attribute.degrees, *attribute.modifiers)
        pieces = {piece.strip() for phrase in phrases for piece in _COMMON.split(phrase.lower())}
        words.setdefault(attribute.key, set()).update(
            pieces, map(str.lower, attribute.headers * (not attribute.lumps) + attribute.synonyms)
        )
    related: dict[str, set[str]] = {}
    for attribute in everything:
        for header in attribute.headers:
            related.setdefault(header.lower(), set()).update(words[attribute.key] - {""})
    for attribute in everything:
        for synonym in {word.lower() for word in attribute.synonyms if len(word) > 1} - related.keys():
            related[synonym] = words[attribute.key] - {""}
    return {header: sorted(found) for header, found in related.items()}
