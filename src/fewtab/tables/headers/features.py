"""The header classifier's features, taken from a table's top-left 6 x 6 cells both by rows and by columns."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import eq, sub
from typing import NamedTuple
from zlib import crc32

from fewtab.tables.table import Table
from fewtab.tables.values import cell_type

BUCKETS = 1 << 15
CORNER = 6  # rows and columns

_SEEN = 40  # characters of a cell
_DIGITS = re.compile(r"\d+")
_LATIN = re.compile(r"[a-z]+")
_CHINESE = re.compile(r"[\u4e00-\u9fff]+")


def name_terms(cell: str) -> list[int]:
    """Hashed terms that tell a name (上市时间) from a value (2018年8月): the cell, its words or bigrams, its ending."""
    text = _DIGITS.sub("0", cell[:_SEEN].lower())
    terms = [f"={text}", f"#{len(cell).bit_length()}", f"${text[-1:]}", *_LATIN.findall(text)[:4]]
    for run in _CHINESE.findall(text)[:2]:
        terms += [run[start : start + 2] for start in range(min(max(len(run) - 1, 1), 6))]
        terms.append(f">{run[-1]}")
    if "0" in text:
        terms.append("0")
    return [crc32(term.encode(errors="replace")) % BUCKETS for term in terms]


class _Profile(NamedTuple):
    text: str
    kind: str
    shape: str  # runs of digits, letters and Chinese characters cut to one sign each
    length: float  # logarithmic


@lru_cache(maxsize=1 << 14)
def _profile(cell: str) -> _Profile:
    shape = _CHINESE.sub("字", _LATIN.sub("a", _DIGITS.sub("0", cell[:_SEEN].lower())))
    return _Profile(cell, cell_type(cell), shape.replace("a ", "")[:4], math.log1p(len(cell)))


def _header_row_features(
    rows: Sequence[Sequence[_Profile]], size: int, name_score: Callable[[str], float]
) -> list[float]:
    """Evidence that the first row names columns: it reads as names, and each column is uniform below it."""
    head = rows[0][1:]  # the corner cell belongs to the first row and the first column alike
    scores = [name_score(cell.text) for cell in head if cell.text] or [0.0]
    below = [name_score(cell.text) for cell in rows[1][1:4] if cell.text] or [0.0]
    features = [
        sum(scores) / len(scores),
        sum(scores) / math.sqrt(len(scores)),
        min(scores),
        max(scores),
        scores[0],
        sum(below) / len(below),
        sum(cell.kind == "text" for cell in head) / len(head),
        sum(cell.kind == "empty" for cell in head) / len(head),
        sum(cell.length for cell in head) / len(head),
        len({cell.text for cell in head}) / len(head),
        len({cell.shape for cell in head}) / len(head),
        math.log(min(size, 50)),
        float(size == 2),
    ]
    columns: list[tuple[float, ...]] = []
    for name, *cells in zip(*rows, strict=True):
        if cells := [cell for cell in cells if cell.kind != "empty"]:
            texts, kinds, shapes, lengths = zip(*cells, strict=True)
            steps = max(len(cells) - 1, 1)
            columns.append(
                (
                    len(set(kinds)) > 1,
                    sum(map(eq, shapes, shapes[1:])) / steps,
                    sum(map(abs, map(sub, lengths, lengths[1:]))) / steps,
                    (len(cells) - len(set(texts))) / steps,
                    name.kind == "text" and "text" not in kinds,
                    name.shape not in shapes,
                    name.text in texts,
                    abs(name.length - sum(lengths) / len(lengths)),
                )
            )
    columns = columns or [(0,) * 8]
    return [*features, *(sum(values) / len(columns) for values in zip(*columns, strict=True)), *columns[-1]]


def orientation_features(table: Table, name_score: Callable[[str], float]) -> list[float]:
    """The corner cell, the evidence for a header row, and that for a header column. The table is at least 2 x 2."""
    banners = {top for top, left, _, right in table.merges if right - left + 1 == table.width}
    lines = [row for index, row in enumerate(table.grid[: 2 * CORNER]) if index not in banners]
    rows = [
        [_profile(cell[: 4 * _SEEN]) for cell in row[:CORNER]] for row in (lines if lines[1:] else table.grid)[:CORNER]
    ]
    return [
        name_score(rows[0][0].text),
        float(rows[0][0].kind == "empty"),
        *_header_row_features(rows, len(table.grid), name_score),
        *_header_row_features(list(zip(*rows, strict=True)), table.width, name_score),
    ]
