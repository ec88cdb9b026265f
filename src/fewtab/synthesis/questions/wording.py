"""Fills in templates, and keeps track of which words stand for which part of the program.

A template lists alternatives between bars, and so does a bracket within it: 请问(一下|). {name} is filled in by the
caller. One in twelve of the questions' templates, and of the synonyms, is kept for dev, which so measures new wording.
"""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import Any

from fewtab.programs.sketch import Use
from fewtab.synthesis.en.templates import TEMPLATES as ENGLISH
from fewtab.synthesis.questions.topics import Field, Topic
from fewtab.synthesis.zh.templates import TEMPLATES as CHINESE

type Filler = str | Callable[[], str]

_TEMPLATES = {"zh": CHINESE, "en": ENGLISH}
_BRACKET = re.compile(r"\(([^()]*)\)")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# A marked span is _OPEN, a character that numbers its mention, the words, and _CLOSE. All are private-use characters.
_OPEN, _CLOSE, _FIRST_NUMBER = "\ue000", "\ue001", 0xE100
_MARKS = re.compile("\ue000[\ue100-\uefff]|\ue001")
_DEV_SHARE = 12
_IRREGULAR_PLURALS = {"person": "people", "staff": "staff"}


class Unsuited(Exception):
    """The table lacks what this kind of question needs."""


@dataclass(frozen=True)
class Mention:
    """Words that the program binds to a link. With no `use`, they name something that the table lacks."""

    use: Use | None
    code: int | None = None  # of the value, in a text column


@cache
def _alternatives(language: str, name: str) -> list[str]:
    return [part.strip() for part in re.split(r"\|(?![^()]*\))", _flat(_TEMPLATES[language][name]))]


def _flat(template: str) -> str:
    return " ".join(template.split())


def plural(noun: str) -> str:
    if noun.lower() in _IRREGULAR_PLURALS or noun.endswith("s"):
        return _IRREGULAR_PLURALS.get(noun.lower(), noun)
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|x)$", r"\1e", noun)) + "s"


@dataclass
class Draft:
    """One text in the making. `slots` gathers the choices of its sketch that only the wording decides."""

    topic: Topic
    rng: Random
    dev: bool
    near_miss: str = ""  # "value", "column" or "year": what is to be absent from the table, if a chance comes
    mentions: list[Mention] = field(default_factory=list)
    slots: dict[str, Any] = field(default_factory=dict)
    taken: list[Field] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.record = int(self.rng.choice(self.topic.relation.data.nonzero()[0]))
        self.noun, self.counter = self.rng.choice(self.topic.nouns), self.rng.choice(self.topic.counters)
        self.english = self.topic.language == "en"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def choose(self, wordings: Sequence[str]) -> str:
        """One wording. Those kept for dev are never chosen for training, and half of the time for dev."""
        kept = [w for w in wordings if len(wordings) > 2 and len(w) > 3 and zlib.crc32(w.encode()) % _DEV_SHARE == 0]
        if self.dev:
            return self.rng.choice(kept if kept and self.chance(0.5) else wordings)
        return self.rng.choice([wording for wording in wordings if wording not in kept] or wordings)

    def say(self, name: str, **fillers: Filler) -> str:
        """A template, filled in. A function is called once, and only if its placeholder occurs."""
        options = _alternatives(self.topic.language, name)
        template = (
            self.choose(options) if any("{F" in one or "{S}" in one for one in options) else self.rng.choice(options)
        )
        template = _BRACKET.sub(lambda match: self.rng.choice(match[1].split("|")), template)
        known: dict[str, Filler] = {"noun": self.noun, "nouns": plural(self.noun), "counter": self.counter, **fillers}

        def filled(match: re.Match[str]) -> str:
            value = known[match[1]]
            text = known[match[1]] = value if isinstance(value, str) else value()
            return text

        return _PLACEHOLDER.sub(filled, template)

    def mark(self, words: str, use: Use | None, code: int | None = None) -> str:
        self.mentions.append(Mention(use, code))
        return f"{_OPEN}{chr(_FIRST_NUMBER + len(self.mentions) - 1)}{words}{_CLOSE}"

    def pick(self, *kinds: str, where: Callable[[Field], object] = bool, may_be_absent: bool = True) -> Field:
        """A field that the text does not use yet."""

        def fitting(fields: Sequence[Field]) -> list[Field]:
            return [one for one in fields if one not in self.taken and (not kinds or one.kind in kinds) and where(one)]

        fields = fitting(self.topic.fields)
        if may_be_absent and self.near_miss == "column" and self.chance(0.7) and (absent := fitting(self.topic.absent)):
            fields, self.near_miss = absent, ""
        if not fields:
            raise Unsuited
        self.taken.append(self.rng.choice(fields))
        return self.taken[-1]

    def about(self, one: Field, words: str) -> str:
        """Words that refer to a field, marked if it is absent."""
        return words if one.index is not None or not words else self.mark(words, None)

    def name(self, one: Field, *, many: bool = False) -> str:
        attribute = one.attribute
        words = self.choose(attribute.synonyms if attribute.synonyms and self.chance(0.45) else attribute.headers)
        others = " ".join(other.column.name for other in self.topic.fields if other is not one)
        if not self.english and len(words) > 2 and words in attribute.headers and self.chance(0.2):
            short = words[:2] if len(words) == 3 or self.chance(0.6) else words[-2:]  # 批发 for 批发价
            words = short if short not in others and one.index is not None else words
        if self.english:
            words = words.lower() if self.chance(0.85) else words
        return self.about(one, plural(words) if many and self.english else words)

    def loosened(self, text: str) -> str:
        """With a filler word put in beside a mention, or a 的 left out, as in a hurried message."""
        edges = [
            match.end() if match[0] == _CLOSE else match.start() for match in re.finditer(f"{_OPEN}|{_CLOSE}", text)
        ]
        if self.chance(0.22):
            place, space = self.rng.choice([0, *edges]), " " * self.english
            text = text[:place] + space + self.say("filler") + space + text[place:]
        return text.replace(f"{_CLOSE}的", _CLOSE, 1) if self.chance(0.15) else text

    def finish(self, text: str) -> tuple[str, list[tuple[int, int, Mention]]]:
        """The text without marks, and the span of each mention in it."""
        text = re.sub(r"的{2,}", "的", _flat(text)).replace(" ,", ",")
        spans = []
        for match in re.finditer(f"{_OPEN}(.)([^{_OPEN}{_CLOSE}]*){_CLOSE}", text):
            start = len(_MARKS.sub("", text[: match.start()]))
            spans.append((start, start + len(match[2]), self.mentions[ord(match[1]) - _FIRST_NUMBER]))
        return _MARKS.sub("", text), spans
