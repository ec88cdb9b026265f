"""The paper's verification examples: a real sentence is true, and two copies with its value swapped are false."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from fewtab.problems.example import Example
from fewtab.tables.table import Table

ROWS = 6
FALSE_FOR_EACH_TRUE = 2
NAME = "名称"


@dataclass(frozen=True, slots=True)
class Mention:
    sentence: str
    attribute: str
    value: str


@dataclass(frozen=True, slots=True)
class Subject:
    id: str  # the name with its qualifier, which tells namesakes apart
    name: str
    facts: dict[str, list[str]]  # attribute -> values
    mentions: Sequence[Mention]  # sentences that people said about it


def swapped_statements(subjects: Sequence[Subject], rng: Random) -> Iterator[Example]:
    """Statements about tables of similar subjects. A swapped value comes from the same column of another row."""
    for group in _similar_groups(subjects):
        counts = Counter(attribute for subject in group for attribute in subject.facts)
        columns = [attribute for attribute, count in counts.items() if count > FALSE_FOR_EACH_TRUE]
        rows = [[s.name, *("、".join(filter(None, s.facts.get(column, ()))) for column in columns)] for s in group]
        table = Table.from_rows([NAME, *columns], rows)
        for subject in group:
            for mention in dict.fromkeys(subject.mentions):
                if mention.attribute in columns:
                    yield from _statements(table, subject, mention, group, rng)


def _statements(
    table: Table, subject: Subject, mention: Mention, group: Sequence[Subject], rng: Random
) -> Iterator[Example]:
    sentence, value, name = mention.sentence, mention.value, subject.name
    if len(value) < 2 or sentence.count(value) != 1 or value in name or {"?", "？"} & set(sentence):
        return
    true_values = subject.facts[mention.attribute]
    column = dict.fromkeys(other for row in group for other in row.facts.get(mention.attribute, ()))
    # "中国" for "中国内地" would still be true.
    wrong = [
        other
        for other in column
        if other not in sentence + name and not any(other in v or v in other for v in true_values)
    ]
    if len(wrong) < FALSE_FOR_EACH_TRUE:
        return
    lead = "" if name in sentence else f"{name}："  # people leave out what they are talking about
    yield Example(table, lead + sentence, True)
    for other in rng.sample(wrong, FALSE_FOR_EACH_TRUE):
        yield Example(table, lead + sentence.replace(value, other), False, origin="generated")


def _similar_groups(subjects: Sequence[Subject]) -> Iterator[list[Subject]]:
    """Greedy groups of up to `ROWS` subjects with similar attributes. Namesakes never share a group."""
    waiting = sorted(subjects, key=lambda subject: (-len(subject.facts), subject.id))
    while waiting:
        first = waiting[0].facts.keys()
        group: dict[str, Subject] = {}
        for subject in sorted(waiting, key=lambda s: -len(first & s.facts) / (len(first | s.facts) or 1)):
            if len(group) < ROWS:
                group.setdefault(subject.name, subject)
        taken = {subject.id for subject in group.values()}
        waiting = [subject for subject in waiting if subject.id not in taken]
        yield list(group.values())
