"""Generates Chinese questions whose answer is one cell."""

import re
from random import Random

from fewtab.problems.example import Example
from fewtab.synthesis.zh.lexicon import ASKED_AS, ENDINGS, NOUNS, OWNERS
from fewtab.synthesis.zh.phrasing import as_question, by_ending, column_name, levels, paraphrase, pick, plain
from fewtab.tables.table import Table
from fewtab.tables.values import cell_type

_LONGEST_KEY = 40  # characters
_LONGEST_TEXT = 90
_DOER = re.compile("(.{2,6}?)(人|者|商|方|厂家|单位|机构|公司)")


def identify(table: Table, row: int, column: int, rng: Random) -> list[int] | None:
    """Up to three columns, other than `column`, whose cells together identify the row. None if there are none."""
    rows, cells = table.rows, table.rows[row]
    usable = [key for key, cell in enumerate(cells) if cell != cells[column] and 0 < len(plain(cell)) <= _LONGEST_KEY]
    usable = [key for key in usable if cell_type(cells[key]) != "empty"]
    if rng.random() < 0.15:
        rng.shuffle(usable)
    else:  # people name a row by its first words, not by its serial number
        usable.sort(key=lambda key: cell_type(cells[key]) == "number")
    keys: list[int] = []
    same = [other for other in rows if other is not cells]
    for key in usable:
        fewer = [other for other in same if other[key] == cells[key]]
        if len(fewer) < len(same) or not same:
            keys, same = [*keys, key], fewer
        if not same:
            alone = sum(other[key] == cells[key] for other in rows) == 1
            return [key] if alone and rng.random() < 0.5 else keys if len(keys) <= 3 else None
    return None


def name_row(table: Table, row: int, keys: list[int], rng: Random) -> str:
    """A phrase that identifies the row by its cells in the `keys` columns."""
    parts = []
    for key in keys:
        cell = table.rows[row][key]
        is_text = cell_type(cell) == "text"
        mention = paraphrase(cell, rng, [other[key] for other in table.rows], noise=0.2) if is_text else plain(cell)
        if rng.random() < (0.08 if key == 0 and is_text else 0.3 if is_text else 0.8):
            mention = "".join(column_name(table, key, rng)) + pick(rng, "是|为|是|为|") + mention
        parts.append(mention)
    glued = not any(part[-1:].isascii() for part in parts[:-1])  # two numbers would run together
    return pick(rng, "的|的|，|中|且" + "|" * glued).join(parts)


def name_entity(table: Table, rng: Random) -> str:
    """A name for the subject of a one-row table: its title, its first cell, a phrase such as 该公司, or nothing."""
    title, first = plain(table.title)[:24], plain(table.rows[0][0])
    name = first if len(first) < 20 and cell_type(first) == "text" else title
    return rng.choice([title, title, name, name, name, rng.choice(OWNERS), ""])


def _wording(subject: str, name: list[str], kind: str, header: str, rng: Random) -> str:
    """Asks for the attribute `name` of `subject`. `kind` is the answer's type, and `header` the column's name."""
    ending, attribute = rng.choice(ENDINGS[kind]), pick(rng, "的||").join(name)
    head, tail = attribute[:-2], attribute[-2:]
    if subject and len(name) == 1 and (forms := by_ending(header, ASKED_AS)) and rng.random() < 0.5:
        return rng.choice(forms).format(subject)
    if kind == "date" and head and tail in ("时间", "日期") and rng.random() < 0.5:
        return subject + pick(rng, "是什么时候{}的|哪天{}|是哪一年{}的|何时{}").format(head)
    if len(header) > 2 and (doer := _DOER.fullmatch(header)) and rng.random() < 0.4:
        return pick(rng, "{0}是谁{1}的|谁{1}了{0}|{0}由哪个{2}{1}|哪个{2}{1}的{0}").format(subject, *doer.groups())
    if "是否" in (whole := f"{subject}{attribute}") and rng.random() < 0.7:
        return whole.replace("是否", pick(rng, "|有没有|是不是|有"), 1) + pick(rng, "吗|了吗|")
    if kind == "text" and len(header) > 3 and len(name) == 1 and rng.random() < 0.1:
        return subject + pick(rng, "是哪个{1}的|属于什么{1}|{0}什么{1}|{0}哪些{1}").format(header[:-2], header[-2:])
    if not subject:
        return rng.choice(
            [attribute + ending] * 4 + [f"{head}{pick(rng, '有多少|是什么|是哪个|有哪些')}{tail}", attribute]
        )
    measure = pick(rng, "有多少|有几个|多少" if kind == "number" else "是什么|有哪些|是哪个|有什么|用的是哪种")
    forms = (
        *[f"{subject}的{attribute}{ending}"] * 7,
        *[f"{subject}{attribute}{ending}"] * 2,
        f"{attribute}{pick(rng, '的|的||，|方面，')}{subject}{ending}",
        f"{pick(rng, '对于|关于|')}{subject}，{pick(rng, '它的|其|')}{attribute}{ending}",
        f"{subject}{measure}{attribute}",
        f"{subject}{pick(rng, '的|')}{head}{measure}{tail}",
        f"{subject}的{attribute}",
    )
    if kind == "number" and (len(name) > 1 or len(attribute) > 3):
        when, what = (name[0], "".join(name[1:])) if len(name) > 1 else (attribute[:2], attribute[2:])
        joint = pick(rng, "的时候，|时，|的|，|")
        forms += (f"{when}{joint}{subject}的{what}{ending}", f"{subject}{when}{joint}{what}{ending}") * 2
        forms += (f"{when}{joint}{subject}{ending}",) if len(name) == 1 else ()
    return rng.choice(forms)


