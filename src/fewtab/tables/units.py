"""The unit of each column, from its name, its cells or a remark such as 单位：万元."""

import re
from collections import Counter
from collections.abc import Sequence

from fewtab.tables.quantities import CURRENCIES, Quantity, parse_quantity, parse_unit
from fewtab.tables.table import Table
from fewtab.tables.values import cell_type

_SAMPLE = 200  # rows, spread evenly over the table
_LONGEST_LINE = 300  # characters of a name or remark that are searched
_BRACKETED = re.compile(r"[(（\[【]([^()（）\[\]【】]*)[)）\]】]")
_UNIT_LABEL = re.compile(r"(?:单位\s*[:：为是]|\bunits?\s*:)\s*", re.IGNORECASE)
_STATED_UNIT = re.compile(
    rf"{_UNIT_LABEL.pattern}(?=([^()（）。;；\n]+))|\bin ((?:thousand|million|billion)s(?: of \w+)?|\S+(?: \w+)?)",
    re.IGNORECASE,
)
_NAME_SEPARATOR = re.compile(r"[/_,，:：\s]+")
_JOINED_UNIT = re.compile(r"(?:[百千]?万|亿|千)[美欧港日]?元$|[%‰]$|(?<=[\u4e00-\u9fff])[A-Za-z]{2,3}$")
# Words in the name of a column that is not a measurement, of one that holds ratios, and of one that holds counts.
_IDENTIFIER = re.compile(
    r"序号|编号|[代编号]码|行次|附注|排名|名次|年份|年度$|^[年月]$|月份|日期|电话|手机|[单工学账货]号"
    r"|\b(?:no|id|rank|year|month|code|notes?)\b|#",
    re.IGNORECASE,
)
_RATIO = re.compile(
    r"率|[占同环]比|比[例重]|[增涨降跌][幅速]|\b(?:rate|ratio|share|margin|growth|yoy)\b", re.IGNORECASE
)
_COUNT = re.compile(
    r"[人个件次台笔单户店天家]数|数量|销量|产量|面积|年龄|\b(?:count|qty|quantity|number|headcount|units|age)\b",
    re.IGNORECASE,
)


def _is_unit(text: str) -> bool:
    return bool(text) and parse_unit(text) is not None


def unit_in_name(name: str) -> str:
    """The unit in a column's name: 金额（万元）, 单价/元/斤, weight_kg or 占比%. "" if it has none."""
    name = name[-_LONGEST_LINE:].strip()
    bracketed = (text for inside in reversed(_BRACKETED.findall(name)) for text in (inside, *re.split("[,，]", inside)))
    candidates = [_UNIT_LABEL.sub("", text).strip() for text in bracketed]
    # "Plan A" and "Lead time days" end alike, but a single Latin letter after a space is a label.
    endings = ((gap[0], name[gap.end() :]) for gap in _NAME_SEPARATOR.finditer(name))
    candidates += [text for gap, text in endings if not (gap == " " and len(text) == 1 and text.isalpha())]
    return next(filter(_is_unit, [*candidates, *_JOINED_UNIT.findall(name)]), "")


def _unit_in_cells(quantities: Sequence[Quantity]) -> str:
    """The commonest unit, if the cells agree on a dimension. Among bare numbers, 1.2万 gives the column no scale."""
    marked = [quantity for quantity in quantities if quantity.unit]
    if len({quantity.dimension for quantity in marked}) > 1:
        return ""
    written = Counter(quantity.written_unit for quantity in quantities)
    if "" not in written:
        return written.most_common(1)[0][0]
    return Counter(q.unit for q in marked).most_common(1)[0][0] if 2 * len(marked) >= len(quantities) else ""


def _stated_units(table: Table) -> list[str]:
    """The units that the first remark, title or note to name any gives for the whole table."""
    for line in (*table.remarks, table.title, table.section, *table.notes):
        line = line[:_LONGEST_LINE]
        statements = [labelled or english for labelled, english in _STATED_UNIT.findall(line)]
        # A bare (万元) in a title is a unit, but (部) or (A) is not.
        statements += [text for text in _BRACKETED.findall(line) if len(text) > 1 or text in "元吨%$"]
        for statement in statements:
            parts = [statement.strip()] if _is_unit(statement.strip()) else re.split(r"[、,，\s]+", statement)
            if units := list(filter(_is_unit, parts)):
                return units
    return []


def _stated_unit_for(name: str, stated: Sequence[str]) -> str:
    """Which of the table's units fits a column: 万元 is not the unit of 人数, nor of 增长率."""
    dimensions = {text: unit.dimension for text in stated if (unit := parse_unit(text))}
    if _RATIO.search(name):
        return next((text for text in stated if dimensions[text] == "ratio"), "")
    if _COUNT.search(name):
        fitting = [text for text in stated if dimensions[text] not in (*CURRENCIES, "ratio", "")]
        return next((text for text in fitting if text[-1] in name), fitting[0] if len(fitting) == 1 else "")
    return next((text for text in stated if dimensions[text] != "ratio"), stated[0])


def column_units(table: Table) -> tuple[str, ...]:
    """One unit a column as it is written, or "". It reads at most 400 rows, however long the table is.

    `table.units` comes first, then the column's name, then its cells, then a remark on the whole table.
    """
    rows = table.grid[table.header_rows :: max(len(table.grid) // _SAMPLE, 1)]
    columns = list(zip(*rows, strict=True)) or [()] * table.width
    names = table.header or [""] * table.width
    # A column of units gives each row a different one.
    has_unit_column = any(
        name.strip().lower() in ("单位", "计量单位", "unit") and 2 * sum(map(_is_unit, cells)) > len(cells)
        for name, cells in zip(names, columns, strict=True)
    )
    stated = _stated_units(table)
    if has_unit_column:
        stated = [text for text in stated if (parsed := parse_unit(text)) and parsed.dimension in CURRENCIES]
    units = []
    for known, name, cells in zip(table.units or [""] * table.width, names, columns, strict=True):
        filled = [cell for cell in cells if cell_type(cell) != "empty"]
        quantities = [found for cell in filled if cell_type(cell) != "date" and (found := parse_quantity(cell))]
        unit = known
        if not unit and 2 * len(quantities) >= len(filled):
            unit = unit_in_name(name) or (_unit_in_cells(quantities) if quantities else "")
            is_bare = quantities and not any(quantity.unit for quantity in quantities)
            if not unit and stated and is_bare and not _IDENTIFIER.search(name):
                unit = _stated_unit_for(name, stated)
        units.append(unit)
    return tuple(units)
