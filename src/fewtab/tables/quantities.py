"""Numbers with their units and scales (500克, $5M, 3.5万元), and conversion between units of one dimension."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from fewtab.tables.values import (
    ARABIC,
    CHINESE,
    LONGEST_VALUE,
    NUMERAL_WORDS,
    PLAIN_NUMBER,
    find_values,
    matched_number,
)

# For each dimension, the spellings of its units by their size in the base unit, which is the one of size 1.
_DIMENSIONS: dict[str, dict[float, str]] = {
    "CNY": {1: "元 块 块钱 人民币 元人民币 ¥ RMB CNY yuan", 0.1: "角"},
    "USD": {1: "美元 美金 $ US$ USD dollar dollars", 0.01: "美分 cent cents"},
    "EUR": {1: "欧元 € EUR euro euros"},
    "GBP": {1: "英镑 £ GBP"},
    "JPY": {1: "日元 JP¥ JPY yen"},
    "HKD": {1: "港元 港币 HK$ HKD"},
    "KRW": {1: "韩元 ₩ KRW"},
    "TWD": {1: "新台币 NT$ TWD"},
    "AUD": {1: "澳元 A$ AUD"},
    "CAD": {1: "加元 C$ CAD"},
    "INR": {1: "卢比 ₹ INR"},
    "ratio": {0.01: "% percent pct 个百分点 百分点", 0.001: "‰", 0.1: "成"},
    "mass": {
        1e-9: "微克 μg",
        1e-6: "毫克 mg",
        1e-3: "克 g gram grams",
        0.028349523125: "盎司 oz",
        0.05: "两",
        0.45359237: "磅 lb lbs",
        0.5: "斤",
        1: "千克 公斤 kg kgs kilogram kilograms",
        1e3: "吨 t ton tons tonne tonnes",
    },
    "length": {
        1e-9: "纳米 nm",
        1e-6: "微米 μm",
        1e-3: "毫米 mm",
        0.01: "厘米 公分 cm",
        0.0254: "英寸 寸 inch inches",
        0.1: "分米",
        0.3048: "英尺 ft feet",
        1: "米 m meter meters metre metres",
        1e3: "千米 公里 km",
        1609.344: "英里 mi mile miles",
        1852: "海里",
    },
    "area": {
        1e-4: "平方厘米 cm2",
        0.09290304: "平方英尺 sqft",
        1: "平方米 平米 平方 m2 sqm",
        2000 / 3: "亩",
        1e4: "公顷 ha",
        1e6: "平方公里 平方千米 km2",
    },
    "volume": {1e-3: "毫升 立方厘米 mL cc cm3", 1: "升 公升 L liter liters litre litres", 1e3: "立方米 立方 m3 CBM"},
    "time": {
        1e-3: "毫秒 ms",
        1: "秒 秒钟 s sec second seconds",
        60: "分钟 min mins minute minutes",
        3600: "小时 个小时 时 h hr hrs hour hours",
        86400: "天 日 day days",
        604800: "周 星期 个星期 week weeks",
    },
    "months": {1: "个月 月 month months", 3: "季度 个季度", 12: "年 year years yr yrs"},
    "age": {1: "岁 周岁"},
    "power": {1: "瓦 W", 735.49875: "马力", 1e3: "千瓦 kW", 1e6: "兆瓦 MW"},
    "energy": {
        1: "焦 焦耳 J",
        1e3: "千焦 kJ",
        3600: "瓦时 Wh",
        4184: "千卡 大卡 kcal",
        3.6e6: "千瓦时 kWh",
        3.6e9: "MWh",
    },
    "voltage": {1: "伏 V", 1e3: "千伏 kV"},
    "current": {1e-3: "毫安 mA", 1: "安培 A"},
    "charge": {1e-3: "毫安时 mAh", 1: "安时 Ah"},
    "pressure": {1: "帕 Pa", 100: "百帕 hPa", 1e3: "千帕 kPa", 1e6: "兆帕 MPa"},
    "frequency": {1: "赫兹 Hz", 1e3: "千赫 kHz", 1e6: "兆赫 MHz", 1e9: "GHz"},
    "data": {1: "字节", 2**10: "KB", 2**20: "MB", 2**30: "GB", 2**40: "TB"},
    "°C": {1: "°C 摄氏度"},
    "人": {1: "人 名 位"},
}
# Each of these is a dimension by itself.
_COUNTERS = (
    *"个次件台辆架艘只头条张本册套户家所座间层栋项种类场届期集章页篇首部枚颗粒片包袋盒箱瓶罐桶卷支根双对份股手笔单票班组例起株棵床把度分倍折级",
    *("人次", "台次", "架次", "人天", "工作日", "个工作日", "分贝", "像素", "°F", "dB", "rpm", "pcs", "units"),
)
_SCALES = {
    "百": 1e2,
    "千": 1e3,
    "万": 1e4,
    "十万": 1e5,
    "百万": 1e6,
    "千万": 1e7,
    "亿": 1e8,
    "十亿": 1e9,
    "万亿": 1e12,
    **dict.fromkeys(("k", "thousand", "thousands", "'000", "000s", "000"), 1e3),
    **dict.fromkeys(("m", "mm", "mn", "million", "millions"), 1e6),
    **dict.fromkeys(("b", "bn", "billion", "billions"), 1e9),
    "w": 1e4,
    "萬": 1e4,
    "億": 1e8,
    "trillion": 1e12,
}
CURRENCIES = frozenset(dimension for dimension in _DIMENSIONS if len(dimension) == 3 and dimension.isupper())


class Unit(NamedTuple):
    """万元 is ("CNY", 1e4, 1e4), 斤 is ("mass", 0.5, 1) and 元/斤 is ("CNY/mass", 2, 1)."""

    dimension: str  # "" for a bare scale, such as 万
    factor: float  # its size in the dimension's base unit, scale included
    scale: float = 1.0


_UNITS = {counter: Unit(counter, 1.0) for counter in _COUNTERS} | {
    name: Unit(dimension, float(factor))
    for dimension, sizes in _DIMENSIONS.items()
    for factor, names in sizes.items()
    for name in names.split()
}
_UNITS_IN_ANY_CASE = {name.lower(): unit for name, unit in _UNITS.items() if len(name) > 1 or name == "L"}


def _any_of(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_SCALE = f"(?i:{_any_of(list(_SCALES))})"
_SCALED_UNIT = (
    re.compile(rf"(?P<scale>{_SCALE}) ?(?:of )?(?P<name>.+)"),
    re.compile(rf"(?P<name>.+?),? ?(?:in )?(?P<scale>{_SCALE})"),
)
_CURRENCY = rf"(?:(?<![A-Za-z])(?:(?:US|HK|NT|A|C)\$|JP¥|RMB|{'|'.join(sorted(CURRENCIES))})|人民币|[¥￥$€£₩₹])"
_CURRENCY_BEFORE = re.compile(rf"(?P<sign>(?<![\dA-Za-z])[-−])?(?P<currency>{_CURRENCY}) ?$")
_NAME = rf"(?:(?i:{_any_of([*_UNITS])})(?:(?<![A-Za-z])|(?![A-Za-z²³]))|[a-z]{{1,2}}[²³]|[％℃℉㎡㎏㎝㎜㎞㎥])"
_UNIT_AFTER = re.compile(
    rf"[多余]? ?(?P<unit>(?:(?:[kKMwWBmb]|[mb]n)(?![A-Za-z²³]) ?)?{_NAME}(?:[/每]{_NAME})?|[A-Za-z]+)"
)
_LETTER_SCALE = re.compile(r"(?P<always>[kKMw]|[mb]n)(?![A-Za-z\d²³/])|(?:[mBbW]|MM)(?![A-Za-z\d²³])")
_WRITTEN_SCALE = re.compile(r"[十百千万]?[万萬亿億]|(?<=\d)千|thousand|[mb]illion|trillion")
_CELL = re.compile(
    rf"(?:大约|约|近|共|[~≈+])? ?(?P<percent>百分之)?(?P<sign>[-−负])? ?(?P<currency>{_CURRENCY})? ?(?P<late_sign>-)?"
    rf"(?P<number>(?P<arabic>{ARABIC})|(?P<chinese>{CHINESE}))[多余]? ?(?P<unit>[^\d\s].*?)??(?:左右|整)?"
)
_ACCOUNTING_NEGATIVE = re.compile(rf"({_CURRENCY} ?)?\( ?([^()-]*\d[^()]*?) ?\)([^\d()]*)|([\d,.]+)-")
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def _named_unit(name: str) -> Unit | None:
    return _UNITS.get(name) or _UNITS_IN_ANY_CASE.get(name.lower())


def _simple_unit(text: str) -> Unit | None:
    if unit := _named_unit(text):
        return unit
    if scale := _SCALES.get(text.lower()):
        return Unit("", scale, scale)
    for pattern in _SCALED_UNIT:
        if (match := pattern.fullmatch(text)) and (unit := _named_unit(match["name"])):
            scale = _SCALES[match["scale"].lower()]
            # A scale in letters, or after the name, is for money: "ms" is not a million seconds.
            if unit.dimension in CURRENCIES or (text.startswith(match["scale"]) and not match["scale"].isascii()):
                return Unit(unit.dimension, unit.factor * scale, scale)
    return None


@lru_cache(maxsize=1 << 10)
def _short_unit(text: str) -> Unit | None:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").strip().removeprefix("in ").removeprefix("In ")
    if not text:
        return Unit("", 1.0)
    if text != "人民币":
        text = text.removeprefix("人民币").removesuffix("人民币").strip()
    above, *below = (_simple_unit(part.strip()) for part in re.split(r"/|每| per ", text))
    for unit in below:
        if not (above and above.dimension and unit and unit.dimension):
            return None
        above = Unit(f"{above.dimension}/{unit.dimension}", above.factor / unit.factor, above.scale)
    return above


def parse_unit(text: str) -> Unit | None:
    """The dimension and size of a unit such as kg, 万元, $M or 元/斤. None if the text is not a known unit."""
    return _short_unit(text) if len(text) <= LONGEST_VALUE else None


@dataclass(frozen=True, slots=True)
class Quantity:
    """3.5万元 is Quantity(35000, "元", "万"), and $5M is Quantity(5000000, "$", "M")."""

    value: float  # with any scale multiplied in
    unit: str = ""
    scale: str = ""  # as written. It tells 300万 from a bare number when the other side is in 万元

    @property
    def written_unit(self) -> str:
        """The scale and the unit together: 万元, $M."""
        if not (self.scale.isascii() and self.scale and self.unit):
            return self.scale + self.unit
        if self.dimension not in CURRENCIES:
            return self.unit
        return self.unit + " " * (len(self.scale) > 2 or self.unit.isalpha()) + self.scale

    @property
    def dimension(self) -> str:
        return _unit_or_counter(self.unit).dimension

    @property
    def base_value(self) -> float:
        """The value in its dimension's base unit: 500克 is 0.5 (kg) and 12% is 0.12."""
        return _tidy(self.value * _unit_or_counter(self.unit).factor)

    def to(self, unit: str) -> float | None:
        """The value in another unit, or None if that is of another dimension.

        A side with no unit is taken to have the other's: in 万元, both 300 and 300万 are 300.
        """
        if unit == self.unit or not (self.unit or self.scale):
            return self.value
        source, target = _unit_or_counter(self.unit), _unit_or_counter(unit)
        if not (source.dimension and target.dimension):
            return _tidy(self.value * source.scale / target.scale)
        if source.dimension == target.dimension:
            return _tidy(self.value * source.factor / target.factor)
        # A price per piece is often asked for as a plain price.
        per_target = target.dimension.partition("/")[0] == source.dimension
        return self.to(re.split(r"/|每| per ", unit)[0]) if per_target else None


