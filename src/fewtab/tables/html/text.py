"""The text that a browser would show, with separate lines joined by one space."""

import math
import re

from selectolax.lexbor import LexborNode

from fewtab.tables.text import cache_by_length

_UNSEEN = frozenset({"script", "style", "noscript", "iframe", "object", "svg", "rp", "annotation", "datalist"})
_LINES = frozenset(
    "br p div li dt dd td th caption hr h1 h2 h3 h4 h5 h6 ul ol dl table pre blockquote center section article "  # noqa: SIM905
    "header footer figure figcaption address details summary form fieldset".split()
)
# Most elements are inline or parts of the table itself, and need no look unless their attributes may hide them.
_NOTABLE = (
    ":not(a,span,b,i,img,strong,small,font,em,{}),[hidden],[style*=display i],[style*=hidden i],"
    "[class*=btn],[class*=button],[class*=toggle],[class*=edit],.sr-only,.sortkey,[role=tooltip]"
)
_HIDDEN_STYLE = re.compile(r"(?:^|;)\s*(?:(display)\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_BLOCK_STYLE = re.compile(r"display\s*:\s*block", re.IGNORECASE)
_HIDDEN_CLASS = re.compile(r"(?:^|\s)(?:sr-only|sortkey|[\w-]*editsection|edit-icon)(?!\S)")
_CONTROL_CLASS = re.compile(r"(?<![a-z])(?:btn|button|toggle)(?![a-z])")
TOOLTIP_CLASS = re.compile(r"(?<![a-z])(?:tool)?tips?(?![a-z])")
_REFERENCE = re.compile(r"\s*(?:[\[［【][^\[\]]{1,40}[\]］】]\s*)+(?::\s*[\d–-]+\s*)?")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_LONGEST_BUTTON = 8  # characters, as in 询价 or 展开
_SLOTS = ("td", "th", "tr", "thead", "tbody", "tfoot")


def plain(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def _is_reference(sup: LexborNode) -> bool:
    """[2] and [citation needed] are reference marks; the 2 of m<sup>2</sup> is not."""
    return bool(_REFERENCE.fullmatch(sup.text())) or "reference" in sup.attrs.sget("class")


def _is_aside(node: LexborNode, longest: float) -> bool:
    """Whether a button or tooltip stands beside its cell's value. One that is all of its cell is the value."""
    cell = node.parent
    if cell is None or cell.tag not in ("td", "th", "dt", "dd"):
        return False
    length = len(node.text(strip=True))
    return length <= longest and length < len(cell.text(strip=True))


def _is_hidden(node: LexborNode, tag: str | None, attributes: dict[str, str | None]) -> bool:
    if (style := attributes.get("style")) and (hidden := _HIDDEN_STYLE.search(style)):
        return bool(hidden[1]) or tag not in _SLOTS  # a cell that is only invisible keeps its slot
    if "hidden" in attributes or attributes.get("role") == "tooltip":
        return True
    kind = _class_kind(attributes.get("class") or "")
    if kind == "control":
        return _is_aside(node, _LONGEST_BUTTON)
    return kind == "hidden" or (kind == "tooltip" and tag == "div" and _is_aside(node, math.inf))


@cache_by_length
def _class_kind(names: str) -> str:
    kinds = {"hidden": _HIDDEN_CLASS, "control": _CONTROL_CLASS, "tooltip": TOOLTIP_CLASS}
    return next((kind for kind, pattern in kinds.items() if pattern.search(names)), "")


def render(root: LexborNode, parts: str = "tbody,tr,td,th") -> None:
    """Edit the tree under `root` so that `text()` gives what is shown: hidden things out, and lines spaced.

    `parts` are the tags that will each be read alone, and so need no space around them.
    """
    root_id = root.mem_id
    for node in root.css(_NOTABLE.format(parts)):
        tag, attributes = node.tag, node.attributes
        if node.mem_id == root_id:
            continue
        if (
            tag in _UNSEEN
            or (tag == "sup" and _is_reference(node))
            or (tag == "button" and _is_aside(node, _LONGEST_BUTTON))
            or (attributes and _is_hidden(node, tag, attributes))
        ):
            node.decompose(recursive=False)
        elif tag in ("td", "th") and _HIDDEN_STYLE.search(attributes.get("style") or ""):
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)
        elif tag == "select":
            chosen = node.css_first("option[selected]") or node.css_first("option")
            node.replace_with(f" {chosen.text()} " if chosen else " ")
        elif tag in _LINES or (attributes and _BLOCK_STYLE.search(attributes.get("style") or "")):
            node.insert_after(" ")
            if tag != "br":
                node.insert_before(" ")
            if tag in ("table", "ul"):
                for part in node.css("td,th,li"):
                    part.insert_after(" ")


def shown_text(node: LexborNode) -> str:
    render(node)
    return plain(node.text())
