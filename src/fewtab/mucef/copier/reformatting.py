"""Finds a text's numbers and dates, and rewrites them in common formats and in a column's format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fewtab.synthesis.dates import DATE_FORMATS, date_spellings, spell_date
from fewtab.tables.values import Value, cell_type, find_values, parse_date

_PARTIAL_DATES = {
    "en": ("{d} {month}", "{month} {d}", "{month} {y}", "{mon} {d}", "{d} {mon}"),
    "zh": ("{y}年{m}月", "{m}月{d}日", "{y}-{m:02}"),
}
_RARE_DATES = (
    "{y}/{m:02}/{d:02}",
    "{y}.{m:02}.{d:02}",
    "{y}-{m}-{d}",
    "{m}/{d}/{y}",
    "{d}/{m}/{y}",
    "{d:02}.{m:02}.{y}",
)
_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen twenty"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
    " fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_SMALL = {word: n for names in (_CARDINALS, _ORDINALS) for n, word in enumerate(names.split())} | {"twice": 2} | _TENS
_NUMBER_WORD = re.compile(rf"\b(?:({'|'.join(_TENS)})[- ])?({'|'.join(_SMALL)})\b", re.IGNORECASE)
_ORDINAL_DAY = re.compile(r"(?<=\d)(?:st|nd|rd|th)(?: of)?(?= [A-Z])")
_AFFIXED = re.compile(r"(\D{0,4}?)(\d[\d,]*(?:\.\d+)?)(\D{0,6})")
_SCALES = {"万": 1e4, "亿": 1e8}

# The reformatting rules, each a feature of the scorer. DATE is the first of five, one for each of DATE_FORMATS.
RULES = 14
DATE, PART, COLUMN_DATE, NUMBER, ORDINAL, COLUMN_NUMBER, RANGE, SHORT_RANGE, BRACKETED, SEASON = 0, 5, *range(6, 14)


class Reformatted(NamedTuple):
    text: str
    start: int
    end: int
    rule: int


class Style(NamedTuple):
    """How a column writes its dates or numbers."""

    date: str = ""  # a format string
    number: tuple[str, str, bool] | None = None  # the prefix, the suffix, and whether thousands have commas


def style_of(cells: Sequence[str]) -> Style:
    """The commonest number format among the cells or, if none is a number, the commonest date format."""
    formats = (
        *DATE_FORMATS["en"],
        *DATE_FORMATS["zh"],
        *_PARTIAL_DATES["en"],
        *_PARTIAL_DATES["zh"],
        *_RARE_DATES,
        "{y}年",
    )
    dates = Counter(
        form for cell in cells if (date := parse_date(cell)) for form, text in spell_date(date, formats) if text == cell
    )
    numbers = [found for cell in cells if cell_type(cell) == "number" and (found := _AFFIXED.fullmatch(cell))]
    if not numbers:
        return Style(max(dates, key=dates.__getitem__, default=""))
    affixes = Counter((found[1], found[3]) for found in numbers).most_common(1)[0][0]
    return Style(number=(*affixes, any("," in found[2] for found in numbers)))


def has_style(text: str, style: Style) -> bool:
    """Whether `text` is a date in the style's format, or a number with its prefix and suffix."""
    found = style_of([text])
    return found.number[:2] == style.number[:2] if found.number and style.number else found == style != Style()


def values_in(text: str) -> list[Value]:
    """The text's numbers and dates, including English number words and dates such as 25th July 2009."""
    cuts = [found.span() for found in _ORDINAL_DAY.finditer(text)]

    def original(offset: int) -> int:
        for start, end in cuts:
            offset += (end - start) * (offset > start)
        return offset

    found = [
        value._replace(start=original(value.start), end=original(value.end))
        for value in find_values(_ORDINAL_DAY.sub("", text))
    ]
    for word in _NUMBER_WORD.finditer(text):
        number = _TENS.get((word[1] or "").lower(), 0) + _SMALL.get(word[2].lower(), 0)
        found.append(Value(*word.span(), "number", float(number)))
    return sorted(found, key=lambda value: value.start)


def _plain(number: float, commas: bool = False) -> str:
    return f"{number:,.15g}" if commas else f"{number:.15g}"


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _spellings(value: Value, written: str, language: str, styles: Sequence[Style]) -> Iterator[tuple[str, int]]:
    """Other ways to write one value, each with its rule."""
    if isinstance(value.value, tuple):
        yield from ((text, DATE + i) for i, text in enumerate(date_spellings(value.value, language)))
        yield from ((text, PART) for _, text in spell_date(value.value, _PARTIAL_DATES[language]))
        yield from ((text, COLUMN_DATE) for _, text in spell_date(value.value, [s.date for s in styles if s.date]))
        return
    number = value.value
    as_written = written.replace(",", "").rstrip("%％")
    is_digits = as_written.replace(".", "").lstrip("-").isdecimal()
    if not is_digits:
        yield _plain(number, language == "en"), NUMBER
    if language == "en" and number.is_integer() and 0 < number < 100:
        yield _ordinal(int(number)), ORDINAL
    if language == "en" and is_digits and 1850 < number < 2100 and len(written) == 4:
        yield f"{number:.0f}–{(number + 1) % 100:02.0f}", SEASON
    for prefix, suffix, commas in (style.number for style in styles if style.number):
        scale = _SCALES.get(suffix.strip()[:1], 1)
        digits = as_written if is_digits and scale == 1 and not commas else _plain(round(number / scale, 8), commas)
        yield prefix + digits + suffix, COLUMN_NUMBER


def reformat(text: str, values: Sequence[Value], language: str, styles: Sequence[Style]) -> Iterator[Reformatted]:
    """Each value in other formats, and each two neighbouring values as a range or as "a (b)"."""
    for value in values:
        for spelled, rule in _spellings(value, text[value.start : value.end], language, styles):
            yield Reformatted(spelled, value.start, value.end, rule)
    for first, second in pairwise(values):
        gap, one, other = text[first.end : second.start], text[first.start : first.end], text[second.start : second.end]
        if first.end > second.start or len(gap) > 24:
            continue
        if "(" in gap:
            yield Reformatted(f"{one} ({other})", first.start, second.end, BRACKETED)
            continue
        yield Reformatted(f"{one}–{other}", first.start, second.end, RANGE)
        if len(one) == len(other) == 4 and one[:2] == other[:2] and other.isdecimal():
            yield Reformatted(f"{one}–{other[2:]}", first.start, second.end, SHORT_RANGE)
