"""Generates cell-filling examples: notes about several rows at once, like those written beside a spreadsheet."""

import re
from dataclasses import replace
from random import Random

from fewtab.problems.fill import FillExample
from fewtab.synthesis.arrangements import excerpt
from fewtab.synthesis.dates import date_spellings
from fewtab.synthesis.zh.everyday import KINDS
from fewtab.synthesis.zh.lexicon import PADDING_WORDS
from fewtab.synthesis.zh.phrasing import by_ending, paraphrase, pick, plain
from fewtab.tables.table import Table
from fewtab.tables.values import cell_type, parse_date

_LONGEST_VALUE = 30  # characters
_NUMBER_AND_UNIT = re.compile(r"([\d.,]+)[^\d.,]{1,3}")
_STATED_AS = {ending: tuple(kind.wordings.split("|")) for kind in KINDS for ending in kind.headers.split("|")}
_WORDING = {
    "zh": {
        "named": "{0}是{1}|{0}为{1}|{0}{1}|{0}：{1}|的{0}是{1}|的{0}为{1}|{0}达到{1}|其{0}为{1}|{1}是它的{0}",
        "bare": "{1}|是{1}|有{1}|为{1}",
        "opening": "||||据了解，|另外，|其中，|而|根据最新资料，|目前|经核实，|上周|听说|今天，|至于|会上提到，",
        "aside": "这一点很受关注|详情以公告为准|比去年多了{}个|已经连续{}年如此|{}月已核对|口碑一直不错",
        "joints": "，|，|，|，|；|、|并且|，而且||，同时",
        "ends": "。|。|。|；|\n",
    },
    "en": {
        "named": "{0} is {1}|{0} was {1}|has a {0} of {1}|{0}: {1}|with {1} as its {0}|had {1} {0}|the {0} being {1}",
        "bare": "{1}|with {1}|in {1}|at {1}|is from {1}|for {1}",
        "opening": "||||Meanwhile, |As for |In turn, |According to the report, ",
        "aside": "which drew some notice|as noted on page {}|for {} years running|subject to review",
        "joints": ", |, | and |; ",
        "ends": ". |. |. |; |\n",
    },
}


def _mention(cell: str, language: str, rng: Random) -> str:
    """The cell as a note may write it: a date in another format, or a number without its unit."""
    if (date := parse_date(cell)) and all(date) and rng.random() < 0.5:
        return rng.choice(date_spellings(date, language)[: rng.choice([1, 5])])
    if language == "zh" and cell.isdecimal() and len(cell) > 4 and cell.endswith("00") and rng.random() < 0.5:
        return f"{int(cell) / 1e4:g}万"
    number = _NUMBER_AND_UNIT.fullmatch(cell)
    return number[1] if number and cell_type(cell) == "number" and "万" not in cell and rng.random() < 0.15 else cell


def _clause(header: str, cell: str, language: str, rng: Random) -> str:
    value, words = _mention(cell, language, rng), _WORDING[language]
    name = paraphrase(header, rng)[:16] if language == "zh" else header.lower()[:30]
    if (forms := by_ending(plain(header), _STATED_AS)) and rng.random() < 0.7:
        form = rng.choice(forms)
        return (
            form.format(value) if value[-1].isdigit() or cell_type(value) != "number" else form.split("{}")[0] + value
        )
    if language == "zh" and cell_type(value) == "number" and value[-1].isdigit() and rng.random() < 0.3:
        value += pick(rng, "元|个|分|人|件|套|次|公斤|米")
    clause = pick(rng, words["bare" if rng.random() < 0.15 else "named"]).format(name, value)
    # A value that always ended its clause would teach copying up to the next comma.
    return clause + pick(rng, "的|") + rng.choice(PADDING_WORDS) if language == "zh" and rng.random() < 0.2 else clause


def _usable(cell: str) -> bool:
    return cell_type(cell) != "empty" and len(cell) <= _LONGEST_VALUE


def describe_rows(table: Table, language: str, rng: Random) -> FillExample | None:
    """A note on up to four rows of a plain table. 70% of the cells that it states are blanked, and up to two more."""
    if table.header_rows != 1 or table.merges or not table.rows or table.width < 2:
        return None
    table = excerpt(table, rng, rng.choice([2, 3, 5, 8]), rng.randint(3, 7))
    keys = [
        x for x in range(table.width - 1) if len({row[x] for row in table.rows if _usable(row[x])}) == len(table.rows)
    ]
    if not keys:
        return None
    key = min(keys, key=lambda x: cell_type(table.rows[0][x]) == "number")
    words, space = _WORDING[language], " " * (language == "en")
    others = [x for x in range(table.width) if x != key and table.header[x]]
    topics = rng.sample(others, min(len(others), rng.randint(1, 3)))
    mentioned_rows = rng.sample(range(len(table.rows)), min(len(table.rows), rng.choice([1, 2, 2, 3, 4])))
    text, stated = "", []
    for row in mentioned_rows:
        cells = table.rows[row]
        columns = [x for x in topics if _usable(cells[x]) and rng.random() < 0.8]
        clauses = [_clause(table.header[x], cells[x], language, rng) for x in columns]
        if rng.random() < 0.2 or not clauses:
            clauses.append(pick(rng, words["aside"]).format(rng.randint(2, 12)))
        later = "".join(pick(rng, words["joints"]) + clause.removeprefix("的") for clause in clauses[1:])
        name = pick(rng, "{}|{}|{}|{}|{}|《{}》|“{}”|这次{}" if language == "zh" else "{}").format(cells[key])
        text += f"{pick(rng, words['opening'])}{name}{space}{clauses[0]}{later}{pick(rng, words['ends'])}"
        stated += [(row, x) for x in columns]
    hidden = [cell for cell in stated if rng.random() < 0.7]
    if not hidden:
        return None
    for _ in range(rng.choice([0, 1, 1, 2])):
        row, column = rng.choice([*mentioned_rows, rng.randrange(len(table.rows))]), rng.choice([*topics, *others])
        hidden += [(row, column)] * _usable(table.rows[row][column])
    shown = table if rng.random() < 0.5 else replace(table, title="", section="")
    example = FillExample.blanking(shown, [(1 + row, column) for row, column in hidden], text.strip())
    return replace(example, origin="generated")
