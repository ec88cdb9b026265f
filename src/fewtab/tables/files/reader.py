"""Reading the tables of a file in any supported format. Its content decides the format before its suffix does."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from fewtab.errors import FewtabError
from fewtab.tables.files import workbooks
from fewtab.tables.files.cells import valid_unicode
from fewtab.tables.files.delimited import default_separator, read_delimited
from fewtab.tables.files.limits import MAX_FILE_BYTES, FileBudget, decoding
from fewtab.tables.files.records import read_json_lines, read_parquet
from fewtab.tables.files.sheet import find_tables
from fewtab.tables.headers import HeaderClassifier, default_classifier, upright
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Table

type OnError = Callable[[FewtabError], None]

# The kind of file that each suffix stands for. "workbook" is XLSX.
FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".xls", ".et"), "xls"),
    ".xlsb": "xlsb",
    **dict.fromkeys((".ods", ".fods"), "ods"),
    **dict.fromkeys((".html", ".htm", ".xhtml", ".shtml", ".mht", ".mhtml"), "page"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    ".parquet": "parquet",
}
SUFFIXES = tuple(FORMATS)

_REFUSED = {
    b"\x1f\x8b": "a gzip file; unpack it first",
    b"\xfd7zXZ": "an xz file; unpack it first",
    b"%PDF-": "a PDF, which fewtab does not read",
}
_XLS_STARTS = (b"\xd0\xcf\x11\xe0", b"\x09\x08\x10\x00", b"\x09\x08\x08\x00", b"\x09\x04\x06\x00", b"\x09\x02\x06\x00")
_XML_WORKBOOKS = {
    "xml2003": re.compile(rb'<(?:\w+:)?Workbook\s[^>]*"urn:schemas-microsoft-com:office:spreadsheet"'),
    "ods": re.compile(rb"<office:document\s"),
}
_MARKUP = re.compile(rb"<(?:html|table)[\s>]|^MIME-Version:|^Content-Type: *multipart/", re.IGNORECASE | re.MULTILINE)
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
    """Put the file's name before the message of any error within, and turn an OSError into a FewtabError."""
    try:
        yield
    except FewtabError as error:
        raise FewtabError(f"{path}: {error}") from error
    except OSError as error:
        raise FewtabError(f"{path}: {error.strerror or error}") from error


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FewtabError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB")


def _zipped_format(path: Path) -> str:
    with decoding("XLSX, XLSB or ODS workbook"), ZipFile(path) as archive:
        names = [name.lower() for name in archive.namelist()]
    if "content.xml" in names:
        return "ods"
    return "xlsb" if any(name.endswith("workbook.bin") for name in names) else "workbook"


def format_of(path: Path) -> str:
    """The kind of file: "delimited", "json", "parquet", "page", or a key of `workbooks.READERS`."""
    if not path.is_file():
        raise FewtabError("is not a file" if path.exists() else "no such file")
    _check_size(path)
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise FewtabError("it is empty")
    if start.startswith(b"PK\x03\x04"):
        return _zipped_format(path)
    if start.startswith(_XLS_STARTS):
        return "xls"
    if start.startswith(b"PAR1") and b"\x15" in start:
        return "parquet"
    for magic, cause in _REFUSED.items():
        if start.startswith(magic):
            raise FewtabError(f"it is {cause}")
    # The rest is text. Saved pages often have no suffix, and many an exported ".xls" is a page or a TSV.
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for kind, root in _XML_WORKBOOKS.items():
        if start.startswith(b"<") and root.search(start):
            return kind
    named = FORMATS.get(path.suffix.lower())
    if named and named not in workbooks.READERS:
        return named
    if start.startswith(b"<") or _MARKUP.search(start):
        return "html workbook" if named else "page"
    return "json" if start.startswith((b"{", b"[")) and not named else "delimited"


def encoding_of(content: bytes) -> str:
    """The name of the Python codec for a text file."""
    import chardet

    sample = _ASCII_RUN.sub(rb"\1 ", content)
    # Chinese Windows writes € as 0x80, which chardet holds against GBK. "E" is as valid in every place but UTF-8.
    if b"\x80" in sample and sample.decode(errors="ignore").encode() != sample and b"\0" not in sample:
        sample = sample.replace(b"\x80", b"E")
    encoding = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if encoding is None:
        raise FewtabError("it is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252")
    return "cp1252" if encoding == "ascii" and not content.isascii() else encoding


def read_text(path: Path) -> str:
    """A text file's content, without a byte order mark."""
    from w3lib.encoding import decode

    _check_size(path)
    content = path.read_bytes()
    encoding = encoding_of(content)
    # The web's GBK decoder has the euro byte, and Python's does not.
    text = decode(content, encoding) if encoding == "gb18030" else content.decode(encoding, "replace")
    return text.lstrip("\ufeff")


