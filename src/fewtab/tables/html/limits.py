"""Refusing a page that would take minutes or gigabytes, before the parser sees it.

HTML's tree construction searches the open elements at most tags, copies unclosed formatting elements into each new
paragraph and compares each attribute with those before it. All three are quadratic, and lexbor bounds none of them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborNode

from fewtab.errors import FewtabError

MAX_PAGE_BYTES = 32 << 20
MAX_TAGS = 2_000_000
MAX_SLOTS = 2_000_000  # of all the tables of a page
MAX_CHARACTERS = 32_000_000  # in those slots, a merged cell counting once for each
MAX_TABLE_NESTING = 32
_MAX_SEARCH_STEPS = 200_000_000
_MAX_COPIES = 2_000_000
_LONG_TAG = 2048  # bytes

_FORMATTING = (b"b", b"big", b"code", b"em", b"font", b"i", b"nobr", b"s", b"small", b"strike", b"strong", b"tt", b"u")
_NEVER_NESTED = (
    b"a area base body br col colgroup dd dt embed head hr html img input li link meta option p param rp rt source"
    b" tbody tfoot thead tr track wbr"
)
_TAG = re.compile(rb"<(/?)([a-z][^\s/>]*)([^>]*)", re.IGNORECASE)
_QUOTED = re.compile(rb"\"[^\"]*\"|'[^']*'")


class OversizeError(FewtabError):
    """The message is the reason under which the page is dropped."""


@dataclass(slots=True)
class Budget:
    """What the tables of one page may still take."""

    slots: int = MAX_SLOTS
    characters: int = MAX_CHARACTERS

    def spend(self, slots: int = 0, characters: int = 0) -> None:
        if slots > self.slots or characters > self.characters:
            raise OversizeError("page's tables too large")
        self.slots -= slots
        self.characters -= characters


@cache
def _formatting_starts() -> NDArray[np.bool_]:
    """Indexed by the two bytes after "<", with bit 5 set: that lowers letters and leaves a space alone."""
    starts = np.zeros((256, 256), dtype=bool)
    for name in _FORMATTING:
        starts[name[0], name[1] if len(name) > 1 else [ord(space) | 32 for space in " \t\n\r\f/"]] = True
    return starts


def _follow_nesting(markup: bytes) -> None:
    """Follow the open elements roughly as the parser will, and add up its work."""
    never_nested, formatting = set(_NEVER_NESTED.split()), set(_FORMATTING)
    stack: list[bytes] = []
    opened: Counter[bytes] = Counter()
    unclosed: list[dict[bytes, bytes]] = [{}]  # formatting tags and their names, in each open table's current cell
    steps = copies = 0
    for match in _TAG.finditer(markup.lower()):
        closing, name, attributes = match.groups()
        steps += len(stack)
        copies += len(unclosed[-1])
        if steps > _MAX_SEARCH_STEPS or copies > _MAX_COPIES:
            raise OversizeError("page nested too deeply")
        if name in never_nested:
            continue
        if name in (b"td", b"th"):
            unclosed[-1].clear()
            while opened[b"table"] and stack[-1] != b"table":
                opened[stack.pop()] -= 1
        elif not closing:
            stack.append(name)
            opened[name] += 1
            if name == b"table":
                unclosed.append({})
            elif name in formatting:
                unclosed[-1][name + attributes] = name
        elif opened[name]:
            if name in unclosed[-1].values():
                unclosed[-1].popitem()
            while True:
                innermost = stack.pop()
                opened[innermost] -= 1
                if innermost == b"table":
                    unclosed.pop()
                if innermost == name:
                    break


def check_markup(markup: bytes) -> None:
    """Raise OversizeError for UTF-8 markup that is too costly to parse. An ordinary page is cleared by counting."""
    data = np.frombuffer(markup, dtype=np.uint8)
    tags = np.flatnonzero(data[:-2] == ord("<"))
    if len(tags) > MAX_TAGS:
        raise OversizeError("page too large")
    formatting = tags[_formatting_starts()[data[1:][tags] | 32, data[2:][tags] | 32]].tolist()
    copied = len(formatting)
    if copied * len(tags) > _MAX_COPIES:  # the parser keeps at most three alike
        copied = 3 * len({markup[start : start + 200].partition(b">")[0] for start in formatting})
    if len(tags) ** 2 > 2 * _MAX_SEARCH_STEPS or copied * len(tags) > _MAX_COPIES:
        _follow_nesting(markup)
    gaps = np.diff(tags, append=len(markup))
    long = gaps > _LONG_TAG
    matches = (
        _TAG.match(markup, start, start + gap)
        for start, gap in zip(tags[long].tolist(), gaps[long].tolist(), strict=True)
    )
    if sum(len(_QUOTED.sub(b" ", match[3]).split()) ** 2 for match in matches if match) > _MAX_SEARCH_STEPS:
        raise OversizeError("page has a tag with too many attributes")


def check_nesting(nodes: Sequence[LexborNode]) -> None:
    """Raise OversizeError if these elements, in document order, lie too deep within one another."""
    depths: dict[int, int] = {}  # for each element passed so far: how many of `nodes` are at or above it
    for node in nodes if len(nodes) > MAX_TABLE_NESTING else ():
        passed = []
        above = node.parent
        while above is not None and above.mem_id not in depths:
            passed.append(above.mem_id)
            above = above.parent
        depth = 0 if above is None else depths[above.mem_id]
        if depth >= MAX_TABLE_NESTING:
            raise OversizeError("page nested too deeply")
        depths.update(dict.fromkeys(passed, depth))
        depths[node.mem_id] = depth + 1
