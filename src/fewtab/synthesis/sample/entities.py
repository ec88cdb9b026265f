"""Invents the demo's entities, and tables that list those of one subject."""

import re
from dataclasses import dataclass
from random import Random

from fewtab.synthesis.sample.subjects import Attribute, Subject
from fewtab.tables.table import Table

_SURNAMES = "赵钱孙周吴郑冯陈卫蒋沈韩杨朱秦许何吕施孔曹严华魏陶姜谢邹柏窦"
_SYLLABLES = "云岚泽溪澜松柏枫桐荷霁昭晖景星辰皓宁安嘉瑞锦瑶琅珩远航川岳峻清涵沐润恒启睿朗逸鸣翎鹤麟青丹素墨望栖临"
_SLOT = re.compile(r"\{(.+?)\}")


def invent(pattern: str, rng: Random) -> str:
    """Chooses among `a|b`, then fills `{3-9}`, `{person}`, `{word}`, `{place}`, `{stem}`, `{year}` and `{date}`."""
    slots = {
        "person": lambda: rng.choice(_SURNAMES) + invent("{word}", rng),
        "word": lambda: "".join(rng.sample(_SYLLABLES, 2)),
        "place": lambda: rng.choice(_SYLLABLES) + rng.choice("陵浦津垣渚原"),
        "stem": lambda: "".join(rng.sample(_SYLLABLES, 3)),
        "year": lambda: invent("{1952-2023}年", rng),
        "date": lambda: invent("{1985-2005}年{1-12}月{1-28}日", rng),
    }

    def fill(slot: re.Match[str]) -> str:
        return slots[slot[1]]() if slot[1] in slots else str(rng.randint(*map(int, slot[1].split("-"))))

    return _SLOT.sub(fill, rng.choice(pattern.split("|")))


@dataclass(frozen=True)
class Listing:
    """A table of entities: their names, then one column for each of `attributes`."""

    table: Table
    attributes: tuple[Attribute, ...]

    def facts(self, rng: Random, count: int) -> list[tuple[int, int]]:
        """Distinct positions of attribute values within `table.rows`."""
        positions = [(row, column) for row in range(len(self.table.rows)) for column in range(1, self.table.width)]
        return rng.sample(positions, min(count, len(positions)))

    def claim(self, row: int, column: int, value: str | None = None) -> str:
        """A sentence that states a cell, or that puts `value` in its place."""
        cells = self.table.rows[row]
        return cells[0] + self.attributes[column - 1].claim.format(value or cells[column]) + "。"


def invent_listing(subject: Subject, rng: Random, rows: int, taken: set[str]) -> Listing:
    """A listing of `rows` entities under some of the subject's attributes. Adds their new names to `taken`."""
    grouping, *others = subject.attributes
    attributes = (grouping, *rng.sample(others, rng.randint(3, len(others))))
    body: list[list[str]] = []
    while len(body) < rows:
        name = invent(subject.names, rng)
        if name not in taken:
            taken.add(name)
            body.append([name, *(invent(attribute.values, rng) for attribute in attributes)])
    header = [subject.kind, *(attribute.name for attribute in attributes)]
    title = invent("{place}|{year}|{word}杯", rng) + subject.topics[1] + invent("一览|名录|榜单|资料汇总", rng)
    return Listing(Table.from_rows(header, body, title=title), attributes)
