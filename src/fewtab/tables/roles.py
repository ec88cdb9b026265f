"""The role of each row below a header: data, a section heading, a subtotal or a total."""

import math
import re
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import accumulate

from fewtab.tables.quantities import parse_quantity
from fewtab.tables.table import RowRole, Table
from fewtab.tables.values import cell_type

type Row = Sequence[str]

_LONGEST_LABEL = 40  # characters
_SUMMED_COLUMNS = 3
_ASIDE = re.compile(r"[(（][^()（）]*[)）]|^[一二三四五六七八九十\d]{1,2}[、.]|[\s:：*]")
# These patterns see a label in lower case, without spaces, numbering and brackets.
_SUMMARY = re.compile(
    r"(?P<group>.*?)(?:(?P<subtotal>小[计計]|sub-?total)|(?P<grand>[总總][计計]|grandtotal)|合[计計])(?:金额|数量|人民币|大写|数|值)*"
    r"|共计|汇总|总和|总数|总额|总金额|totals?|sum"
)
_AVERAGE = re.compile(r"平均[值分数]?|均值|average|mean|avg")
# A row with such a label is a summary only if its numbers add up: Total assets does, and TotalEnergies does not.
_POSSIBLE_SUMMARY = re.compile(
    r"(?:sub-?)?total.+|.+total|.*(?:汇总|总额|累计)|全[国省市区县校院年部体]|全公司|总体|整体|all|overall"
)
_CUE = re.compile(r"[计計总總均全]|整体|total|sum|average|mean|avg|all")
_HEADING = re.compile(
    r"[一二三四五六七八九十]{1,3}[、.．]|[(（][一二三四五六七八九十]{1,3}[)）]|【.*】$|第.{1,3}部分|.*[:：]$"
)
_ORDINAL = re.compile(r"[(（]?[一二三四五六七八九十]{1,3}[)）、]?")


def _bare_label(cell: str) -> str:
    return _ASIDE.sub("", cell).lower() if len(cell) <= _LONGEST_LABEL else ""


def is_summary_label(cell: str) -> bool:
    """Whether a cell reads 合计, 华东小计, Total or the like."""
    return _SUMMARY.fullmatch(_bare_label(cell)) is not None


def _is_word(cell: str) -> bool:
    return cell_type(cell) == "text" and not parse_quantity(cell)


class _Sums:
    """Running sums of a table's data rows, in a few of its numeric columns."""

    def __init__(self, rows: Sequence[Row], skipped: set[int]) -> None:
        self.rows, self.skipped = rows, skipped

    @cached_property
    def _running(self) -> dict[int, list[float]]:
        sample = [self.rows[i] for i in sorted(self.skipped)[-20:]]
        numeric = {c for row in sample for c, cell in enumerate(row) if (q := parse_quantity(cell)) and q.unit != "%"}
        return {
            column: [0.0, *accumulate(0.0 if i in self.skipped else self._value(i, column) for i in self._indexes)]
            for column in sorted(numeric)[:_SUMMED_COLUMNS]
        }

    @property
    def _indexes(self) -> range:
        return range(len(self.rows))

    def _value(self, row: int, column: int) -> float:
        quantity = parse_quantity(self.rows[row][column])
        return quantity.base_value if quantity and quantity.unit else quantity.value if quantity else 0.0

    def adds_up(self, row: int, start: int, stop: int) -> bool:
        """Whether a row is the sum of the data rows from `start` to `stop`, to 0.2%, in half of its columns."""
        pairs = [(self._value(row, column), sums[stop] - sums[start]) for column, sums in self._running.items()]
        agreed = [math.isclose(value, total, rel_tol=0.002) for value, total in pairs if value]
        return stop - start > 1 and any(agreed) and 2 * sum(agreed) >= len(agreed)


