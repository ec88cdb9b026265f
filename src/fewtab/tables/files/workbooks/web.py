"""HTML and MHTML that is saved as a workbook. Each `table` element is a sheet."""

import email
import html
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from fewtab.tables.files.limits import FileBudget, TooLargeError
from fewtab.tables.files.workbooks.grid import Sheet
from fewtab.tables.html import MAX_PAGE_BYTES, read_grids
from fewtab.tables.table import Table

_MIME_HEADER = re.compile(rb"^MIME-Version:|^Content-Type: *multipart/related", re.IGNORECASE | re.MULTILINE)
_SHEET_ENTRY = re.compile(r'<x:Name>([^<]*)</x:Name>\s*<x:WorksheetSource HRef="?([^">]*)', re.IGNORECASE)


class WebPage(NamedTuple):
    content: bytes
    content_type: str = ""
    location: str = ""


def is_mhtml(content: bytes) -> bool:
    return bool(_MIME_HEADER.search(content[:4096].removeprefix(b"\xef\xbb\xbf").partition(b"<html")[0]))


def web_pages(content: bytes) -> list[WebPage]:
    """The HTML parts of an MHTML archive, or else the one page that `content` is."""
    if not is_mhtml(content):
        return [WebPage(content)]
    if len(content) > MAX_PAGE_BYTES:
        raise TooLargeError(f"it is past the limit of {MAX_PAGE_BYTES >> 20} MB for a web archive")
    return [
        WebPage(cast(bytes, part.get_payload(decode=True)), str(part["Content-Type"]), str(part["Content-Location"]))
        for part in email.message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip()).walk()
        if part.get_content_type() == "text/html"
    ]


def _sheet_names(page: WebPage) -> dict[str, str]:
    """The sheets that Excel lists in an archive's first page, by the file name of their own page."""
    charset = email.message_from_string(f"Content-Type: {page.content_type}").get_content_charset("utf-8")
    entries = _SHEET_ENTRY.findall(page.content.decode(charset, "replace")) if b"x:Name" in page.content else []
    return {posixpath.basename(location): html.unescape(name) for name, location in entries}


def _named(grid: Table, name: str) -> Table:
    return replace(grid, section=name)


def sheets(content: bytes, budget: FileBudget) -> Iterator[Sheet]:
    pages = web_pages(content)
    names = _sheet_names(pages[0]) if len(pages) > 1 else {}
    for page in pages:
        name = names.get(posixpath.basename(page.location))
        if name or not names:  # Excel's other pages are the frame and the strip of tabs
            for grid in read_grids(page.content, page.content_type):
                budget.charge_grid(grid.grid)
                yield Sheet(name or grid.section, True, partial(_named, grid, name or grid.section))
