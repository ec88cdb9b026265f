"""Workbooks as grids of the text that their cells show. Each format's module has one function, `sheets`.

XLSX, XLSB and ODS are parsed here and not by calamine, which gives no number formats and allocates a sheet's whole
bounding box before a caller can refuse it.
"""

from collections.abc import Callable
from importlib import import_module

from fewtab.errors import FewtabError
from fewtab.tables.files.limits import FileBudget, TooLargeError, decoding
from fewtab.tables.table import Table

# For each kind of file: the module that reads it, and its name in messages.
READERS = {
    "workbook": ("xlsx", "XLSX workbook"),
    "xlsb": ("xlsb", "XLSB workbook"),
    "xls": ("xls", "XLS workbook"),
    "ods": ("ods", "OpenDocument spreadsheet"),
    "xml2003": ("xml2003", "XML Spreadsheet 2003"),
    "html workbook": ("web", "HTML workbook"),
}


def read_sheets(
    content: bytes, kind: str, budget: FileBudget, name: str | None, on_error: Callable[[FewtabError], None] | None
) -> list[Table]:
    """The grid of the sheet called `name`, hidden or not, if there is one; otherwise those of all visible sheets.

    A sheet that cannot be read raises an error that names it, or passes that error to `on_error`.
    """
    module, description = READERS[kind]
    reader = import_module(f"{__name__}.{module}")
    with decoding(description):
        sheets = list(reader.sheets(content, budget))
    chosen = [sheet for sheet in sheets if sheet.name == name] or [sheet for sheet in sheets if sheet.visible]
    if not chosen:
        names = ", ".join(repr(sheet.name) for sheet in sheets)
        raise FewtabError(f"all its sheets are hidden: {names}" if sheets else "it has no sheet with cells")
    grids = []
    for sheet in chosen:
        try:
            with decoding("sheet"):
                grids.append(sheet.read())
        except TooLargeError:
            raise
        except FewtabError as error:
            named = FewtabError(f"sheet {sheet.name!r}: {error}")
            if on_error is None:
                raise named from error
            on_error(named)
    return grids
