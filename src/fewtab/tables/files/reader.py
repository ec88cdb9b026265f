"""Reading a file of any supported kind. What it holds counts for more than what it is named."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fewtab.errors import FewtabError
from fewtab.tables.files.cells import MAX_FILE_BYTES
from fewtab.tables.files.delimited import default_separator, read_delimited
from fewtab.tables.files.records import read_json_lines, read_parquet
from fewtab.tables.files.sheet import find_tables
from fewtab.tables.headers import HeaderClassifier, default_classifier, upright
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Table

FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".html", ".htm", ".xhtml", ".shtml"), "page"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    ".parquet": "parquet",
}
SUFFIXES = tuple(FORMATS)

_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook; save it as .xlsx without a password",
    b"\x1f\x8b": "a gzip file; unpack it first",
    b"\xfd7zXZ": "an xz file; unpack it first",
    b"%PDF-": "a PDF, which fewtab does not read",
}
# Among these few, a file of twenty bytes can still be told apart.
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "gb18030",
    "big5hkscs",
    "cp1252",
)
# Two Chinese characters after 2,000 rows of ASCII would be outvoted. A run's first bytes may end a character.
_ASCII_RUN = re.compile(rb"([\x01-\x7f]{2})[\x01-\x7f]{30,}")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FewtabError as error:
        raise FewtabError(f"{path}: {error}") from error
    except OSError as error:
        raise FewtabError(f"{path}: {error.strerror or error}") from error


def format_of(path: Path) -> str:
    if not path.is_file():
        raise FewtabError("is not a file" if path.exists() else "no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FewtabError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB")
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise FewtabError("it is empty")
    if start.startswith(b"PK\x03\x04"):
        return "workbook"
    if start.startswith(b"PAR1") and b"\x15" in start:
        return "parquet"
    for magic, cause in _REFUSED.items():
        if start.startswith(magic):
            raise FewtabError(f"it is {cause}")
    # Saved pages often have no suffix, and many an exported ".xls" is a page or a TSV.
    first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    guess = "page" if first == b"<" or b"<html" in start.lower() else "json" if first in (b"{", b"[") else "delimited"
    return FORMATS.get(path.suffix.lower(), guess)


def encoding_of(content: bytes) -> str:
    import chardet

    encoding = chardet.detect(
        _ASCII_RUN.sub(rb"\1 ", content),
        max_bytes=len(content) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise FewtabError("it is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252")
    return encoding


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FewtabError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB")
    content = path.read_bytes()
    return content.decode(encoding_of(content), errors="replace").lstrip("\ufeff")


def _page_bytes(path: Path) -> bytes:
    from fewtab.tables.html import MAX_PAGE_BYTES

    with path.open("rb") as file:
        return file.read(MAX_PAGE_BYTES + 1)  # enough to be refused by


def _page_tables(path: Path, classifier: HeaderClassifier) -> list[Table]:
    from fewtab.tables.html import read_page

    page = read_page(_page_bytes(path), classifier=classifier, with_text=False)
    for dropped in page.dropped:
        if dropped.oversize:
            raise FewtabError(dropped.reason)
    return [found.table for found in page.tables]


def _stored(path: Path, kind: str, sheet: str | None) -> list[Table]:
    """The grids of any file but a page. Those of CSV and XLSX have no header yet."""
    if kind == "workbook":
        from fewtab.tables.files.workbook import read_sheets

        return read_sheets(path, sheet)
    if kind == "delimited":
        return [read_delimited(read_text(path), default_separator(path))]
    return read_parquet(path) if kind == "parquet" else read_json_lines(read_text(path))


def _placed(table: Table, path: Path, kind: str) -> Table:
    """Records count from 1 below their names."""
    first = 1 - table.header_rows * (kind in ("json", "parquet"))
    source_map = table.source_map or SourceMap(range(first, first + len(table.grid)), range(1, table.width + 1))
    return replace(table, source_map=replace(source_map, file=str(path)))


def _tables(path: Path, sheet: str | None, classifier: HeaderClassifier | None) -> list[Table]:
    classifier = classifier or default_classifier()
    kind = format_of(path)
    tables = _page_tables(path, classifier) if kind == "page" else _stored(path, kind, sheet)
    tables = [_placed(table, path, kind) for table in tables]
    if kind in ("workbook", "delimited"):
        tables = [table for grid in tables for table in find_tables(grid, classifier)]
    return [replace(upright(table, classifier), title=table.title or path.stem) for table in tables if table.width]


def read_tables(path: Path | str, classifier: HeaderClassifier | None = None) -> list[Table]:
    """Every table of a file, in order, each with its header on top. One with no title takes the file's name."""
    with naming(Path(path)):
        return _tables(Path(path), None, classifier)


def read_table(path: Path | str, sheet: str | int | None = None) -> Table:
    """One table of a file: by sheet name or section, or by its place from 0.

    By default it is the largest table of a page, or of a workbook's first sheet that is more than a cover note.
    """
    with naming(Path(path)):
        tables = _tables(Path(path), sheet if isinstance(sheet, str) else None, None)
        if not tables:
            raise FewtabError("it holds no table" if sheet is None else f"it holds no table in {sheet!r}")
        if isinstance(sheet, int):
            if not 0 <= sheet < len(tables):
                raise FewtabError(f"it has no table {sheet}; its tables are 0 to {len(tables) - 1}")
            return tables[sheet]
        if sheet is None and format_of(Path(path)) == "workbook":
            sheet = next((table for table in tables if table.width > 1 and table.rows), tables[0]).section
        chosen = [table for table in tables if sheet in (None, table.section)]
        if not chosen:
            names = ", ".join(map(repr, dict.fromkeys(table.section for table in tables if table.section))) or "none"
            raise FewtabError(f"it has no sheet {sheet!r}; it has {names}")
        return max(chosen, key=lambda table: len(table.grid) * table.width)


def read_grids(path: Path | str) -> list[Table]:
    """Every grid of a file as it is laid out, before any is filtered, trimmed or given a header."""
    path = Path(path)
    with naming(path):
        kind = format_of(path)
        if kind != "page":
            return _stored(path, kind, None)
        from fewtab.tables import html

        return html.read_grids(_page_bytes(path))