def _page_tables(path: Path, budget: FileBudget, classifier: HeaderClassifier | None) -> list[Table]:
    """The tables of a page or web archive; or, with no classifier, all its grids."""
    from fewtab.tables import html
    from fewtab.tables.files.workbooks.web import web_pages

    with path.open("rb") as file, decoding("web archive"):
        pages = web_pages(file.read(html.MAX_PAGE_BYTES + 1))  # one byte more, to be refused by
    tables = []
    for content, content_type, _ in pages:
        if classifier:
            page = html.read_page(content, content_type, classifier, with_text=False)
            if reason := next((dropped.reason for dropped in page.dropped if dropped.oversize), None):
                raise FewtabError(reason)
            found = [item.table for item in page.tables]
        else:
            found = html.read_grids(content, content_type)
        for table in found:
            budget.charge_grid(table.grid)
        tables += found
    return tables


def _stored(
    path: Path, kind: str, sheet: str | None, classifier: HeaderClassifier | None, on_error: OnError | None
) -> list[Table]:
    """A file's tables as its format gives them. Those of workbooks and CSV files are grids, with no header yet."""
    budget = FileBudget(path.stat().st_size)
    match kind:
        case "page":
            return _page_tables(path, budget, classifier)
        case "delimited":
            return [read_delimited(read_text(path), default_separator(path), budget)]
        case "json":
            return read_json_lines(read_text(path), budget)
        case "parquet":
            return read_parquet(path.read_bytes(), budget)
    report = on_error and (lambda error: on_error(FewtabError(f"{path}: {error}")))
    return workbooks.read_sheets(path.read_bytes(), kind, budget, sheet, report)


def _with_source(table: Table, path: Path, kind: str) -> Table:
    """The table with its file in its source map. Records count from 1 below their names."""
    first = 1 - table.header_rows * (kind in ("json", "parquet"))
    source_map = table.source_map or SourceMap(range(first, first + len(table.grid)), range(1, table.width + 1))
    return replace(table, source_map=replace(source_map, file=str(path)))


def _tables(
    path: Path, sheet: str | None, classifier: HeaderClassifier | None, on_error: OnError | None = None
) -> list[Table]:
    classifier = classifier or default_classifier()
    kind = format_of(path)
    tables = [_with_source(table, path, kind) for table in _stored(path, kind, sheet, classifier, on_error)]
    if kind == "delimited" or kind in workbooks.READERS:
        tables = [table for grid in tables for table in find_tables(grid, classifier)]
    name = valid_unicode(path.stem)
    return [replace(upright(table, classifier), title=table.title or name) for table in tables if table.width]


def read_tables(
    path: Path | str, classifier: HeaderClassifier | None = None, *, on_error: OnError | None = None
) -> list[Table]:
    """Every table of a file, in order, each with its header on top. One with no title takes the file's name.

    A sheet that cannot be read raises an error that names it. Given `on_error`, that function takes the error, and the
    other sheets are still read.
    """
    with naming(Path(path)):
        return _tables(Path(path), None, classifier, on_error)


def read_table(path: Path | str, sheet: str | int | None = None) -> Table:
    """One table of a file: by sheet name or section, or by its index from 0.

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
        return _main_table(Path(path), tables, sheet)


def _main_table(path: Path, tables: list[Table], sheet: str | None) -> Table:
    if sheet is None and format_of(path) in workbooks.READERS:
        sheet = next((table for table in tables if table.width > 1 and table.rows), tables[0]).section
    chosen = [table for table in tables if sheet in (None, table.section)]
    if not chosen:
        names = ", ".join(map(repr, dict.fromkeys(table.section for table in tables if table.section))) or "none"
        raise FewtabError(f"it has no sheet {sheet!r}; it has {names}")
    return max(chosen, key=lambda table: len(table.grid) * table.width)


def read_sheets(path: Path) -> list[Table]:
    """The table that `read_table` gives and then, of a workbook, its other tables."""
    with naming(path):
        if not (tables := _tables(path, None, None)):
            raise FewtabError("it holds no table")
        main = _main_table(path, tables, None)
        return [main, *(table for table in tables if table is not main and format_of(path) in workbooks.READERS)]


def read_grids(path: Path | str, *, on_error: OnError | None = None) -> list[Table]:
    """Every grid of a file as it is laid out, before any is filtered, trimmed or given a header."""
    with naming(Path(path)):
        return _stored(Path(path), format_of(Path(path)), None, None, on_error)
