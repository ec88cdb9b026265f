"""What each row of a sheet looks like: a line of text, names beside values, column names, or a record."""

import re
from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Literal

from fewtab.tables.headers import HeaderClassifier
from fewtab.tables.headers.forms import split_field
from fewtab.tables.headers.levels import PERIOD
from fewtab.tables.layout.words import COLUMN_NAME, DETAIL_LABEL
from fewtab.tables.quantities import parse_quantity
from fewtab.tables.table import Table
from fewtab.tables.values import LONGEST_VALUE, cell_type

# A period is a year, quarter or month, which may name a column. A code is an id, a telephone number or a time.
type Kind = Literal["empty", "word", "number", "date", "period", "code"]

SAMPLE = 12  # rows that stand for a table's body
_RULE = re.compile(r"[-=_*~—－＝─━+|:\s]{3,}")
_CODE = re.compile(r"(?=.*\d[\d*:]{2})[\dA-Za-z*#:+()/. _-]+")


@lru_cache(maxsize=1 << 14)
def _short_kind(cell: str) -> Kind:
    if PERIOD.fullmatch(cell):
        return "period"
    if (found := cell_type(cell)) in ("empty", "date"):
        return found
    if any(map(str.isdigit, cell)) and (found == "number" or parse_quantity(cell)):
        return "number"
    return "code" if _CODE.fullmatch(cell) and not re.search("[a-z]{3}", cell) else "word"


def kind_of(cell: str) -> Kind:
    return _short_kind(cell) if len(cell) <= LONGEST_VALUE else "word"


def is_same_kind(first: Kind, second: Kind) -> bool:
    """2024 may be an amount among amounts, and a run of digits a code among codes."""
    return first == second or {first, second} in ({"number", "period"}, {"number", "code"})


def column_kinds(rows: Iterable[Sequence[str]]) -> dict[int, Kind]:
    """The commonest kind of each filled column. A column is "word" if more than a third of its cells are."""
    kinds: dict[int, Kind] = {}
    for column, cells in enumerate(zip(*rows, strict=True)):
        if counts := Counter(kind for kind in map(kind_of, cells) if kind != "empty"):
            kinds[column] = "word" if 3 * counts["word"] > counts.total() else counts.most_common(1)[0][0]
    return kinds