def _unit_or_counter(text: str) -> Unit:
    return parse_unit(text) or Unit(text, 1.0)


def _tidy(value: float) -> float:
    """Without the last bit's error, so that 1.1万 equals 11000."""
    return float(f"{value:.15g}")


def _quantity(value: float, number: str, currency: str, after: str) -> Quantity:
    """Combines a number, as parsed and as written, with the currency before it and the unit after it."""
    scale = match[0] if (match := _WRITTEN_SCALE.search(number)) else ""
    letters = _LETTER_SCALE.match(after)
    if letters and (letters["always"] or currency or after[letters.end() :].strip()):
        scale, after = letters[0], after[letters.end() :].strip()
        value = _tidy(value * _SCALES[scale.lower()])
    return Quantity(value, currency + after if after.startswith("/") else after or currency, scale)


@lru_cache(maxsize=1 << 16)
def _short_quantity(text: str) -> Quantity | None:
    text = text.translate(_HALF_WIDTH).strip()
    if negative := _ACCOUNTING_NEGATIVE.fullmatch(text):
        text = "-" + "".join(filter(None, negative.groups()))
    match = _CELL.fullmatch(text)
    if not match or text in NUMERAL_WORDS or (value := matched_number(match)) is None:
        return None
    after = "%" if match["percent"] else (match["unit"] or "").strip("()")
    quantity = _quantity(-value if match["late_sign"] else value, match["number"], match["currency"] or "", after)
    is_word = match["arabic"] and re.fullmatch("[A-Za-z]?[a-z]{2,7}", quantity.unit) and " " not in text
    return quantity if parse_unit(quantity.unit) or is_word else None


