"""Numbers and dates as intervals on one axis, so that 3.5万 meets 35000 and 2024年 meets 2024-05-01."""

import numpy as np

from fewtab.tables.text import cache_by_length
from fewtab.tables.values import Value, find_values

START, END, LOW, HIGH, IS_TIME = range(5)
_DAY = 1 / (13 * 32)


def _interval(value: Value) -> tuple[float, float, float] | None:
    if not isinstance(value.value, tuple):
        number = value.value
        is_year = 1000 <= number <= 2100 and number == int(number) and value.end - value.start == 4
        return number, number + (1 - _DAY) * is_year, 0.5 * is_year
    year, month, day = value.value
    if year is None:
        return None
    low = year + ((month or 0) * 32 + (day or 0)) * _DAY
    return low, low + (0 if day else 31 * _DAY if month else 1 - _DAY), 1.0


@cache_by_length
def quantities(text: str) -> np.ndarray:
    """[values, 5]: offsets in the text, interval, and whether it is a time (0.5 for a number that may be a year)."""
    found = [(value.start, value.end, *interval) for value in find_values(text) if (interval := _interval(value))]
    return np.array(found, dtype=np.float64).reshape(-1, 5)