def is_series(cells: Sequence[str]) -> bool:
    """Whether the cells count up by one, as days, sizes and question numbers do."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    return len(numbers) == len(cells) > 1 and all(b - a == 1 for a, b in pairwise(numbers))


def is_field(text: str) -> bool:
    """Whether a text reads "name：value", or "name：" alone."""
    return bool(split_field(text)[0]) and not text.startswith("=")


class SheetRows:
    """The filled rows of a sheet, counted from 0. Ruled lines, such as -----, count as blank rows."""

    def __init__(self, sheet: Table, classifier: HeaderClassifier) -> None:
        self.sheet, self.classifier = sheet, classifier
        self.numbers = [i for i, row in enumerate(sheet.grid) if any(row) and not _is_rule(row)]  # in the grid
        self.rows = [sheet.grid[number] for number in self.numbers]
        self._spans: defaultdict[int, list[range]] = defaultdict(list)  # by grid row, the columns that repeat a cell
        for top, left, bottom, right in sheet.merges:
            for number in range(top, bottom + 1) if left < right else ():
                self._spans[number].append(range(left + 1, right + 1))
        self._merges = sorted(sheet.merges)
        self._lowest = list(accumulate((region[2] for region in self._merges), max))  # of the regions so far
        self._headers: dict[int, bool] = {}
        self.last_wide = next((i for i in reversed(range(len(self))) if len(self.cells(i)) > 1), -1)

    def __len__(self) -> int:
        return len(self.rows)

    def selected(self, numbers: Sequence[int], columns: Sequence[int] | None = None) -> Table:
        """`sheet.selected`, in a time that does not grow with the merged regions above and below these grid rows."""
        start, stop = bisect_left(self._lowest, numbers[0]), bisect(self._merges, (numbers[-1] + 1,))
        return replace(self.sheet, merges=tuple(self._merges[start:stop])).selected(numbers, columns)

    def cells(self, i: int) -> dict[int, str]:
        """A row's texts by column. A merged cell counts once."""
        repeats = {column for span in self._spans.get(self.numbers[i], ()) for column in span}
        return {column: cell for column, cell in enumerate(self.rows[i]) if cell and column not in repeats}

    def texts(self, i: int) -> list[str]:
        return list(self.cells(i).values())

    def is_merged(self, i: int) -> bool:
        return self.numbers[i] in self._spans

    def follows_blank(self, i: int) -> bool:
        return i > 0 and self.numbers[i] > self.numbers[i - 1] + 1

    def name_score(self, texts: Iterable[str]) -> float:
        """The mean log-odds that these texts are names and not values: 2 or more for a known name."""
        return fmean([self._name_score(text[:LONGEST_VALUE]) for text in texts] or [0.0])

    def _name_score(self, text: str) -> float:
        learnt = self.classifier.name_score(text)
        is_known = COLUMN_NAME.fullmatch(text if text.isascii() else text.replace(" ", ""))
        return max(learnt, 2.0) if is_known else 0.7 * learnt - 0.4

    def body_below(self, i: int) -> list[int]:
        """The next few rows of more than one cell, as far as a blank row."""
        body: list[int] = []
        for k in range(i + 1, min(i + 1 + SAMPLE, len(self))):
            if body and self.follows_blank(k):
                break
            if len(self.cells(k)) > 1:
                body.append(k)
        return body

    def kinds(self, indexes: Iterable[int]) -> dict[int, Kind]:
        return column_kinds(self.rows[i] for i in indexes)

    def is_line(self, i: int) -> bool:
        """Whether a row is running text and not cells: one text, a comment, or fields such as 单位：万元."""
        texts = self.texts(i)
        return len(texts) == 1 or texts[0].startswith("# ") or all(map(is_field, texts[::2]))

    def is_details(self, i: int) -> bool:
        """Whether a row alternates labels and their values: 账号, 0012, 户名, 甲公司."""
        texts = self.texts(i)
        labels, values = texts[::2], texts[1::2]
        if 2 * sum(map(is_field, texts)) >= len(texts):
            return True
        if self.has_detail_labels(i):
            return True
        if not values or any(kind_of(label) != "word" for label in labels):
            return False
        if any(kind_of(value) in ("number", "date", "code") for value in values):
            return True
        return self.name_score(labels) > 1 and all(self.name_score([value]) < 0 for value in values)

    def has_detail_labels(self, i: int) -> bool:
        """Whether a row gives a document's details, such as its account, and is not a header that names them."""
        texts = self.texts(i)
        known = [bool(DETAIL_LABEL.fullmatch(text)) for text in texts]
        if len(texts) < 2 or 2 * sum(known[::2]) < len(known[::2]) or any(known[1::2]):
            return False
        return self.name_score(text for text in texts[1::2] if kind_of(text) == "word") < (
            1.5 if all(known[::2]) else 0.1
        )

    def has_only_names(self, i: int) -> bool:
        """Whether each cell could name a column: a word, a period, or one of several dates or counting numbers."""
        texts = self.texts(i)
        numbers = [text for text in texts if kind_of(text) in ("number", "code")]
        dates = sum(kind_of(text) == "date" for text in texts)
        return (not numbers or (len(numbers) > 2 and is_series(numbers))) and dates != 1

    def contrast(self, i: int, kinds: dict[int, Kind]) -> tuple[int, int]:
        """In how many of the columns of values a row differs in kind, and in how many it has a value too."""
        cells = [(kind_of(self.rows[i][column]), kind) for column, kind in kinds.items() if kind != "word"]
        periods = sum(found == "period" for found, _ in cells) > 1
        same = [found == kind if periods else is_same_kind(found, kind) for found, kind in cells if found != "empty"]
        return same.count(False), same.count(True)

    def is_header(self, i: int) -> bool:
        """Whether a row plainly names the columns below it: words over values, or known names over other words."""
        if i not in self._headers:
            self._headers[i] = self._is_header(i)
        return self._headers[i]

    def _is_form(self, indexes: list[int]) -> bool:
        """Whether names stand down every other column, and the first row has words that are not names between them."""
        first, *others = (self.texts(i) for i in indexes)
        labels = [text for texts in others for text in texts[::2]]
        if len(first) % 2 or not labels or len(set(labels)) < len(labels):
            return False
        is_worded = all(kind_of(text) == "word" for text in (*first, *labels))
        return is_worded and self.name_score(labels) > max(0.5, self.name_score(first[1::2]) + 1)

    def _is_header(self, i: int) -> bool:
        if self.is_line(i) or not self.has_only_names(i) or self.has_detail_labels(i):
            return False
        texts, body = self.texts(i), self.body_below(i)
        kinds = self.kinds(body)
        if 2 * sum(bool(self.rows[i][column]) for column in kinds) < len(kinds) or 2 * len(set(texts)) <= len(texts):
            return False
        if self._is_form([i, *body]):
            return False
        differing, same = self.contrast(i, kinds)
        if differing or same:
            return differing > same and (differing > 1 or not self.is_details(i))
        below = self.name_score(self.texts(body[0])) if body else 0.0
        return self.name_score(texts) > max(1, below + 1) and not self.is_details(i)


def _is_rule(row: Sequence[str]) -> bool:
    """Three dashes in every column may be a record of missing values, so a rule needs one text or longer ones."""
    if row[0][:1].isalnum():
        return False
    texts = [cell for cell in row if cell]
    return all(map(_RULE.fullmatch, texts)) and (len(texts) == 1 or len(texts[0]) > 3)
