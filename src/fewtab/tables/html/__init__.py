"""Tables, infoboxes and their context from web pages."""

from fewtab.tables.html.limits import MAX_PAGE_BYTES
from fewtab.tables.html.reader import Dropped, Page, PageTable, read_grids, read_page

__all__ = ["MAX_PAGE_BYTES", "Dropped", "Page", "PageTable", "read_grids", "read_page"]
