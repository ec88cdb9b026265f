"""One value to write into a file, and the conversions that several formats share."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fewtab.errors import FewtabError
from fewtab.tables.files.reader import encoding_of
from fewtab.tables.table import Position, Table

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)
# Python's "utf-16" and "utf-32" would write the machine's byte order.
_WRITTEN_AS = {codecs.BOM_UTF32_BE: "utf-32-be", codecs.BOM_UTF16_BE: "utf-16-be"}


class Edit(NamedTuple):
    cell: Position  # within the table's `rows`
    value: str
    note: str  # for formats that can show one

    def place(self, table: Table) -> Position:
        """The cell's row and column in the file, from 1."""
        row, column = table.header_rows + self.cell[0], self.cell[1]
        return table.source_map.at(row, column) if table.source_map else (row + 1, column + 1)


def as_number(text: str) -> int | float | None:
    """The number, if storing it as one loses nothing: 0571 and an identity number are text."""
    if not _NUMBER.fullmatch(text) or sum(map(str.isdigit, text)) > 15:
        return None
    return float(text.replace(",", "")) if "." in text else int(text.replace(",", ""))


def editable_text(path: Path) -> tuple[str, Callable[[str], bytes]]:
    """A file's text, and the function that encodes an edited text the same way, undecodable bytes included."""
    content = path.read_bytes()
    encoding = next((name for mark, name in _WRITTEN_AS.items() if content.startswith(mark)), None)
    encoding = encoding or encoding_of(content).replace("ascii", "utf-8")  # so that it can take Chinese
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    try:
        whole = content.decode(encoding, errors)
    except UnicodeDecodeError:
        raise FewtabError(f"{path} is damaged {encoding} text; write .xlsx instead") from None
    text = whole.lstrip("\ufeff")
    marks = whole[: len(whole) - len(text)]

    def encode(edited: str) -> bytes:
        try:
            return (marks + edited).encode(encoding, errors)
        except UnicodeEncodeError as error:
            lacking = error.object[error.start : error.end]
            raise FewtabError(f"{path} is in {encoding}, which has no {lacking!r}; write .xlsx instead") from None

    return text, encode
