"""Generates a text about a table, links it as a user's would be, and labels the links and the sketch."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from fewtab.programs.links import LINK_KINDS, Link, find_links
from fewtab.programs.relation import Relation
from fewtab.programs.sketch import Malformed, Sketch, Use, build
from fewtab.synthesis.questions import questions, statements
from fewtab.synthesis.questions.topics import Topic
from fewtab.synthesis.questions.wording import Draft, Mention, Unsuited
from fewtab.tables.periods import find_periods

_NEAR_MISSES = {"": 0.73, "column": 0.15, "value": 0.1, "year": 0.02}
_OF_FORMS = (questions.lookup, questions.unsupported, statements.cell, statements.facts)


@dataclass(frozen=True)
class SketchExample:
    relation: Relation
    text: str
    is_statement: bool
    links: list[Link]
    choices: dict[str, tuple[Any, ...]]  # for each slot of the sketch that matters, the values that are right
    uses: tuple[Use, ...]
    absent: tuple[tuple[int, int], ...] = ()  # the spans that name something which the table lacks

    @property
    def sketch(self) -> Sketch:
        return Sketch(**{slot: values[0] for slot, values in self.choices.items()}, uses=self.uses)


def _link_of(start: int, end: int, mention: Mention, links: Sequence[Link]) -> int:
    column = mention.use and mention.use.column

    def fits(link: Link) -> bool:
        if mention.code is None:
            return link.kind in ("number", "period") and 2 * (link.end - link.start) >= min(end - start, 4)
        return link.column == column and mention.code in link.codes

    found = [i for i, link in enumerate(links) if link.start < end and start < link.end and fits(link)]
    if not found:
        raise Unsuited
    return min(found, key=lambda i: (LINK_KINDS.index(links[i].kind), links[i].start - links[i].end))


def _year_prefix(draft: Draft) -> str:
    """Where no column has dates, the title's year or "this year" narrows nothing, and another year is a near miss."""
    relation = draft.topic.relation
    if any(column.kind == "date" for column in relation.columns):
        return ""
    years = [span.period.year for span in find_periods(relation.context)]
    shape = "in {}, " if draft.english else "{}年"
    if draft.near_miss == "year" and years:
        return draft.mark(shape.format(years[0] - draft.rng.randint(1, 3)), None)
    if not draft.chance(0.15 if years else 0.03):
        return ""
    return shape.format(years[0]) if years and draft.chance(0.6) else "this year, " if draft.english else "今年"


def _attempt(topic: Topic, kind: Any, rng: Random, dev: bool) -> SketchExample:
    is_statement = kind in statements.STATEMENTS
    draft = Draft(topic, rng, dev, rng.choices(list(_NEAR_MISSES), list(_NEAR_MISSES.values()))[0])
    words, slots = kind(draft)
    suffix = " statement" * is_statement
    opening = draft.say(f"before{suffix}") + " " * draft.english + _year_prefix(draft)
    if (
        topic.relation.period_column is not None
        and draft.chance(0.25)
        and not any(f.kind == "date" for f in draft.taken)
    ):
        words = (
            words + " for the full year"
            if draft.english
            else words.replace("的", "全年的", 1)
            if draft.chance(0.6)
            else "全年" + words
        )
    ending = draft.say(f"after{suffix}")
    text, spans = draft.finish(opening + draft.loosened(words) + " " * ending[:1].isalpha() * draft.english + ending)
    if draft.english and draft.chance(0.7):
        text = text[:1].upper() + text[1:]
    links = find_links(text, topic.relation)
    absent = tuple((start, end) for start, end, mention in spans if mention.use is None)
    if absent or any(one.index is None for one in draft.taken):
        if not absent or any(link.codes and link.kind != "near" and (link.start, link.end) in absent for link in links):
            raise Unsuited  # what was to be absent is not in the text, or is in the table after all
        return SketchExample(topic.relation, text, is_statement, links, {"operation": ("missing",)}, (), absent)
    choices = {slot: value if isinstance(value, tuple) else (value,) for slot, value in (draft.slots | slots).items()}
    if choices["operation"][0] == "unsupported":
        return SketchExample(topic.relation, text, is_statement, links, {"operation": choices["operation"]}, ())
    uses = {_link_of(start, end, mention, links): mention.use for start, end, mention in spans if mention.use}
    example = SketchExample(
        topic.relation, text, is_statement, links, choices, tuple(uses.get(i, Use()) for i in range(len(links)))
    )
    build(example.sketch, text, links, topic.relation, statement=is_statement)
    return example


def generate(topic: Topic, count: int, rng: Random, *, dev: bool = False) -> list[SketchExample]:
    """Up to `count` questions and statements. A kind that does not suit the table gives way to another."""
    kinds = questions.QUESTIONS | statements.STATEMENTS
    if topic.relation.size == 1:
        kinds = {kind: kinds[kind] for kind in _OF_FORMS}
    examples = []
    for kind in rng.choices(list(kinds), list(kinds.values()), k=3 * count):
        for _ in range(3):
            try:
                examples.append(_attempt(topic, kind, rng, dev))
                break
            except Unsuited, Malformed:
                continue
        if len(examples) == count:
            break
    return examples
