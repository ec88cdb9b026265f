"""Reads the tables and infoboxes of a web page, with one parse and one search of its tree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import decode, detect_encoding, http_content_type_encoding

from fewtab.tables.headers import HeaderClassifier, infer
from fewtab.tables.headers.forms import as_form, form_pairs, leading_pairs
from fewtab.tables.html import context
from fewtab.tables.html.filters import class_words, content_reason, declared_reason
from fewtab.tables.html.grid import read_grid
from fewtab.tables.html.infobox import LIST_SELECTOR, read_infobox
from fewtab.tables.html.limits import MAX_PAGE_BYTES, Budget, OversizeError, check_markup, check_nesting
from fewtab.tables.html.tags import split_at_headers, tagged_header, tagged_pairs
from fewtab.tables.html.text import plain
from fewtab.tables.table import Table

_SAMPLE = 200  # characters kept of what is dropped


@dataclass(frozen=True, slots=True)
class PageTable:
    """A table of a page, with the text around it. An infobox is two columns, with `header_columns` 1."""

    table: Table
    kind: Literal["table", "infobox"] = "table"
    surrounding: tuple[str, ...] = ()  # the paragraphs around it, in reading order
    well_formed: bool = False  # its header comes from the page's tags, not from the classifier


@dataclass(frozen=True, slots=True)
class Dropped:
    """A table, or a whole page, that was left out."""

    reason: str
    sample: str  # the start of its text
    oversize: bool = False  # it may well hold data, but is past a limit


@dataclass(frozen=True, slots=True)
class Page:
    title: str = ""
    topics: tuple[str, ...] = ()  # tags, categories, breadcrumbs and keywords, the most telling first
    summary: str = ""  # the opening paragraphs, or the page's description
    tables: tuple[PageTable, ...] = ()  # in document order
    dropped: tuple[Dropped, ...] = ()


def _parse(content: bytes, content_type: str) -> LexborHTMLParser:
    if len(content) > MAX_PAGE_BYTES:
        raise OversizeError("page too large")
    encoding = detect_encoding(content, http_content_type_encoding(content_type))
    markup = content if encoding == "UTF-8" else decode(content, encoding).encode()  # lexbor reads UTF-8
    markup = markup.removeprefix("\ufeff".encode())
    check_markup(markup)
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS, scripting=True)


def read_grids(content: bytes, content_type: str = "") -> list[Table]:
    """Every `table` element as laid out, in document order: none is filtered and no header is chosen.

    A page past a limit raises a FewtabError.
    """
    nodes = _parse(content, content_type).css("table")
    check_nesting(nodes)
    budget = Budget()
    return [read_grid(node, budget).table for node in reversed(nodes)][::-1]


def _read_table(node: LexborNode, budget: Budget, classifier: HeaderClassifier | None) -> Sequence[PageTable | Dropped]:
    if reason := declared_reason(node):
        text = node.text()
        budget.spend(characters=len(text))
        return [Dropped(reason, plain(text[: 2 * _SAMPLE])[:_SAMPLE])]
    tagged = tagged_header(read_grid(node, budget))
    table = tagged.table
    if pairs := leading_pairs(table) if "infobox" in class_words(node) else tagged_pairs(tagged):
        return [PageTable(as_form(table, pairs), "infobox", well_formed=True)]
    if reason := content_reason(node, table):
        return [Dropped(reason, " ".join(cell[:_SAMPLE] for row in table.grid[:5] for cell in row[:20])[:_SAMPLE])]
    well_formed = bool(table.header_rows or table.header_columns)
    found: list[PageTable | Dropped] = []
    for part in split_at_headers(tagged) if well_formed else [infer(table, classifier)]:
        pairs = form_pairs(part, classifier)
        if pairs and not any(value for _, value in pairs):  # names whose values a script would fill in
            found.append(Dropped("no body", " ".join(name for name, _ in pairs)[:_SAMPLE]))
        elif pairs:
            found.append(PageTable(as_form(part, pairs), "infobox", well_formed=well_formed))
        else:
            found.append(PageTable(part, "table", well_formed=well_formed))
    return found


def _read_tree(tree: LexborHTMLParser, classifier: HeaderClassifier | None, with_text: bool) -> Page:
    by_tag: defaultdict[str | None, list[LexborNode]] = defaultdict(list)
    outline: list[tuple[LexborNode, LexborNode | None]] = []  # each table or list, and the last heading before it
    heading = None
    # A search walks the whole tree and costs a fifth of the parse, so there is only one.
    selectors = ["table", LIST_SELECTOR, context.TITLE_SELECTOR, *([context.TEXT_SELECTOR] if with_text else [])]
    for node in tree.css(",".join(selectors)):
        tag = node.tag
        by_tag[tag].append(node)
        if tag in ("table", "dl", "ul"):
            outline.append((node, heading))
        elif tag in context.HEADINGS:
            heading = node
    check_nesting([node for node, _ in outline])
    title = context.page_title(by_tag["title"], by_tag["h1"])
    prose = context.Prose()
    topics, summary = context.describe(title, by_tag, prose) if with_text else ((), "")

    # Inner tables are read before outer ones, since reading a table takes out what is hidden in it.
    budget = Budget()
    found = {node.mem_id: _read_table(node, budget, classifier) for node in reversed(by_tag["table"])}
    if infobox := read_infobox(node for node, _ in outline if node.tag != "table"):
        found[infobox[0].mem_id] = [PageTable(as_form(Table(()), infobox[1]), "infobox", well_formed=True)]

    tables, dropped = [], []
    for node, heading in outline:
        for item in found.get(node.mem_id, ()):
            if isinstance(item, Dropped):
                dropped.append(item)
                continue
            section = item.table.section or (context.section_name(heading, node, title) if node.tag == "table" else "")
            table = replace(item.table, title=title, section="" if section == title else section)
            tables.append(PageTable(table, item.kind, prose.around(node) if with_text else (), item.well_formed))
    return Page(title, topics, summary, tuple(tables), tuple(dropped))


def read_page(
    content: bytes, content_type: str = "", classifier: HeaderClassifier | None = None, *, with_text: bool = True
) -> Page:
    """A page's tables and infoboxes, with their headers set. A page past a limit has only `dropped`.

    `content_type` is the HTTP header, if there was one. `classifier` replaces the shipped header weights. Without
    `with_text` there are no topics, summary or surrounding paragraphs.
    """
    try:
        return _read_tree(_parse(content, content_type), classifier, with_text)
    except OversizeError as error:
        return Page(dropped=(Dropped(str(error), content[:_SAMPLE].decode(errors="replace"), oversize=True),))