def _summary_labels(rows: Sequence[Row]) -> dict[int, tuple[str, bool]]:
    """For each row that may be a summary, its label and whether a group's name stands before the label."""
    labels = {}
    for i, row in enumerate(rows):
        lead = row[:3] if row[0] and row[0] != row[1] and all(row[1:3]) else row  # a label is in the first three texts
        if not _CUE.search("\n".join(lead).lower()):
            continue
        before: set[str] = set()
        for cell in row:
            label = _bare_label(cell) if _CUE.search(cell.lower()) else ""
            is_average = i >= len(rows) - 3 and not before and _AVERAGE.fullmatch(label)
            if is_average or _SUMMARY.fullmatch(label) or _POSSIBLE_SUMMARY.fullmatch(label):
                labels[i] = label, any(map(_is_word, before))
                break
            if cell:
                before.add(cell)
            if len(before) > 2:  # a record that has such a word in a later column
                break
    return labels


def _sections(table: Table, summaries: Set[int]) -> list[int]:
    """Rows that hold only a heading. A record that has only its name so far is not one."""
    rows, width = table.rows, table.width
    merged = {top - table.header_rows for top, left, _, right in table.merges if left < right and left <= 1}
    lone = {}
    for i, row in enumerate(rows):
        if i in merged or row.count("") >= max(width - 2, 1):
            texts = [cell for cell in dict.fromkeys(row) if cell]
            numbered = len(texts) == 2 and width > 2 and _ORDINAL.fullmatch(texts[0])
            if (len(texts) == 1 or numbered) and any(row[:2]) and (i in merged or _is_word(texts[-1])):
                lone[i] = "一、" if numbered else texts[0]
    headings = [i for i in lone.keys() - summaries if any(k not in lone for k in range(i + 1, min(i + 4, len(rows))))]
    closed = {match["group"] for i in summaries for c in rows[i][:2] if (match := _SUMMARY.fullmatch(_bare_label(c)))}
    # Plain headings divide the whole table: the first row is one, and most rows are not.
    divides = 0 in headings and 2 <= len(headings) == len(lone) <= len(rows) / 2.5
    in_own_column = not any(row[0] for i, row in enumerate(rows) if i not in lone and i not in summaries)
    return sorted(
        i
        for i in headings
        if i in merged or divides or (in_own_column and rows[i][0]) or _HEADING.match(lone[i]) or lone[i] in closed
    )


def row_roles(table: Table) -> tuple[RowRole, ...]:
    """One role for each row of `table.rows`: those that the table has, or else those that its cells show."""
    rows = table.rows
    if len(table.row_roles) == len(rows):
        return table.row_roles
    roles: list[RowRole] = ["data"] * len(rows)
    if len(rows) < 2 or table.width < 2:
        return tuple(roles)
    labels = _summary_labels(rows)
    if 3 * len(labels) > 2 * len(rows):  # a table of totals
        labels = {i: found for i, found in labels.items() if i == len(rows) - 1 and not found[1]}
    last = rows[-1]
    if not last[0] and not any(map(_is_word, last)) and any(map(_is_word, rows[-2])):
        labels.setdefault(len(rows) - 1, ("", False))
    sections = set(_sections(table, labels.keys()))
    sums = _Sums(rows, set(labels))
    starts, totals = [0], []  # where a sum may start: at the top, and after each heading or summary
    for i in sorted({*labels, *sections}):
        if i in sections:
            roles[i] = "section"
        else:
            label, grouped = labels[i]
            match = _SUMMARY.fullmatch(label)
            spans = [(start, i) for start in (0, *starts[-8:])] if i else [(1, len(rows))]
            if not (match or _AVERAGE.fullmatch(label) or any(sums.adds_up(i, *span) for span in spans)):
                continue
            roles[i] = "total" if match and match["grand"] and not grouped else "subtotal"
            if not (grouped or (match and match["subtotal"])):
                totals.append((i, bool(match and match["group"]) or (label.startswith("total") and not match)))
        starts.append(i + 1)
    # The last 合计 is the whole table's, and so is an average; one with a group's name only if it is the only one.
    plain = [i for i, named in totals if not named or len(totals) == 1]
    averages = [i for i in plain if _AVERAGE.fullmatch(labels[i][0])]
    for i in (*[i for i in plain if i not in averages][-1:], *averages):
        roles[i] = "total"
    return tuple(roles)
