"""Numbers as a spreadsheet's format codes show them (ECMA-376 part 1, 18.8.31).

What changes a number's meaning or spelling is applied: units, currencies, percent, scaling and padding zeros. No digit
is rounded away, there are no thousands separators, a negative number has a minus sign, and dates are ISO.
"""

import operator
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial

from fewtab.tables.files.cells import cell_text, float_text

type Formatter = Callable[[float], str]

EAST_ASIAN_DATES = (*range(27, 37), *range(50, 59))  # ids of built-in formats whose codes depend on the locale
# The built-in currency formats have no symbol here: it depends on the reader's locale.
BUILTIN_FORMATS = {
    **dict.fromkeys((1, 3, 5, 6, 37, 38, 41, 42), "0"),
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    **dict.fromkeys((14, 15, 16, 17, 22, *EAST_ASIAN_DATES), "yyyy-mm-dd"),
    **dict.fromkeys((18, 20, 32), "h:mm"),
    **dict.fromkeys((19, 21, 33, 45), "h:mm:ss"),
    9: "0%",
    10: "0.00%",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
}
EPOCH_1900 = datetime(1899, 12, 30)
EPOCH_1904 = datetime(1904, 1, 1)

_MAX_CODE = 255  # characters; Excel's own limit
_TOKEN = re.compile(r'"[^"]*"|[\\!_*].|\[[^\]]*\]|general|G/通用格式|AM/PM|A/P|E[+-]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_PLACEHOLDERS = ("0", "#", "?", "general", "g/通用格式")
_SIGNS = " +-−▲▼△▽↑↓"


def _literal(token: str) -> str:
    """The text that a token puts beside the digits."""
    if token.startswith("[$"):  # a currency and its locale: [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\!':
        return token[1:-1] if token[0] == '"' else token[1:]
    return "" if token[0] in "[_*,.@" else token


@dataclass(frozen=True, slots=True)
class _NumberSection:
    prefix: str
    suffix: str
    shift: int  # the power of ten by which the value is multiplied
    whole_digits: int  # the least number shown before the point
    decimals: int  # the least number shown after it
    template: tuple[str, ...]  # the digits' tokens, if text stands among them: 000-0000-0000

    def __call__(self, value: float) -> str:
        if not (self.shift or self.template) and 1 <= value < 1e9 and self.whole_digits < 2 and self.decimals < 7:
            digits = f"{value:.{self.decimals}f}"
            if float(digits) == value:  # the usual case: the format shows every digit
                return f"{self.prefix}{digits}{self.suffix}"
        digits = float_text(abs(value))
        if self.shift or ("e" in digits and self.decimals and 1e-20 < abs(value) < 1):
            digits = f"{Decimal(digits).scaleb(self.shift).normalize():f}"
        if "e" not in digits:
            whole, _, fraction = digits.partition(".")
            whole, fraction = whole.zfill(self.whole_digits), fraction.ljust(self.decimals, "0")
            if self.template:
                whole = self._spread(whole)
            digits = f"{whole}.{fraction}" if fraction else whole
        return f"{'-' if value < 0 else ''}{self.prefix}{digits}{self.suffix}"

    def _spread(self, digits: str) -> str:
        left, shown = list(digits), ""
        for token in reversed(self.template):
            if left:
                shown = (left.pop() if token in _PLACEHOLDERS else _literal(token)) + shown
        return "".join(left) + shown


def _affixes(before: list[str], after: list[str]) -> tuple[str, str]:
    """The text on either side of the digits, less the brackets, arrows and signs that mark a gain or a loss."""
    prefix, suffix = "".join(map(_literal, before)), "".join(map(_literal, after))
    if re.search("[(（]", prefix) and re.search("[)）]", suffix):
        prefix, suffix = re.sub("[(（]", "", prefix), re.sub("[)）]", "", suffix)
    prefix = prefix.lstrip(_SIGNS)
    if (bare := prefix.rstrip(_SIGNS)) and unicodedata.category(bare[-1]) == "Sc":
        prefix = bare
    return prefix, suffix.rstrip(_SIGNS)


def _number_section(tokens: list[str]) -> Formatter:
    places = [i for i, token in enumerate(tokens) if token.lower() in _PLACEHOLDERS]
    if not places:  # a word in place of the number: [=1]"男"
        word = "".join(map(_literal, tokens)).strip()
        return (lambda _: word) if any(map(str.isalpha, word)) else float_text
    before, body, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    prefix, suffix = _affixes(before, after)
    shift = 2 * tokens.count("%") - 3 * next((i for i, token in enumerate(after) if token != ","), len(after))
    if any(token.upper() in ("E+", "E-") for token in body) or ("/" in body and "?" in body):
        return _NumberSection(prefix, suffix, shift, 0, 0, ())  # scientific, or a fraction
    body = ["."] * (before[-1:] == ["."]) + body
    point = next((i for i, token in enumerate(body) if "." in (token, _literal(token))), len(body))
    whole, fraction = body[:point], body[point + 1 :]
    if fraction and body[point] != ".":  # a point that is only text scales the value: 0\.0,"万"
        shift -= sum(token in _PLACEHOLDERS for token in fraction)
    has_text = any(_literal(token).strip() for token in whole if token.lower() not in _PLACEHOLDERS)
    return _NumberSection(prefix, suffix, shift, whole.count("0"), fraction.count("0"), tuple(whole) * has_text)


def _date(epoch: datetime, decimals: int, value: float) -> str:
    if epoch == EPOCH_1900 and 0 < value < 60:
        value += 1  # Excel counts a 29 February 1900
    try:
        return cell_text(epoch + timedelta(seconds=round(value * 86400, decimals)))
    except OverflowError:
        return float_text(value)


def _clock(elapsed: bool, with_seconds: bool, decimals: int, value: float) -> str:
    """A time of day, or with `elapsed` a duration whose hours run past 24."""
    minutes, seconds = divmod(round(abs(value) * 86400, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    text = f"{'-' if value < 0 else ''}{hours if elapsed else hours % 24:02}:{minutes:02}"
    return f"{text}:{seconds:0{3 + decimals if decimals else 2}.{decimals}f}" if with_seconds else text


def _section(tokens: list[str], epoch: datetime) -> Formatter:
    """The formatter for one of the parts of a code that semicolons separate."""
    code = "".join(token for token in tokens if len(token) == 1).lower()
    elapsed = any(map(_ELAPSED.fullmatch, tokens))
    fraction = re.search(r"(?:s|^)\.(0+)", code)
    has_digits = re.search("[0#?]", code) and not (fraction and (elapsed or "s" in code))
    if has_digits or not (elapsed or re.search("[ymdhs]|aaa", code)):
        return _number_section(tokens)
    decimals = min(len(fraction[1]), 6) if fraction else 0
    date = partial(_date, epoch, decimals)
    if not elapsed and (re.search("[yd]|aaa", code) or not re.search("[hs]", code)):
        return date
    clock = partial(_clock, elapsed, "s" in code or "[s" in "".join(tokens).lower(), decimals)
    # A full timestamp that is shown as a time keeps its date.
    return clock if elapsed else lambda value: clock(value) if value < 61 else date(value)


@lru_cache(maxsize=1024)
def formatter(code: str, epoch: datetime = EPOCH_1900) -> Formatter:
    """The function that gives a number's text in this format. `epoch` is the workbook's day 0."""
    if code.lower() in ("", "general", "@") or len(code) > _MAX_CODE:
        return float_text
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    sections = [tokens for tokens in sections[:3] if "@" not in tokens] or [[]]
    formatters = [_section(tokens, epoch) for tokens in sections]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]

    def by_condition(value: float) -> str:
        for condition, show in zip(conditions, formatters, strict=True):
            if not condition or _COMPARISONS[condition[1]](value, float(condition[2])):
                return show(value)
        return float_text(value)

    def by_sign(value: float) -> str:
        """Zero takes the positive section, since its own is mostly a dash."""
        if value >= 0:
            return positive(value)
        text = negative(value)
        return text.removeprefix("-") if worded else text

    if any(conditions):
        return by_condition
    positive, negative = formatters[0], formatters[min(1, len(formatters) - 1)]
    if not isinstance(positive, _NumberSection):
        return lru_cache(maxsize=1024)(positive)  # dates repeat, and are slow to format
    if not isinstance(negative, _NumberSection):
        return positive
    worded = negative.prefix != positive.prefix and negative.prefix.isalpha()  # "增"0;"减"0 gives the sign in a word
    return positive if negative == positive else by_sign


def style_formatters(format_ids: list[int], codes: dict[int, str], epoch: datetime) -> Callable[[int], Formatter]:
    """A look-up from a cell's style to its formatter, given each style's format id and the workbook's own codes."""
    known = BUILTIN_FORMATS | codes
    return lambda style: formatter(known.get(format_ids[style], "") if 0 <= style < len(format_ids) else "", epoch)


def date_text(show: Formatter, epoch: datetime, iso: str) -> str:
    """The text of a date or time that a file stores in ISO form, and not as a number of days."""
    iso = iso.strip()
    try:
        moment = datetime.fromisoformat(iso if "-" in iso[:5] else f"1899-12-31T{iso.lstrip('T')}")
    except ValueError:
        return iso
    moment = moment.replace(tzinfo=None)
    if datetime(1899, 12, 30) <= moment < datetime(1900, 3, 1):  # a time or a duration, counted from Excel's day 0
        days = max(moment - datetime(1899, 12, 31), moment - datetime.combine(moment, time.min))
        return cell_text(moment.time()) if show is float_text else show(days / timedelta(days=1))
    if show is float_text or moment < epoch:
        return cell_text(moment)
    return show((moment - epoch) / timedelta(days=1))
