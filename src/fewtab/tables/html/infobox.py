"""Infoboxes and specification blocks: lists of one entity's attributes, known by their shape and their class names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from fewtab.tables.headers.forms import Pair, field_name, split_field
from fewtab.tables.html.filters import class_words, in_navigation, link_share
from fewtab.tables.html.text import TOOLTIP_CLASS, plain, render
from fewtab.tables.text import cache_by_length

LIST_SELECTOR = "dl,ul[class*=param i],ul[class*=attr i],ul[class*=spec i],ul[class*=propert i],ul[class*=info i]"

_INFOBOX = re.compile(r"info-?box|bas(?:ic|e)[-_]?info|param|spec(?!ial)|attr(?!act)|propert|table-item|factsheet")
_NOTES = re.compile(r"reference|footnote|comment")
_FEWEST_UNNAMED = 3  # fields, for a list whose class names do not call it an infobox


@dataclass(slots=True)
class Block:
    """Lists that stand side by side in one element."""

    first: LexborNode
    named: bool
    lists: list[LexborNode] = field(default_factory=list)


@cache_by_length
def _is_infobox_class(names: str) -> bool:
    return bool(_INFOBOX.search(names)) and not _NOTES.search(names)


def _named(node: LexborNode | None) -> bool:
    return node is not None and _is_infobox_class(class_words(node))


def _definitions(node: LexborNode) -> Iterable[Pair]:
    """Each `dt` with the `dd`s that follow it. A `dd` that holds a longer copy of its own field gives that copy."""
    fields: list[tuple[str, list[LexborNode]]] = []
    for item in node.css("dt,dd"):
        if item.tag == "dt":
            name = field_name(plain(item.text()))
            if fields and fields[-1][0] == name and any(value.css_first("dt") for value in fields[-1][1]):
                fields.pop()
            fields.append((name, []))
        elif fields:
            fields[-1][1].append(item)
    for name, values in fields:
        if len(values) > 1:
            values = [value for value in values if not TOOLTIP_CLASS.search(class_words(value))]
        yield name, plain(" ".join([value.text() for value in values]))


def _fields(node: LexborNode) -> list[Pair]:
    render(node, "dl,dt,dd" if node.tag == "dl" else "ul,li")
    pairs = _definitions(node) if node.tag == "dl" else (split_field(plain(item.text())) for item in node.iter())
    return [(name, value) for name, value in pairs if name and value]


def _blocks(lists: Iterable[LexborNode]) -> Iterable[Block]:
    blocks: dict[int, Block] = {}
    nested: set[int] = set()
    for node in lists:
        if node.mem_id in nested or (parent := node.parent) is None:
            continue
        if parent.mem_id not in blocks:
            blocks[parent.mem_id] = Block(node, _named(parent))
        block = blocks[parent.mem_id]
        block.named = block.named or _named(node) or _named(node.css_first("dt"))
        block.lists.append(node)
        if block.named:
            nested.update(inner.mem_id for inner in node.css("dl"))
    return blocks.values()


def _unnamed_fields(block: Block) -> list[Pair]:
    """Menus, link lists and glossaries are lists too: an infobox has short, distinct names and few links."""
    opening = block.lists[:5]
    if block.first.css_first("dt a[href]") or sum(map(link_share, opening)) > 0.4 * len(opening):
        return []
    terms = [term for node in block.lists for term in node.css("dt,ul>li")]
    if len(terms) < _FEWEST_UNNAMED or in_navigation(block.first):
        return []
    pairs = [pair for node in block.lists for pair in _fields(node)]
    short = [name for name, value in pairs if len(value) <= 80]
    return pairs if len(set(short)) >= max(_FEWEST_UNNAMED, 0.7 * len(terms)) else []


def _group_name(block: Block) -> str:
    """The heading that a block of specifications has within its parent element."""
    parent = block.first.parent
    heading = next(parent.iter(), None) if parent else None
    return plain(heading.text()) if heading and heading.tag in ("h2", "h3", "h4", "h5") else ""


def read_infobox(lists: Iterable[LexborNode]) -> tuple[LexborNode, list[Pair]] | None:
    """All of a page's attribute lists as one infobox, with the element at which it starts.

    A name that comes back with another value takes its group's heading: 类型, then 电池/类型.
    """
    blocks = list(_blocks(lists))
    found = [(block, [pair for node in block.lists for pair in _fields(node)]) for block in blocks if block.named]
    if not any(pairs for _, pairs in found):
        found = [(block, pairs) for block in blocks if (pairs := _unnamed_fields(block))]
        # The same names twice over are cards in a listing, each about another entity.
        if len({pairs[0][0] for _, pairs in found}) < len(found):
            return None
    fields: dict[str, str] = {}
    for block, pairs in found:
        for name, value in pairs:
            if fields.setdefault(name, value) != value and (group := _group_name(block)):
                fields.setdefault(f"{group}/{name}", value)
    return (next(block.first for block, pairs in found if pairs), list(fields.items())) if fields else None
