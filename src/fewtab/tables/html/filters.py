"""Filters out tables that hold no data: page layout, navigation and input forms."""

import re

from selectolax.lexbor import LexborNode

from fewtab.tables.table import Table

_NAVIGATION = re.compile(
    r"(?<![a-z])(?:nav|navbox|navbar|navigation|menu|footer|toc|pager|pagination|sidebar)(?![a-z])"
)
_PROSE = 400  # characters in a cell


def class_words(node: LexborNode) -> str:
    """An element's class, id and role in lower case, which often say what it is for."""
    attributes = node.attributes
    return f"{attributes.get('class') or ''} {attributes.get('id') or ''} {attributes.get('role') or ''}".lower()


def in_navigation(node: LexborNode | None) -> bool:
    for _ in range(3):
        if node is None or node.tag == "body":
            break
        names = class_words(node)
        if node.tag in ("nav", "footer") or "navigation" in names or "navbox" in names:
            return True
        node = node.parent
    return False


def link_share(node: LexborNode) -> float:
    """The share of an element's text that lies in links."""
    linked = sum(len(link.text(strip=True)) for link in node.css("a[href]"))
    return linked and linked / max(len(node.text(strip=True)), 1)


def declared_reason(node: LexborNode) -> str:
    """Why the element holds no data, where its markup says so. This spares reading its cells."""
    names = class_words(node)
    if "presentation" in names or node.attrs.get("role") == "none":
        return "layout"
    # A restaurant's menu and a fund's net asset values are tables of data, whatever their class.
    if in_navigation(node) or (_NAVIGATION.search(names) and link_share(node) > 0.5):
        return "navigation"
    return ""


def content_reason(node: LexborNode, table: Table) -> str:
    """Why the table holds no data, or ""."""
    if not any(map(any, table.rows)):
        return "no body" if table.header_rows else "empty"
    if table.header_rows or table.header_columns:
        return ""
    if len(node.css("input:not([type=hidden],[type=checkbox]),textarea")) > max(len(table.grid) / 2, 1):
        return "input form"
    if len(table.grid) == 1 or table.width == 1:
        return "single row or column"
    cells = {cell for row in table.grid for cell in row if cell}
    text = sum(map(len, cells))
    inner_text = sum(len(inner.text(strip=True)) for inner in node.css("table")[1:])
    if len(cells) < 2 or (inner_text > 50 and 2 * inner_text > text):
        return "layout"
    if len(cells) <= 6 and max(map(len, cells)) > max(_PROSE, 0.7 * text):
        return "layout"
    return "navigation" if link_share(node) > 0.9 else ""
