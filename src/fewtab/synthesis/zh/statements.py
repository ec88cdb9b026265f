"""Generates Chinese statements that a table makes true or false."""

import re
from collections.abc import Mapping, Sequence
from random import Random

from fewtab.problems.example import Example
from fewtab.synthesis.zh.lexicon import PADDING_WORDS
from fewtab.synthesis.zh.phrasing import column_name, pick, plain
from fewtab.synthesis.zh.questions import identify, name_entity, name_row
from fewtab.tables.quantities import parse_quantity
from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric, list_items
from fewtab.tables.values import cell_type, find_values

type Claim = tuple[str, bool]  # what follows the subject, and whether it holds
_COUNTS = "零一两三四五六七八九十"
_NONE = {"无", "没有", "均无", "none"}  # cells that list no items
_NUMBER = re.compile(r"\d+")


def _respelled(value: str, rng: Random) -> str:
    """Shortens a long value or changes one character, as people do in true and false statements alike."""
    if len(value) < 5 or _NUMBER.search(value) or rng.random() < 0.6:
        return value
    i = rng.randrange(len(value))
    return rng.choice([value[:-2], value[2:], value[:i] + rng.choice("斯尔克特德拉里的") + value[i + 1 :]])


def _value(name: str, cell: str, negatives: Sequence[str], rng: Random) -> Claim | None:
    """States the cell's value, or one from `negatives` or a nearby number in its place."""
    truth = rng.random() < 0.5
    value = rng.choice(list_items(cell))
    if not truth:
        items = (item for other in negatives for item in list_items(other)[:3])
        wrong = [item for item in items if alphanumeric(item) not in alphanumeric(cell)]
        if _NUMBER.search(value) and (not wrong or rng.random() < 0.5):
            number = rng.choice(list(_NUMBER.finditer(value)))
            value = f"{value[: number.start()]}{int(number[0][:9]) + rng.randint(1, 9)}{value[number.end() :]}"
        elif wrong:
            value = rng.choice(wrong)
        else:
            return None
    value = _respelled(plain(value)[:30], rng)
    if rng.random() < (0.15 if truth else 0.04):  # people mostly deny what a table does say
        return pick(rng, f"的{name}不是{value}|与{value}无关|没有{value}|从未{name}{value}|不是{value}"), not truth
    if truth and len(list_items(cell)) > 1 and rng.random() < 0.15:
        return pick(rng, f"的{name}只有{value}|唯一的{name}是{value}"), False
    forms = f"的{name}是{value}|的{name}是{value}|的{name}为{value}|{name}于{value}|的{name}包括{value}|由{value}{name}"
    return pick(rng, f"{forms}|是{value}|在{value}{name}|有{value}这个{name}|是一个{value}的{name}"), truth


def _comparison(name: str, cell: str, negatives: Sequence[str], rng: Random) -> Claim | None:
    """Compares the cell's number or year with a bound."""
    if not (values := find_values(cell)):
        return None
    found, says_more, is_more = values[0], rng.random() < 0.5, rng.random() < 0.5
    if isinstance(found.value, tuple):
        if found.value[0] is None:
            return None
        year = found.value[0] + (-1 if is_more else 1) * rng.randint(1, 30)
        side = pick(rng, "之后|以后|后" if says_more else "之前|以前|前")
        forms = f"在{year}年{side}{name}|的{name}{'晚' if says_more else '早'}于{year}年|{name}于{year}年{side}"
        return pick(rng, forms), says_more == is_more
    bound = float(f"{found.value * (rng.uniform(0.3, 0.9) if is_more else rng.uniform(1.1, 3)):.2g}")
    if bound == found.value:
        return None
    amount = f"{bound / 1e4:g}万" if bound >= 1e4 else f"{bound:g}"
    unit = plain(cell[found.end :])[:2]
    word = pick(rng, "超过|大于|高于|多于|超过了|至少有" if says_more else "不到|小于|低于|少于|不足|不超过")
    return pick(rng, f"的{name}{word}{amount}{unit}|有{word}{amount}{unit}的{name}"), says_more == (found.value > bound)