def parse_quantity(text: str) -> Quantity | None:
    """The quantity that a whole cell states. （120） is negative, as in accounts; a code such as 0571 is None."""
    if PLAIN_NUMBER.fullmatch(text):
        return Quantity(float(text))
    return _short_quantity(text) if len(text) <= LONGEST_VALUE else None


class QuantitySpan(NamedTuple):
    start: int
    end: int  # `text[start:end]` takes in the currency sign and the unit
    quantity: Quantity


def find_quantities(text: str) -> list[QuantitySpan]:
    """The quantities of a sentence, in order and without overlap. Dates are left to `find_values`."""
    spans: list[QuantitySpan] = []
    for start, end, _, value in find_values(text):
        taken = spans[-1].end if spans else 0
        if isinstance(value, tuple) or start < taken:
            continue
        number, currency, after = text[start:end], "", ""
        if before := _CURRENCY_BEFORE.search(text, max(taken, start - 6), start):
            start, currency, value = before.start(), before["currency"], -value if before["sign"] else value
        if number.startswith("百分之") or number.endswith(("%", "％")):
            after = "%"
        elif (unit := _UNIT_AFTER.match(text, end)) and (
            parse_unit(_quantity(value, number, currency, unit["unit"]).unit)
            and not (unit[0][0] == " " and unit["unit"] in ("A", "a", "second"))
        ):
            end, after = unit.end(), unit["unit"]
        spans.append(QuantitySpan(start, end, _quantity(value, number, currency, after)))
    return spans
