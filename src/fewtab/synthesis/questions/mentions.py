"""How people write a table's values: names shortened or mistyped, round numbers, and periods."""

import calendar
import re

from fewtab.programs.sketch import Use
from fewtab.synthesis.questions.attributes import pool
from fewtab.synthesis.questions.cells import other_wordings
from fewtab.synthesis.questions.topics import Field
from fewtab.synthesis.questions.wording import Draft, Unsuited
from fewtab.tables.periods import YEAR

_DIGITS = "零一二三四五六七八九"
_COUNTS = ("one", "two", "three", "four", "five")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ENDING = re.compile(
    r"(?:股份)?有限公司$|分公司$|公司$|集团$|[厂店仓部库队省市]$| (?:Inc|Ltd|LLC|Co|Group|Store|Branch|Office)$"
)


def _shortened(draft: Draft, one: Field, value: str) -> str:
    short = _ENDING.sub("", value)
    if one.attribute.generator == "company" and draft.chance(0.6):
        short = re.sub(f"^(?:{'|'.join(pool(draft.topic.language, 'city'))})", "", short)
        short = short if draft.chance(0.6) else short.rpartition(" ")[0] or short[:2]
    elif draft.english and one.attribute.generator == "person":
        short = draft.rng.choice(value.split())
    elif short == value and len(value) > 4 and one.attribute.generator in ("goods", "title", ""):
        cut = draft.rng.randint(2, len(value) - 2)
        short = value.rpartition(" ")[2] if " " in value else value[:cut] if draft.chance(0.5) else value[cut:]
    return short if len(short) > 1 else value


def _absent_value(draft: Draft, one: Field, value: str) -> str:
    """A near miss: another name of the same style, or this one with a character added or changed."""
    rng, options = draft.rng, []
    if one.invent:
        options += [one.invent() for _ in range(4)]
    if re.search(r"\d\d$", value):
        options += [value[:-2] + str(rng.randint(10, 99))] * 3
    elif not draft.english and len(value) <= 4:
        character = rng.choice(pool("zh", "given"))
        options += [value + character, value[:-1] + character] * (one.attribute.generator in ("person", ""))
    if not options or not one.invent:
        options += [other.column.text(draft.record) for other in draft.topic.absent if other.kind == "text"]
    if not (options := [option for option in options if option and option not in one.column.values]):
        raise Unsuited
    return rng.choice(options)


def text_value(draft: Draft, one: Field, use: Use, record: int | None = None, *, may_be_absent: bool = True) -> str:
    code = int(one.column.codes[draft.record if record is None else record])
    value = one.column.values[code]
    if one.column.empty[code] or len(value) > 30:
        raise Unsuited
    if one.index is None:
        return draft.mark(value, None)
    if may_be_absent and draft.near_miss == "value" and (one.is_key or draft.chance(0.6)):
        draft.near_miss, absent = "", _absent_value(draft, one, value)
        return draft.mark(_shortened(draft, one, absent) if draft.chance(0.3) else absent, None)
    if (others := other_wordings(one.attribute, value)) and draft.chance(0.5):
        value = draft.rng.choice(others)
    elif draft.chance(0.6 if one.attribute.generator == "company" else 0.3):
        value = _shortened(draft, one, value)
    elif len(value) > 5 and not draft.english and value.isalpha() and draft.chance(0.1):
        i = draft.rng.randrange(len(value))
        value = value[:i] + draft.rng.choice(pool("zh", "given")) + value[i + 1 :]
    if draft.english and draft.chance(0.3):
        value = value.lower() + "s" * (one.attribute.generator == "goods" and draft.chance(0.5))
    return draft.mark(value, use._replace(column=one.index), code)


def absent_text(draft: Draft, one: Field) -> str:
    """A value of the column's style that it does not hold."""
    return _absent_value(draft, one, one.column.text(draft.record))


def small_number(draft: Draft, number: int, use: Use, *, ordinal: bool = False) -> str:
    if draft.english:
        spelled = (_ORDINALS if ordinal else _COUNTS)[number - 1] if number <= 5 else str(number)
        return draft.mark(spelled if ordinal or draft.chance(0.4) else str(number), use)
    return draft.mark(_DIGITS[number] if number < 10 and draft.chance(0.6) else str(number), use)