def _period(name: str, cell: str, negatives: Sequence[str], rng: Random) -> Claim | None:
    """Puts the cell's date in a century, decade, year, month or season."""
    dates = [found.value for found in find_values(cell) if isinstance(found.value, tuple)]
    year, month, _ = dates[0] if dates else (None, None, None)
    if not year or year < 1000:
        return None
    truth = rng.random() < 0.5
    shift = 0 if truth else rng.choice([-2, -1, 1, 2])
    periods = [f"{year // 100 + 1 + shift}世纪", f"{year // 10 * 10 + 10 * shift}年代", f"{year + shift}年"]
    if month:
        periods += [f"{(month + shift - 1) % 12 + 1}月", "冬春夏秋"[(month // 3 + shift) % 4] + pick(rng, "季|天")]
    return pick(rng, "在{1}{0}|{0}于{1}|是{1}{0}的").format(name, rng.choice(periods)), truth


def _count(name: str, cell: str, negatives: Sequence[str], rng: Random) -> Claim | None:
    """States how many items the cell lists."""
    count = 0 if alphanumeric(cell) in _NONE else len(list_items(cell))
    if cell_type(cell) != "text" or count > 9 or (count == 1 and rng.random() < 0.6):
        return None
    stated = count if rng.random() < 0.35 else max(1, min(10, count + rng.choice((-2, -1, 1, 2, 3))))
    number = rng.choice([_COUNTS[stated], str(stated)]) + pick(rng, "个|个|位|种|名")
    return rng.choice(
        [
            *[(f"有{number}{name}", stated == count)] * 3,
            (f"有{pick(rng, '超过|多于')}{number}{name}", count > stated),
            (f"的{name}{pick(rng, '少于|不到')}{number}", count < stated),
            (pick(rng, f"有多个{name}|有不止一个{name}|有好几种{name}"), count > 1),
            (f"只有一个{name}", count == 1),
            rng.choice([(f"没有{name}", count == 0), (f"有{name}", count > 0)]),
        ]
    )


def _ranking(table: Table, row: int, column: int, name: str, rng: Random) -> Claim | None:
    """Says that the row has the column's largest or smallest amount."""
    stated, quantities = parse_quantity(table.rows[row][column]), [parse_quantity(r[column]) for r in table.rows]
    unit = next((quantity.unit for quantity in (stated, *quantities) if quantity and quantity.unit), "")
    converted = {i: quantity.to(unit) for i, quantity in enumerate(quantities) if quantity}
    amounts = {i: amount for i, amount in converted.items() if amount is not None}
    if len(amounts) < len(converted):  # dollars beside yuan have no order
        return None
    if row not in amounts or len(set(amounts.values())) < 2:
        return None
    word, extreme = rng.choice([(pick(rng, "最高|最大|最多"), max), (pick(rng, "最低|最小|最少"), min)])
    truth = amounts[row] == extreme(amounts.values())
    return (f"的{name}{word}", truth) if truth or rng.random() < 0.4 else None


def _padded(claim: str, holds: bool, name: str, rng: Random) -> str:
    """Adds words that are in no cell. Without them, the head would take any such word for a contradiction."""
    if holds and rng.random() < 0.35:
        claim = claim.replace(name, rng.choice(PADDING_WORDS), 1)
    before, after = ("".join(rng.sample(PADDING_WORDS, rng.choice([0, 1, 1, 2]))) for _ in range(2))
    return before + claim + after


def state_about(table: Table, rng: Random, other_values: Mapping[str, Sequence[str]] | None = None) -> Example | None:
    """A statement about a table whose header is on top. `other_values` has other tables' cells by column name."""
    if not table.header_rows or not table.rows:
        return None
    for _ in range(12):
        row, column = rng.randrange(len(table.rows)), rng.randrange(table.width)
        cell, name = table.rows[row][column], "".join(column_name(table, column, rng))[:20]
        keys = identify(table, row, column, rng) if len(table.rows) > 1 else []
        if keys is None or not name or cell_type(cell) == "empty" or not list_items(cell):
            continue
        subject = name_row(table, row, keys, rng)[:60] if keys else plain(table.title)[:24] or name_entity(table, rng)
        negatives = [cells[column] for cells in table.rows if keys]
        negatives += (other_values or {}).get(table.header[column], ())
        if not negatives or rng.random() < 0.15:
            negatives = list(table.rows[row])
        negatives = rng.sample(negatives, min(4, len(negatives)))
        if alphanumeric(cell) in _NONE:  # as a value, it would give statements such as 没有无
            claim = _count(name, cell, negatives, rng)
        elif keys and rng.random() < 0.15:
            claim = _ranking(table, row, column, name, rng)
        else:
            makers = [_value, _value, _value, _value, _comparison, _comparison, _period, _count]
            claim = rng.choice(makers)(name, cell, negatives, rng)
        if claim:
            predicate = _padded(*claim, name, rng) if rng.random() < (0.3 if keys else 0.7) else claim[0]
            text = (pick(rng, "{}|{}|“{}”").format(subject) if subject else "它") + predicate + pick(rng, "。|。|")
            return Example(table, text, claim[1], origin="generated")
    return None
