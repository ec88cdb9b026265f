"""Periods of time, from a day to a year, as cells and questions write them: 3月5号, 上半年, Q3, last month."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from fewtab.tables.text import normalize_chars
from fewtab.tables.values import Date, find_values, parse_date, parse_number

YEAR = 10_000  # a day is the integer yyyymmdd


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """The first and last day as yyyymmdd, with year 0 where none is written. Every month has 31 days here."""

    first: int
    last: int
    years_back: int | None = None  # 去年 is 1
    months_back: int | None = None  # 上个月 is 1

    @classmethod
    def of_date(cls, date: Date) -> Self:
        year, month, day = date
        start = (year or 0) * YEAR
        return cls(start + (month or 1) * 100 + (day or 1), start + (month or 12) * 100 + (day or 31))

    @classmethod
    def of_months(cls, year: int, first: int, last: int) -> Self:
        return cls(year * YEAR + first * 100 + 1, year * YEAR + last * 100 + 31)

    @property
    def year(self) -> int:
        return self.first // YEAR

    def in_year(self, year: int) -> Period:
        return Period(year * YEAR + self.first % YEAR, year * YEAR + self.last % YEAR)

    def resolved(self, today: int) -> Period:
        """The period that a relative one means on the day `today`."""
        if self.months_back is not None:
            year, month = divmod(today // YEAR * 12 + today // 100 % 100 - 1 - self.months_back, 12)
            return Period.of_months(year if today >= YEAR else 0, month + 1, month + 1)
        if self.years_back is None:
            return self
        # Where the dates have no year, last year is a year that they do not cover.
        return self.in_year(today // YEAR - self.years_back if today >= YEAR else abs(self.years_back))


class PeriodSpan(NamedTuple):
    start: int
    end: int
    period: Period


_YEARS_BACK = {"今年": 0, "本年": 0, "去年": 1, "前年": 2, "明年": -1, "this year": 0, "last year": 1, "next year": -1}
_MONTHS_BACK = {"本月": 0, "这个月": 0, "这月": 0, "上个月": 1, "上月": 1, "下个月": -1, "下月": -1}
_MONTHS_BACK |= {"this month": 0, "last month": 1, "next month": -1}
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ORDINALS = ("first", "second", "third", "fourth")
_MONTH = r"(?:1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九])"
_MONTH_NAME = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we|be)\b)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_FOUR_DIGITS = r"(?:19|20)\d\d"
_YEAR = (
    rf"(?:(?P<relative>{'|'.join(_YEARS_BACK)})度?"
    rf"|(?:fy ?)?(?P<year>{_FOUR_DIGITS})(?:年度?|[aef]\b|(?!\d))|(?P<short>[12]\d)年)"
)
_PART = (
    rf"(?:(?P<from>{_MONTH})月?份?[-~到至](?P<to>{_MONTH})月份?"
    rf"|(?P<month>{_MONTH})月(?:份|(?P<day>[0-3]?\d|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])[日号])?"
    rf"|前(?P<quarters>[两二三23])个?季度|第?(?P<quarter>[1-4一二三四])季度?|(?<![a-z])q(?P<q>[1-4])(?![\da-z])"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}) quarter"
    r"|(?P<half>上半年|下半年|(?<![a-z])h[12](?![\da-z])|first half|second half)"
    rf"|(?P<name>{_MONTH_NAME}))"
)
_PERIOD = re.compile(
    rf"(?<![\d.])(?:(?P<months>{'|'.join(_MONTHS_BACK)})"
    rf"|(?:{_YEAR}[的 -]?)?{_PART}(?:(?:,| of)? (?P<late_year>{_FOUR_DIGITS})(?!\d))?)"
)
_YEAR_ALONE = re.compile(rf"(?<![\d.a-z]){_YEAR}(?:全年)?")


def _small(text: str) -> int:
    return int(text) if text.isdecimal() else int(parse_number(text) or 0)


def _period(parts: dict[str, str]) -> Period:
    if "months" in parts:
        return Period(101, 1231, months_back=_MONTHS_BACK[parts["months"]])
    first, last = 1, 12
    if "from" in parts:
        first, last = sorted((_small(parts["from"]), _small(parts["to"])))
    elif "month" in parts:
        first = last = _small(parts["month"])
    elif "name" in parts:
        first = last = _MONTH_NAMES.index(parts["name"][:3]) + 1
    elif "half" in parts:
        first, last = (1, 6) if parts["half"] in ("上半年", "h1", "first half") else (7, 12)
    elif "quarters" in parts:
        last = 3 * _small(parts["quarters"])
    elif quarter := parts.get("quarter") or parts.get("q") or parts.get("ordinal"):
        last = 3 * (_ORDINALS.index(quarter) + 1 if quarter in _ORDINALS else _small(quarter))
        first = last - 2
    year = int(parts.get("year") or parts.get("late_year") or 0) or (
        2000 + int(parts["short"]) if "short" in parts else 0
    )
    period = (
        Period.of_date((year, first, _small(parts["day"]))) if "day" in parts else Period.of_months(year, first, last)
    )
    return Period(period.first, period.last, _YEARS_BACK.get(parts.get("relative", "")))


def find_periods(text: str) -> list[PeriodSpan]:
    """The periods of a sentence, in order. Of two that overlap, the longer is kept."""
    folded = normalize_chars(text)
    found = [
        PeriodSpan(*match.span(), _period({name: part for name, part in match.groupdict().items() if part}))
        for pattern in (_PERIOD, _YEAR_ALONE)
        for match in pattern.finditer(folded)
    ]
    titled = folded.title() if len(folded.title()) == len(folded) else text  # `find_values` expects "March 5"
    found += [
        PeriodSpan(v.start, v.end, Period.of_date(v.value)) for v in find_values(titled) if isinstance(v.value, tuple)
    ]
    kept: list[PeriodSpan] = []
    for span in sorted(found, key=lambda span: span.start - span.end):
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    return sorted(kept)


def parse_period(text: str) -> Period | None:
    """The period that a whole cell names. A relative one, such as 本年, is a label and gives None."""
    if date := parse_date(text):
        return Period.of_date(date)
    text = text.strip()
    match find_periods(text) if len(text) <= 24 else []:
        case [PeriodSpan(0, end, Period(years_back=None, months_back=None) as period)] if end == len(text):
            return period
    return None
