"""CSV and TSV, with whichever separator and padding they were saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fewtab.errors import FewtabError
from fewtab.tables.files.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_LINES, FileBudget, TooLargeError
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Table
from fewtab.tables.values import cell_type

type Row = list[str]

_SEPARATORS = "\t;,|，"  # the earlier wins a tie: commas are common within cells, tabs and semicolons are not
_SAMPLE_ROWS = 200
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?\r?\n', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop a spreadsheet from turning 0571 into 571
_PADDING_TAB = re.compile(r'\t(?="?[,;])|(?<=[,;])\t|(?<=[,;]")\t(?!")')
_LABEL = re.compile(r"[^\W\d]\s?[:：](?!//)")  # 账号：, but not a time or an address


def default_separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def is_unquoted(text: str, separator: str) -> bool:
    """Whether this is a TSV written with no quoting at all, in which a cell may open with a quotation mark."""
    return bool(
        separator == "\t"
        and '""' not in text
        and re.search(r'(?:^|\t)"[^"\t\n]+" *+[^"\t\r\n]+(?:\t|\r?$)', text, re.MULTILINE)
    )


def _without_padding(text: str, separator: str) -> str:
    """Remove the tabs and spaces around quoted cells, as in `"6.50"\\t,`. The csv module refuses them."""
    space = " " if separator == "\t" else r"[ \t]"
    if not re.search(f'"{space}', text) and (separator == "\t" or '\t"' not in text):
        return text
    edge = rf"[^{re.escape(separator)}\r\n]"  # a cell is not next to any of these
    return re.sub(rf'(?<!{edge}){space}*+("(?:[^"]++|"")*+"){space}*+(?!{edge})', r"\1", text)


def _rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """Each row with the line on which it starts."""
    unquoted = is_unquoted(text, separator)
    reader = csv.reader(
        io.StringIO(text if unquoted or separator == " " else _without_padding(text, separator), newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise FewtabError(f"line {line}: a quotation mark is not closed, or not doubled within its cell") from error


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells in a row, the greater of a tie, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _guess_separator(sample: str, default: str) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    agreement = {}
    for separator in _SEPARATORS:
        text = _PADDING_TAB.sub("", sample) if separator == "\t" else sample
        rows: list[Row] = []
        with suppress(FewtabError):
            rows.extend(islice((row for _, row in _rows(text, separator) if any(row)), _SAMPLE_ROWS))
        if separator == "\t" and not any(any(row[1:]) for row in rows):  # tabs that only end lines
            continue
        if separator == "，":  # the lines of advice above a statement have it too
            rows = [row for row in rows if not (_LABEL.search(row[0]) or row[-1].endswith(("。", "；")))]
        width, count = _usual_width(rows)
        if not count or (separator not in "\t," and count == 1 < len(rows)):
            continue
        # A rare separator that does not cut the first row is mostly punctuation in a column of text.
        if separator in "\t;," or rows[0][1:] or (separator == "|" and width > 2 and count > 2):
            agreement[separator] = count, separator != "，" and width
    return max(agreement, key=agreement.__getitem__, default=default)


def _split(text: str, default: str) -> tuple[str, Iterator[tuple[int, Row]]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise TooLargeError(f"it is past the limit of {MAX_LINES:,} lines")
    text = text.rstrip("\x1a")
    if declared := _DECLARED.match(text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = _guess_separator(text[: 1 << 20], default)
    if text.count(separator) > MAX_CELLS:  # one line could take gigabytes before it is charged
        raise TooLargeError(f"it is past the limit of {MAX_CELLS:,} cells")
    return separator, _rows(text, separator)


def split_rows(text: str, default: str) -> tuple[str, list[tuple[int, Row]]]:
    """The separator, and each row with its first line. `default` is the separator of a file in which none shows."""
    separator, rows = _split(text, default)
    return separator, list(rows)


def _has_value(row: Row) -> bool:
    return any(cell_type(cell.lstrip("`")) in ("number", "date") for cell in row)


def _check_widths(rows: list[Row], lines: list[int], separator: str) -> None:
    """Refuse a row that is wider than its header: a cell has an unquoted separator, and later values are misplaced."""
    width, in_body = 0, False
    for i, row in enumerate(rows):
        if not row:
            in_body = False  # another table may follow
        elif not in_body:
            # A title or a comment above the header may be narrower than it.
            width, in_body = max(len(row), width), len(row) > 1 and not row[0].startswith("# ")
        elif len(row) > width and any(row[width:]):
            below = rows[i + 1] if i + 1 < len(rows) else []
            is_header = len(below) > width and (
                (_has_value(below) and not _has_value(row))
                or (any(map(_LABEL.search, rows[i - 1][:1])) and not _LABEL.search(row[0]))
            )
            is_footer = _LABEL.search(row[0]) and i >= len(rows) - 10 and all(map(_LABEL.search, below[:1]))
            if not (is_header or is_footer):
                raise FewtabError(
                    f"line {lines[i]} has {len(row)} cells where the rows above have {width};"
                    f" put a cell that holds {separator!r} in double quotes"
                )
            width = len(row)


def _remove_text_marks(rows: list[Row]) -> None:
    """Undo the ways in which exports keep long numbers as text: `="0571"`, and a backtick before a column's cells."""
    marked, filled = Counter[int](), Counter[int]()
    for row in rows:
        if any(row[1:]) or (row[:1] and row[0].startswith("`")):
            filled.update(column for column, cell in enumerate(row) if cell)
            marked.update(column for column, cell in enumerate(row) if cell.rfind("`") == 0)
    columns = {column for column, count in marked.items() if 2 * count >= filled[column]}
    for row in rows:
        is_marked = len(row) > 1 and all(cell.rfind("`") == 0 for cell in row if cell)
        for column, cell in enumerate(row):
            if cell.rfind("`") == 0 and (is_marked or column in columns):
                row[column] = cell[1:].lstrip()
            else:
                row[column] = match[1] if (match := _KEPT_AS_TEXT.fullmatch(cell)) else cell.rstrip("\0")


def read_delimited(text: str, default: str, budget: FileBudget) -> Table:
    """The grid as it is saved, with one blank row for each run of them."""
    budget.charge(characters=len(text))
    separator, records = _split(text, default)
    rows: list[Row] = []
    numbers, lines = [], []  # of each row: as a spreadsheet counts it, and where it starts in the file
    for number, (line, row) in enumerate(records, 1):
        if not row and rows and not rows[-1]:
            continue
        row = list(map(str.strip, row))
        rows.append(row if any(row) else [])
        numbers.append(number)
        lines.append(line)
    width = max(map(len, rows), default=0)
    budget.charge(cells=len(rows) * width)
    _check_widths(rows, lines, separator)
    if any(mark in text for mark in ('="', "`", "\0")):  # fixed-width exports pad with NULs
        _remove_text_marks(rows)
    grid = tuple(tuple(row if len(row) == width else row + [""] * (width - len(row))) for row in rows)
    return Table(grid, source_map=SourceMap(numbers, range(1, width + 1)))
