"""Telling a question that one cell answers from one that needs several added, counted or compared."""

import re
from collections.abc import Iterable

from fewtab.tables.headers import infer
from fewtab.tables.table import Position, Table
from fewtab.tables.text import alphanumeric
from fewtab.tables.values import cell_type, find_values

_MEAN = "平均|均值|average|mean"
_SUM = "总|合计|共|累计|之和|的和|求和|加起来|加在一起|相加|加上|汇总|total|sum|altogether"
_MEASURES = "个|种|家|位|名|条|项|款|行|次|类|门|座|只|件|笔|所|台|部|本|支|人|间|份"
_COUNT = re.compile(
    rf"(?:多少|几)(?:{_MEASURES})|有多少(?![?？吗啊呢钱]|$)|有几|个数|数目|条数|行数|how many|number of"
)
_DIFFERENCE = re.compile(
    r"相差|差(?:了|是)?多少|之差|比.{1,20}(?:多|少|高|低|大|小|贵|便宜|长|短|重|轻)了?(?:多少|几)|几倍|多少倍"
)
_JOINED = re.compile("和|与|及|跟|、|加|到|至|比| and ")
_CONDITION = re.compile("超过|大于|小于|高于|低于|不到|以上|以下")
_TOTAL_LINE = {_MEAN: re.compile(f"{_MEAN}|均"), _SUM: re.compile(f"{_SUM}|小计|全年|全国")}


def _shares(question: str, cell: str) -> bool:
    """Whether the question has a good half of the cell."""
    key = alphanumeric(re.sub(r"[(（].*?[)）]", "", cell[:60]))
    pairs = [key[i : i + 2] for i in range(len(key) - 1)] or [key]
    return bool(key) and 2 * sum(pair in question for pair in pairs) >= len(pairs)


def _names_another(text: str, named: Iterable[str], cells: Iterable[str]) -> bool:
    """Whether the text starts to name one of the cells, with words that none of `named` has."""
    known = " ".join(map(alphanumeric, named))
    keys = (alphanumeric(cell[:30]) for cell in cells if cell_type(cell) == "text")
    return any(len(key) > 1 and key[:2] in text and key[:2] not in known for key in keys)


def needs_arithmetic(table: Table, question: str, answer: Position) -> bool:
    """True unless the table itself states the result in `answer`, a position within its rows."""
    row, column = table.header_rows + answer[0], answer[1]
    above = [cells[column] for cells in table.grid[: table.header_rows or row][-60:]]  # with no header, any may be one
    beside = [cell for i, cell in enumerate(table.grid[row][:60]) if i != column]
    rest, letters = question.lower(), alphanumeric(question)
    for cell in sorted({*above, *beside}, key=lambda cell: (-len(cell), cell)):  # 总部 and 平均气温 ask for nothing
        rest = rest.replace(cell.lower(), "□") if len(cell) > 1 and cell not in ("合计", "总计", "平均") else rest
    if _DIFFERENCE.search(rest):
        return not re.search("差|增|减|变动|变化|比|倍|涨|跌", " ".join([*above, *beside]))
    operation = next((words for words in (_MEAN, _SUM) if re.search(words, rest)), "")
    counts = bool(_COUNT.search(rest))
    if not (operation or counts):
        return False
    if not table.header_rows:  # unless it is a form, a header that is not marked is still there
        found = infer(table)
        return 0 < found.header_rows <= row and needs_arithmetic(found, question, (row - found.header_rows, column))
    joins = bool(operation and _JOINED.search(rest))
    if joins and _names_another(rest, [*above, *beside], table.header):
        return True
    if len(table.rows) == 1:
        return False
    leading = {cell for cells in table.rows for cell in cells[:3]}
    if any(_TOTAL_LINE[operation or _SUM].search(alphanumeric(cell)) for cell in beside[:3]):
        return bool(_CONDITION.search(rest)) or _names_another(rest, [*above, *beside, table.title], leading)
    if not find_values(value := table.grid[row][column]) and cell_type(value) == "text":
        return counts or bool(re.search("多少|几|how much", rest))
    # One cell will do only if the question singles out its row, and names no second one.
    named = [i for i, cell in enumerate(table.grid[row][:60]) if i != column and _shares(letters, cell)]
    if not named or sum(all(cells[i] == table.grid[row][i] for i in named) for cells in table.rows) > 1:
        return True
    return joins and _names_another(rest, [*above, *beside], leading)
