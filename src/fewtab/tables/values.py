"""Numbers and dates as Chinese and English tables write them: in a whole cell, or inside a sentence."""

import calendar
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

type Date = tuple[int | None, int | None, int | None]  # year, month, day
type ColumnType = Literal["text", "number", "date"]
type CellType = Literal["empty", "text", "number", "date"]


class Value(NamedTuple):
    """A number or date at `text[start:end]`. The span takes in 万, 亿 and %, but no unit."""

    start: int
    end: int
    kind: Literal["number", "date"]
    value: float | Date


LONGEST_VALUE = 48  # characters; a longer cell is prose
_PLACEHOLDERS = frozenset({"", "暂无", "不详", "未知", "n/a", "N/A", "null", "NULL", "?", "？"})
_DASHES = "-–—－_/\\… \t\n\u00a0\u3000"

_DIGITS = {
    character: digit
    for digit, forms in enumerate(("零〇○", "一壹", "二贰两", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"))
    for character in forms
}
_POWERS = {"十": 1, "拾": 1, "百": 2, "佰": 2, "千": 3, "仟": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_ENGLISH_POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_DIGIT = f"[{''.join(_DIGITS)}]"
# In 5千克 and 3百分点 the second character belongs to the unit.
_POWER = f"(?:(?!千[克米瓦卡焦伏帕赫]|百分|百帕)[{''.join(_POWERS)}])"
_DECIMAL = r"(?:\d{1,3}(?:[,\u00a0\u202f]\d{3})+(?!\d)|\d+)(?:[.．]\d+)?"
ARABIC = (
    rf"(?:{_DECIMAL}|\.\d+)(?:[eE][-+]\d\d?\b| (?:{'|'.join(_ENGLISH_POWERS)})\b"
    rf"|(?: ?[多余]?{_POWER}{{1,3}}(?:{_DECIMAL}{_POWER}{{1,2}})*(?:\d{{1,4}}(?![\d.]))?))?"
)
CHINESE = rf"(?:{_DIGIT}|[十拾])(?:{_DIGIT}|{_POWER}){{0,30}}(?:点{_DIGIT}{{1,12}}{_POWER}{{0,2}})?"
_CHINESE_UNIT = (
    "(?:人民币|(?:平方|立方)?(?:千米|公里|厘米|毫米|微米|纳米|分米|英寸|英尺|英里|海里|米)|平米|平方|立方|公顷|公斤|公分"
    "|[千毫微]?[克升瓦伏安卡焦帕]时?|[美欧日港韩澳加]元|港币|英镑|小时|分钟|毫秒|个月|周岁|周年|摄氏度|个?百分点|马力|像素"
    "|分贝|[千兆]?赫兹|[人架台]次|[元块角分秒天日周年岁吨斤磅亩寸尺里度倍个人名位次件台辆架艘只头条张本册套户家所座间层楼"
    "栋项种类场局届期集章页篇首部枚颗粒片包袋盒箱瓶罐支根双对份股手笔票级档号星核轮站路班组队例起株棵床兆折])"
)
_UNIT = rf"(?:{_CHINESE_UNIT}|[A-Za-zμΩ]{{1,6}}[23²³]?|[%％‰℃℉㎡㎏㎝㎜㎞€$]|°[CF]?)"
_SIGN = "[-−－负]"
NUMERAL_WORDS = ("三星", "十分", "一起", "一部", "五台", "六安")  # a numeral and a unit by their characters only

PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_NUMBER_CELL = re.compile(
    rf"(?:大约|约|近|共|第|超过|人民币|百分之|[~≈<>≤≥＜＞+]|RMB|US|HK)? ?(?P<sign>{_SIGN})?[¥￥$€£]? ?"
    rf"(?:(?P<arabic>{ARABIC})[多余]? ?(?:{_UNIT}(?:[/每·]\d*{_UNIT})?|[(（]{_UNIT}[)）])?"
    rf"|(?P<chinese>{CHINESE})[多余]?{_CHINESE_UNIT}?)(?:左右|以上|以下|以内|整|起|\+)?"
)
_NUMBER_IN_TEXT = (
    rf"(?:百分之)?(?P<sign>(?<![\dA-Za-z%]){_SIGN}(?=\d)|负)?"
    rf"(?:(?<![\d.])(?P<arabic>{ARABIC})[%％]?|(?P<chinese>{CHINESE}))"
)
_UNIT_AHEAD = re.compile(_CHINESE_UNIT)
_TERMS = re.compile(r"[\d.]+|.")

_SMALL = r"(?:\d\d?|[一二三四五六七八九十]{1,3})"
_YEAR = r"(?:1\d|2[01])\d\d"
_MONTH_NAME = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
# A group's first letter says what it holds: year, month or day; `a` and `b` are a day and month in either order.
_DATE = (
    r"(?<![\d.])(?:"
    rf"(?:(?P<era>公元前?)(?P<y0>\d{{1,4}})|(?P<y1>{_YEAR}|[一二]{_DIGIT}{{3}}|\d{{3}}(?=年{_SMALL}月))) ?年"
    rf"(?: ?(?P<m1>{_SMALL}) ?月(?: ?(?P<d1>{_SMALL})(?: ?[日号]|$))?)?"
    rf"|(?P<m2>{_SMALL}) ?月(?: ?(?P<d2>{_SMALL}) ?[日号])?"
    rf"|(?P<y3>{_YEAR})(?P<separator>[-/.])(?P<m3>\d\d?)(?P=separator)(?P<d3>\d\d?)(?!\d)"
    rf"|(?P<y4>{_YEAR})[-/](?P<m4>0\d|1[0-2])(?![-/]?\d)"
    rf"|(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<y5>{_YEAR})(?!\d)"
    rf"|(?P<d6>\d\d?)[ -](?P<m6>{_MONTH_NAME})\b(?:\.?,?[ -](?P<y6>{_YEAR})(?!\d))?"
    rf"|(?P<m7>{_MONTH_NAME})\.?(?= \d)(?: (?P<d7>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<y7>{_YEAR})(?!\d))?"
    r")"
)
_DATE_CELL = re.compile(rf"{_DATE}(?:[ T]?\d\d?[:：]\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?|份|度|[初底末])?")
# The look-ahead lets the search pass over ordinary characters without trying every alternative.
_VALUE_IN_TEXT = re.compile(rf"(?=[\d.JFMASOND公百十拾]|{_SIGN}|{_DIGIT})(?:(?P<date>{_DATE})|{_NUMBER_IN_TEXT})")


def _numeral(text: str) -> float | None:
    """The value of digits and powers of ten in any mix: 三百五, 1亿2000万, 二〇二四."""
    groups: list[tuple[float, int]] = []  # (amount, the power of ten that closed it), largest first
    pending: float | None = None
    power = 0
    for term in _TERMS.findall(text):
        if term in _POWERS:
            power = _POWERS[term]
            smaller = [pending] if pending is not None else []
            while groups and (groups[-1][1] < power or groups[-1][1] == power >= 8):
                smaller.append(groups.pop()[0])
            if groups and groups[-1][1] == power:
                return None
            groups.append(((sum(smaller) if smaller else 1) * 10**power, power))
            pending = None
        else:
            digits = _DIGITS[term] if term in _DIGITS else float(term)
            if groups and pending:  # 十七八 is a guess between two numbers
                return None
            pending = (pending or 0) * 10 + digits
            if digits == 0 or len(term) > 1:
                power = 0
    # A last lone digit takes the next power down: 三百五 is 350, but 三百零五 is 305.
    return float(sum(amount for amount, _ in groups) + (pending or 0) * 10 ** max(power - 1, 0))


def _arabic(text: str) -> float | None:
    text = text.replace(",", "").replace("\u00a0", "").replace("\u202f", "").replace("．", ".")
    if text.isdecimal() and (len(text) > 15 or (len(text) > 2 and text[0] == "0")):
        return None  # a code, such as 0571 or an identity number
    digits, _, word = text.partition(" ")
    if word in _ENGLISH_POWERS:
        return float(f"{digits}e{_ENGLISH_POWERS[word]}")
    try:
        return float(text)
    except ValueError:
        value = _numeral(text.replace(" ", "").replace("多", "").replace("余", ""))
        return value and round(value, 6)  # 1.1万 is 11000, not 11000.000000000002


def _chinese(text: str) -> float | None:
    whole, _, fraction = text.partition("点")
    if len(whole) == 2 and whole[0] in _DIGITS and whole[1] in _DIGITS:
        return None  # 三五, 五一 and 七八 are names and guesses
    value = _numeral(whole)
    if value is None or not fraction:
        return value
    return _arabic(f"{value:.0f}." + "".join(str(_DIGITS.get(character, character)) for character in fraction))


def matched_number(match: re.Match[str]) -> float | None:
    """The value of a match that has the groups `sign`, and `arabic` or `chinese`."""
    value = _arabic(match["arabic"]) if match["arabic"] else _chinese(match["chinese"])
    return -value if value and match["sign"] else value


def _date_part(text: str) -> int:
    if text.isdecimal():
        return int(text)
    return _MONTHS.index(text[:3].lower()) + 1 if text.isascii() else int(_numeral(text) or 0)


def _date(match: re.Match[str]) -> Date | None:
    parts: dict[str, int] = {}
    for name, text in match.groupdict().items():
        if text and len(name) <= 2:
            parts[name[0]] = _date_part(text)
    year, month, day = parts.get("y"), parts.get("m"), parts.get("d")
    if "a" in parts:
        month, day = sorted((parts["a"], parts["b"]))
        if 0 < month < day <= 12:  # 01/02/2024 reads two ways; only its year is certain
            return year, None, None
    if month is not None and not 1 <= month <= 12:
        return None
    if month and day is not None and not 1 <= day <= calendar.monthrange(year or 2000, month)[1]:
        return None
    if year is None and month is not None and day is None and match["m7"]:
        return None  # "May 300"
    return (-year if year and match["era"] == "公元前" else year), month, day


@lru_cache(maxsize=1 << 16)
def _short_cell(text: str) -> tuple[CellType, float | Date | None]:
    text = text.strip()
    if PLAIN_NUMBER.fullmatch(text):  # most numbers, at a fifth of the cost
        return "number", float(text)
    if text.strip(_DASHES) in _PLACEHOLDERS:
        return "empty", None
    if (match := _DATE_CELL.fullmatch(text)) and (date := _date(match)):
        return "date", date
    if (
        text not in NUMERAL_WORDS
        and (match := _NUMBER_CELL.fullmatch(text))
        and (number := matched_number(match)) is not None
    ):
        return "number", number
    return "text", None


def _cell(text: str) -> tuple[CellType, float | Date | None]:
    return _short_cell(text) if len(text) <= LONGEST_VALUE else ("text", None)


def cell_type(text: str) -> CellType:
    """Dashes and words like 暂无 count as empty; codes such as 0571 are text."""
    return _cell(text)[0]


def parse_number(text: str) -> float | None:
    """The number that a whole cell states, less its unit: 3.5万 is 35000, 12% is 12 and 180cm is 180."""
    value = _cell(text)[1]
    return value if isinstance(value, float) else None


def parse_date(text: str) -> Date | None:
    """The date that a whole cell states. Parts that it leaves out, or leaves ambiguous, are None."""
    value = _cell(text)[1]
    return value if isinstance(value, tuple) else None


def column_type(cells: Iterable[str]) -> ColumnType:
    """The type of at least two thirds of the cells that are not empty, or else text."""
    counts = Counter(map(cell_type, cells))
    filled = counts.total() - counts["empty"]
    if filled and 3 * counts["number"] >= 2 * filled:
        return "number"
    return "date" if filled and 3 * counts["date"] >= 2 * filled else "text"


def _is_quantity(match: re.Match[str]) -> bool:
    """Whether Chinese numerals count something: 三个 and 第一 do; 三星, 一共 and 哪一个 do not."""
    numeral, text, start = match["chinese"], match.string, match.start("chinese")
    before = text[start - 1 : start]
    if len(numeral) > 1 or before in ("第", "之", "前", "负"):
        return True
    unit = _UNIT_AHEAD.match(text, match.end())
    if unit is None or numeral + unit[0] in NUMERAL_WORDS:
        return False
    return numeral != "一" or before not in ("哪", "这", "那", "每", "唯", "同", "某", "另", "上", "下", "统")


def find_values(text: str) -> list[Value]:
    """The numbers and dates in a sentence, in order and without overlap."""
    values = []
    for match in _VALUE_IN_TEXT.finditer(text):
        if match["date"]:
            if date := _date(match):
                values.append(Value(*match.span(), "date", date))
        elif (match["arabic"] or _is_quantity(match)) and (number := matched_number(match)) is not None:
            values.append(Value(*match.span(), "number", number))
    return values