def written_number(draft: Draft, value: float, unit: str, *, with_unit: bool = False) -> str:
    text = f"{value:.2f}".rstrip("0").rstrip(".")
    with_unit = with_unit or draft.chance(0.45)
    if draft.english:
        text = f"{value / 1000:g}k" if value >= 1000 and value % 500 == 0 and draft.chance(0.3) else text
        return (
            text
            if not with_unit
            else "$" + text
            if unit in ("USD", "$")
            else f"{text}{' ' * (unit != '%')}{unit}".strip()
        )
    if value >= 1000 and value % 1000 == 0 and value < 1e8 and "万" not in unit and draft.chance(0.6):
        amount, scale = (value / 10_000, "万") if value >= 10_000 else (value / 1000, "千")
        text = (
            _DIGITS[int(amount)] if amount in (1, 3, 4, 5, 6, 7, 8, 9) and draft.chance(0.5) else f"{amount:g}"
        ) + scale
    return text + (draft.rng.choice((unit, "块", "块钱")) if unit == "元" else unit) * (
        with_unit or unit in ("%", "万元")
    )


def number_of(draft: Draft, one: Field, record: int | None = None) -> float:
    number = float(one.column.numbers[one.column.codes[draft.record if record is None else record]])
    if not 0 <= number < 1e12:
        raise Unsuited
    return number


def rounded(number: float, draft: Draft) -> float:
    return float(f"{number:.{draft.rng.choice((1, 1, 2))}g}")


def period(draft: Draft, one: Field, use: Use, record: int | None = None, size: str = "") -> str:
    """A day, month, quarter, half or year that holds the record's date, and is no finer than the column's cells."""
    first, last = one.column.days[one.column.codes[draft.record if record is None else record]].tolist()
    if not first:
        raise Unsuited
    year, month, day, span = first // YEAR, first // 100 % 100, first % 100, last - first
    several_years = len(set((one.column.days[:, 0] // YEAR).tolist())) > 2
    sizes = (
        ["day"] * 2 * (span == 0)
        + ["month"] * 5 * (span < 100)
        + ["quarter"] * 2 * (span < 300)
        + ["half"] * (span < 600)
    )
    sizes += ["year"] * (8 if several_years else 1) * bool(year) + ["relative"] * (span < 100)
    size = size or draft.rng.choice(sizes or ["year"])
    quarter, name = (month + 2) // 3, calendar.month_name[month]
    if draft.english:
        options = {
            "day": [f"{name} {day}", f"{day} {name[:3]}", f"{year or 2024}-{month:02}-{day:02}"],
            "month": [name, name, name[:3], f"{name} {year or 2024}"],
            "quarter": [f"Q{quarter}", f"the {_ORDINALS[quarter - 1]} quarter"],
            "half": [f"H{1 + (month > 6)}", f"the {_ORDINALS[month > 6]} half"],
            "year": [str(year)],
            "relative": ["this year", "last year", "last month", "this month"],
        }
    else:
        chinese = (_DIGITS[month] if month < 10 else "十" + _DIGITS[month - 10].strip("零")) + "月"
        options = {
            "day": [
                f"{month}月{day}日",
                f"{month}月{day}号",
                f"{year or 2024}-{month:02}-{day:02}",
                f"{year or 2024}年{month}月{day}日",
            ],
            "month": [
                f"{month}月",
                f"{month}月",
                f"{month}月份",
                chinese,
                f"{year or 2024}年{month}月",
                f"{month}到{min(12, month + 2)}月",
            ],
            "quarter": [f"Q{quarter}", f"{_DIGITS[quarter]}季度", f"第{_DIGITS[quarter]}季度", f"第{quarter}季度"],
            "half": ["下半年" if month > 6 else "上半年"],
            "year": [f"{year}年", f"{year}年", f"{year}", f"{year % 100}年" if 2010 <= year < 2030 else f"{year}年度"],
            "relative": ["今年", "今年", "今年", "去年", "上个月", "本月", f"今年{month}月"],
        }
    words = draft.rng.choice(options[size])
    return draft.mark(words, None if one.index is None else use._replace(column=one.index))