def ask_about(table: Table, rng: Random) -> Example | None:
    """A question about a table whose header is on top, or None if eight tries find no cell to ask for."""
    if not table.header_rows or not table.rows:
        return None
    for _ in range(8):
        row, column = rng.randrange(len(table.rows)), rng.randrange(table.width)
        answer, path = table.rows[row][column], levels(table, column)
        kind = cell_type(answer)
        top, left, _, right = table.region(table.header_rows + row, column)
        twins = [x for x in range(table.width) if levels(table, x) == path and not left <= x <= right]
        if not path or twins or top < table.header_rows or rng.random() < 0.9 * (kind == "empty") + 0.6 * (column == 0):
            continue
        name, kind = column_name(table, column, rng), "number" if kind == "empty" else kind
        if len(table.rows) == 1:
            subject = name_entity(table, rng)
            gives_answer = subject in answer or plain(answer) in subject
            core = _wording("" if gives_answer else subject, name, kind, plain(path[-1]), rng)
        elif keys := identify(table, row, column, rng):
            subject = name_row(table, row, keys, rng)
            if column < keys[0] and rng.random() < 0.6:
                form = pick(rng, "哪个{1}的{0}|{0}的是哪个{1}|{0}的{1}是什么|{0}对应的{1}叫什么")
                core = form.format(subject, "".join(name))
            elif table.width == 2 and rng.random() < 0.4 and "是否" not in subject:
                core = subject + rng.choice(ENDINGS[kind])
            else:
                core = _wording(subject, name, kind, plain(path[-1]), rng)
            if rng.random() < 0.25:
                owner = rng.choice([rng.choice(OWNERS), plain(table.section or table.title)[:20]])
                core = owner + pick(rng, "的||中，") + core
        else:
            continue
        if len(core) <= _LONGEST_TEXT:
            return Example(table, as_question(core.lstrip("的，"), rng), (row, column), origin="generated")
    return None


def ask_which(table: Table, rng: Random) -> Example | None:
    """A question for the row that has some value, in words that do not name the answer's column: 哪种茶产自黄山."""
    row, column = rng.randrange(len(table.rows)), rng.randrange(1, table.width)
    cell = table.rows[row][column]
    if not 0 < len(plain(cell)) <= 20 or sum(cells.count(cell) for cells in table.rows) > 1:
        return None
    name, value = "".join(column_name(table, column, rng)), plain(cell)
    forms = "的{0}是{1}|的{0}为{1}|{0}是{1}|是{1}|在{1}|有{1}|来自{1}|{2}于{1}|{2}自{1}"
    has = pick(rng, forms).format(name, value, name[:1])
    thing = pick(rng, "哪个|哪种|哪款|哪家|哪一个|什么") + rng.choice(NOUNS)[-rng.randint(1, 2) :]
    which = rng.choice(["谁", thing, thing, thing])
    core = rng.choice([which + has, which + has, f"{has.removeprefix('的')}的是{which}"])
    header = [pick(rng, f"{table.header[0]}|名称|姓名|品名|名字|{rng.choice(NOUNS)}"), *table.header[1:]]
    if rng.random() < 0.25:
        rows = [(str(number), *cells) for number, cells in enumerate(table.rows, 1)]
        return Example(Table.from_rows(["序号", *header], rows), as_question(core, rng), (row, 1), origin="generated")
    return Example(Table.from_rows(header, table.rows), as_question(core, rng), (row, 0), origin="generated")
