"""Generates database-style requests, labelled with the columns that their SELECT, WHERE and ORDER BY would name."""

import re
from random import Random

from fewtab.problems.example import Example
from fewtab.synthesis.zh.lexicon import ASKED_AS, DEGREES, NOUNS, SMALL_TALK
from fewtab.synthesis.zh.phrasing import by_ending, paraphrase, pick, plain
from fewtab.tables.table import Table
from fewtab.tables.values import column_type

_NAME = re.compile(r"(名称|名字|姓名|(?<![别排])名|标题)$")
_ID = re.compile(r"id$", re.IGNORECASE)
_PEOPLE = "生师工户家员手"  # last characters of nouns for people


def as_relation(table: Table, rng: Random) -> Table:
    """Restyles the table as a database relation: titled with a noun for its rows, with key and name columns."""
    noun = rng.choice(NOUNS)
    others = f"姓名|姓名|{noun}姓名" if noun[-1] in _PEOPLE else "名称|标题|中文名"
    naming = pick(rng, f"名称|名字|{noun}名|{noun}名称|{others}")
    kept = [column for column, name in enumerate(table.header) if column and not _NAME.search(name)]
    columns = {} if rng.random() < 0.15 else {naming: [row[0] for row in table.rows]}
    for column in kept:
        name = plain(table.header[column]).replace("/", "")[:10]
        columns[noun + name if len(name) < 4 and rng.random() < 0.2 else name] = [row[column] for row in table.rows]
    serials, key = [str(number + 1) for number in range(len(table.rows))], pick(rng, "id|ID|ID|编号")
    if rng.random() < 0.85:
        columns = {pick(rng, f"{noun}|{noun}|{noun}|词条|") + key: serials} | columns
    for other in rng.sample(NOUNS, rng.choice([0, 0, 1, 2])):
        columns.setdefault(other + pick(rng, f"{key}|{key}|数量|名称|"), serials)
    database = pick(rng, f"{noun}||{rng.choice(NOUNS)}|{rng.choice(NOUNS)}{noun}")
    return Table.from_rows(list(columns), zip(*columns.values(), strict=True), title=database, section=noun)


