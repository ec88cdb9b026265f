"""A typed column: its distinct texts, each parsed once, and the text of each record as a code."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from fewtab.tables.periods import Period, parse_period
from fewtab.tables.quantities import parse_quantity, parse_unit
from fewtab.tables.text import normalize_chars
from fewtab.tables.values import cell_type

type Kind = Literal["text", "number", "date"]
KINDS: tuple[Kind, ...] = ("text", "number", "date")

_SAMPLE = 64  # distinct values that decide a column's kind
_LONGEST_KEY = 200  # characters of a cell that a question can be linked to
_YEAR_NAME = re.compile(r"年份|年度|^年$|年代|届|year|season", re.IGNORECASE)
_CODE_NAME = re.compile(
    r"(?<![型序信口称])号$|号码|[编代条]码|电话|手机|邮编|\b(?:id|no|phone|mobile|zip|code)\b", re.IGNORECASE
)


def _kind(name: str, values: Sequence[str]) -> Kind:
    """The kind of two thirds of the values. Digits that identify something, such as a phone number, are text."""
    sample = [value for value in values[:: len(values) // _SAMPLE + 1] if cell_type(value) != "empty"]
    enough = max(1.0, 2 * len(sample) / 3)
    digits = [value for value in sample if value.isdecimal()]
    if sum(parse_period(value) is not None for value in sample) >= enough and (not digits or _YEAR_NAME.search(name)):
        return "date"
    if len(digits) >= enough and _CODE_NAME.search(name):
        return "text"
    return "number" if sum(parse_quantity(value) is not None for value in sample) >= enough else "text"


@dataclass(eq=False)
class Column:
    name: str
    kind: Kind
    unit: str
    values: list[str]  # the distinct texts, sorted, so that nothing depends on the order of the rows
    codes: np.ndarray  # [records] indexes into `values`
    cells: np.ndarray  # [records, 2] positions within the table's rows. Records that share a cell have the same one
    year: int = 0  # that of the dates which name none, from the table's title

    @classmethod
    def of(cls, name: str, texts: Sequence[str], cells: np.ndarray, unit: str = "", year: int = 0) -> Self:
        values = sorted(set(texts))
        code_of = {value: code for code, value in enumerate(values)}
        codes = np.fromiter(map(code_of.__getitem__, texts), np.int32, len(texts))
        return cls(name, _kind(name, values), unit, values, codes, cells, year)

    def text(self, record: int) -> str:
        return self.values[self.codes[record]]

    @cached_property
    def counts(self) -> np.ndarray:
        """[values] how many records hold each."""
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def empty(self) -> np.ndarray:
        """[values] whether each is blank or a placeholder such as "-"."""
        return np.array([len(value) < 6 and cell_type(value) == "empty" for value in self.values], dtype=bool)

    @cached_property
    def numbers(self) -> np.ndarray:
        """[values] in the column's unit. NaN for a text, and infinity for a quantity that does not convert to it."""
        return np.array([self._number(value) for value in self.values], dtype=float)

    def _number(self, text: str) -> float:
        if (quantity := parse_quantity(text)) is None:
            return math.nan
        return math.inf if (number := quantity.to(self.unit)) is None else number

    def factor_to(self, unit: str) -> float | None:
        """What converts `numbers` to another unit, or None if that is of another dimension."""
        ours, theirs = parse_unit(self.unit), parse_unit(unit)
        if not (self.unit and unit and ours and theirs):
            return 1.0
        if ours.dimension and theirs.dimension:
            return ours.factor / theirs.factor if ours.dimension == theirs.dimension else None
        return ours.scale / theirs.scale

    @cached_property
    def mixes_units(self) -> bool:
        """Whether it holds quantities that cannot be compared, such as dollars and yuan."""
        if self.kind != "number":
            return False
        quantities = () if self.unit else filter(None, map(parse_quantity, self.values))
        return bool(np.isinf(self.numbers).any()) or len({q.unit for q in quantities if q.unit}) > 1

    @cached_property
    def days(self) -> np.ndarray:
        """[values, 2] the first and last day of each, as `Period` has them; 0 for a text that is no period."""
        periods = (parse_period(value) or Period(0, 0) for value in self.values)
        dated = (p.in_year(self.year) if p.first and not p.year else p for p in periods)
        return np.array([(period.first, period.last) for period in dated], dtype=np.int64).reshape(-1, 2)

    @cached_property
    def magnitudes(self) -> np.ndarray:
        """[values] what the column is ordered by: numbers, or first days. NaN where there is neither."""
        if self.kind == "date":
            return np.where(self.days[:, 0] > 0, self.days[:, 0], np.nan)
        return self.numbers

    @cached_property
    def keys(self) -> list[str]:
        """[values] normalised for matching with a question."""
        return [normalize_chars(value[:_LONGEST_KEY].strip()).replace("\n", " ") for value in self.values]

    @cached_property
    def joined_keys(self) -> tuple[str, np.ndarray]:
        """The keys between line feeds, for substring search, and the offset at which each starts."""
        sizes = np.array([len(key) + 1 for key in self.keys])
        return "\n" + "\n".join(self.keys) + "\n", np.cumsum(sizes) - sizes + 1
