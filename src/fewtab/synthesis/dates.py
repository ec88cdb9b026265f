"""The common ways to write a date, in Chinese and English."""

import re
from collections.abc import Iterator, Sequence

from fewtab.tables.values import Date

DATE_FORMATS = {
    "en": ("{d} {month} {y}", "{month} {d}, {y}", "{y}-{m:02}-{d:02}", "{d} {mon} {y}", "{mon} {d}, {y}"),
    "zh": ("{y}年{m}月{d}日", "{y}-{m:02}-{d:02}", "{y}/{m}/{d}", "{y}年{m:02}月{d:02}日", "{y}.{m}.{d}"),
}
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def spell_date(date: Date, formats: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields (format, text) for each format whose year, month and day the date has."""
    year, month, day = date
    name = _MONTHS[month - 1] if month else None
    parts = {"y": year, "m": month, "d": day, "month": name, "mon": name and name[:3]}
    known = {key: part for key, part in parts.items() if part}
    return ((form, form.format(**known)) for form in formats if set(re.findall(r"\{(\w+)", form)) <= set(known))


def date_spellings(date: Date, language: str) -> list[str]:
    """The date in each of the language's formats, the commonest first."""
    return [text for _, text in spell_date(date, DATE_FORMATS[language])]