class _Request:
    """Builds one request clause by clause. `used` collects the columns that the clauses name."""

    def __init__(self, table: Table, rng: Random) -> None:
        self.table, self.rng, self.header = table, rng, table.header
        self.name_column = next((x for x, name in enumerate(self.header) if _NAME.search(name)), None)
        short_headings = (heading for heading in (table.section, table.title) if 0 < len(heading) <= 6)
        self.noun = next(short_headings, _NAME.sub("", plain(self.header[self.name_column or 0])))
        if self.name_column is None:  # then the column named for the noun, or its key, stands for a row
            stands_for = (x for x, name in enumerate(self.header) if _ID.sub("", name) == self.noun)
            self.name_column = next(stands_for, None)
        self.kinds = [column_type(row[column] for row in table.rows) for column in range(table.width)]
        self.noun_mention = paraphrase(self.noun, rng) if rng.random() < 0.85 else rng.choice(NOUNS)
        self.used: list[int] = []

    def take(self, *kinds: str) -> int | None:
        """Chooses an unused column of one of these types, and marks it as used."""
        free = [x for x, name in enumerate(self.header) if name and x not in self.used and self.kinds[x] in kinds]
        if not free:
            return None
        self.used += self.rng.choices(free, [0.25 if _ID.search(self.header[x]) else 1 for x in free])
        return self.used[-1]

    def mention(self, column: int) -> str:
        name = self.header[column]
        if name.startswith(self.noun) and len(name) > len(self.noun) + 1 and self.rng.random() < 0.6:
            return paraphrase(name.removeprefix(self.noun), self.rng)
        return paraphrase(name, self.rng, self.header, noise=0.35)

    def value(self, column: int) -> str:
        return plain(self.rng.choice(self.table.rows)[column])[:14]

    def condition(self) -> str:
        rng = self.rng
        if (column := self.take("text", "number", "date")) is None:
            return ""
        name, value = self.mention(column), self.value(column)
        if self.kinds[column] == "number" and not _ID.search(self.header[column]):
            comparison = pick(rng, "大于|超过|高于|小于|低于|不到|不少于|至少为|是")
            return name + comparison + pick(rng, f"{value}|{value}|平均值")
        if self.kinds[column] == "date":
            verb = name.removesuffix("时间").removesuffix("日期")
            return pick(rng, f"{name}在{value}之后|{name}早于{value}|{value}{verb}|在{value}以前{verb}")
        return pick(
            rng, f"{name}是{value}|{name}为{value}|{name}不是{value}|{name}包含{value}|{value}|在{value}|属于{value}"
        )

    def extreme(self) -> str:
        if (column := self.take("number", "date")) is None:
            return ""
        if (adjectives := by_ending(self.header[column], DEGREES)) and self.rng.random() < 0.6:
            return "最" + self.rng.choice(adjectives)
        words = "最早|最晚|最近" if self.kinds[column] == "date" else "最高|最低|最多|最少|最大|最小|排前三"
        return self.mention(column) + pick(self.rng, words)

    def selection(self) -> str:
        columns = [self.take("text", "number", "date") for _ in range(self.rng.choice([1, 1, 1, 2, 2, 3]))]
        names = [self.mention(column) for column in columns if column is not None]
        return "、".join(names[:-1]) + pick(self.rng, "和|和|以及|及|与") * (len(names) > 1) + "".join(names[-1:])

    def about_one(self) -> str:
        """Asks about one row, which is identified by its name alone."""
        if self.name_column is None:
            return ""
        self.used.append(self.name_column)
        subject = pick(self.rng, f"||{self.noun}") + self.value(self.name_column)
        asked = self.selection()
        forms = by_ending(self.header[self.used[1]], ASKED_AS) if len(self.used) == 2 else ()
        if forms and self.rng.random() < 0.5:
            return self.rng.choice(forms).format(subject)
        return asked and f"{subject}的{asked}{pick(self.rng, '是什么|是多少|是谁|')}"

    def about_many(self) -> str:
        """Asks for a list, a count or an aggregate over the rows that meet up to two conditions."""
        rng, noun = self.rng, self.noun_mention
        makers = rng.choice([[], [], [], [self.condition], [self.condition], [self.extreme], [self.condition] * 2])
        limits = pick(rng, "且|并且|或者|，而且").join(filter(None, (make() for make in makers)))
        rows = f"{limits}的{noun}" if limits else pick(rng, "所有|每个|各个|这些|全部||所有的") + noun
        shape = rng.random()
        if shape < 0.3 and self.name_column is not None:  # asking "which" asks for the name
            self.used.append(self.name_column)
            forms = f"哪些{noun}{limits}|{limits}的是哪个{noun}|哪个{noun}的{limits}|" if limits else f"都有哪些{noun}|"
            return pick(rng, forms + f"{rows}有哪些|{rows}都叫什么|列出{rows}|{rows}是谁|介绍一下{rows}")
        if shape < 0.4 and limits:
            return pick(rng, f"有多少{noun}{limits}|{rows}有几个|统计{rows}的数量|显示{rows}的全部信息")
        if not (asked := self.selection()):
            return ""
        if shape < 0.55:
            forms = f"每种{asked}各有多少{noun}|哪个{asked}的{noun}最多|{rows}有哪些不同的{asked}"
            forms += f"|最常见的{asked}是什么|哪种{asked}最常见|{rows}的平均{asked}是多少"
            return pick(rng, f"{forms}|一共有多少种{asked}|{rows}的{asked}总和是多少|显示各{asked}及对应的{noun}数量")
        if not limits and self.name_column is not None and rng.random() < 0.3:  # "each one's" asks for the name as well
            self.used.append(self.name_column)
            return pick(rng, f"每个{noun}的{asked}分别是多少|各{noun}的{asked}分别是什么|每个{noun}都有多少{asked}")
        forms = (
            f"{rows}的{asked}是什么|列出{rows}的{asked}|显示{rows}的{asked}|告诉我{rows}的{asked}|给出{rows}的{asked}"
        )
        text = pick(rng, f"{forms}|{rows}的{asked}分别是多少|有哪些{rows}？告诉我它们的{asked}|{rows}都有什么{asked}")
        if rng.random() < 0.15 and (column := self.take("number", "date", "text")) is not None:
            text += f"，{pick(rng, '按|按照|根据')}{self.mention(column)}{pick(rng, '排序|升序排列|从高到低排序|降序')}"
        return text


def mention_columns(table: Table, rng: Random) -> Example | None:
    """A schema-detection example on a table whose header is on top, or None if four tries fail."""
    if not table.header_rows or not table.rows:
        return None
    for _ in range(4):
        request = _Request(table, rng)
        text = request.about_one() if rng.random() < 0.15 else request.about_many()
        if text and request.used and len(text) <= 90:
            chats = rng.random() < 0.2
            opening = rng.choice(SMALL_TALK).format(request.noun) if chats else pick(rng, "||||请|请问|我想知道")
            names = tuple(dict.fromkeys(request.header[column] for column in sorted(request.used)))
            return Example(table, opening + text + pick(rng, "？|。|"), names, origin="generated")
    return None
