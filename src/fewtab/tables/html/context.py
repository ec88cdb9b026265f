"""The context of a page's tables: its title, topics and summary, and each table's heading and paragraphs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from fewtab.tables.html.filters import link_share
from fewtab.tables.html.text import plain, shown_text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
TITLE_SELECTOR = ",".join(("title", *HEADINGS))
# The elements that `describe` reads. Those matched by class may hold topics or a summary: `_LABELS` tells which.
TEXT_SELECTOR = (
    "meta,p,[class*=rumb],[class*=tag],div:is([class*=bread],[class*=ummary],.abstract,.catlinks),a[rel~=tag]"
)

_SITE_SUFFIX = re.compile(
    r"[|｜丨].*"
    r"|_(?:(?![a-z\d])|(?<![A-Za-z\d]_)).*"  # but not the underscore of snake_case
    r"| [-–—] (?!.* [-–—] ).*"
    r"|【[^】]*】-.{1,8}$"
    r"|[-–—]+\w{1,8}(?:网|百科|商城)$"
)
_LABELS = re.compile(
    r"(?P<tags>catlinks|(?<![a-z])tag(?:s|-?list)(?![a-z]))|(?P<path>crumb|(?<![a-z])bread(?![a-z]))"
    r"|(?P<summary>summary|abstract)",
    re.IGNORECASE,
)
# It opens with one set of marks, which lets the search skip ahead; look-behinds then tell the marks apart.
_SENTENCE_END = re.compile(r"[。！？；.!?:：](?:(?<=[。！？；])|(?<=[a-z)\]][.!?])(?:[\s\[]|$)|(?<=[:：])\s*$)")
_KEYWORD_BREAK = re.compile(r"[,，、;；|]|(?<![ -~])\s+(?![ -~])")
_PROSE_TAGS = ("p", "div", "blockquote", "section", "span", "font", "center")
_NOT_TOPICS = ("首页", "主页", "Home", "Categories", "Category", "分类")
_LONGEST_TITLE = 200
_LONGEST_TEXT = 4000
_LONGEST_TOPIC = 40
_OPENING_PARAGRAPHS = 8
_MOST_TOPICS = 30
_NEIGHBOURS = 10  # nodes looked at on each side of a table


def page_title(titles: Sequence[LexborNode], headings: Sequence[LexborNode]) -> str:
    """The `title` less the site's name and slogans, or the `h1` that it opens with."""
    title = plain(titles[0].text())[:_LONGEST_TITLE] if titles else ""
    short = _SITE_SUFFIX.sub("", title).strip() or title
    for heading in map(shown_text, headings[:2]):
        if heading and (not title or (title.startswith(heading) and 2 * len(heading) >= len(short))):
            return heading[:_LONGEST_TITLE]
    return short[1:-1] if short.startswith("【") and short.find("】") == len(short) - 1 else short


def section_name(heading: LexborNode | None, node: LexborNode, title: str) -> str:
    """The text of the last heading before the node, unless it heads another part of the page, such as a sidebar."""
    if heading is None or (scope := heading.parent) is None:
        return ""
    scopes = (scope.mem_id, (scope.parent or scope).mem_id)
    for _ in range(5):
        node = node.parent or node
        if node.mem_id in scopes:
            text, first = shown_text(heading)[:_LONGEST_TITLE], heading.first_child
            # Some sites open each heading with the title, for search engines, in an element that they hide.
            return text.removeprefix(title).strip() if first and first.text() == title else text
    return ""


def _labelled(by_tag: Mapping[str | None, Sequence[LexborNode]]) -> dict[str, list[LexborNode]]:
    """Elements that their class names call "tags", a "path" (breadcrumbs) or a "summary"."""
    kinds: dict[str, list[LexborNode]] = {"tags": [], "path": [], "summary": []}
    for tag in ("nav", "div", "ol", "ul", "span", "a"):
        for node in by_tag[tag][:_MOST_TOPICS]:
            if match := _LABELS.search(node.attrs.sget("class")):
                kinds[str(match.lastgroup)].append(node)
            elif tag == "a" and "tag" in node.attrs.sget("rel"):
                kinds["tags"].append(node)
    return kinds


def _depth(node: LexborNode, root: LexborNode) -> int:
    depth = 0
    while node.mem_id != root.mem_id and (parent := node.parent) is not None:
        node, depth = parent, depth + 1
    return depth


def _breadcrumb_links(trail: LexborNode) -> list[LexborNode]:
    """A breadcrumb's links. They lie side by side; deeper ones belong to a drop-down menu."""
    links = trail.css("a")[:_MOST_TOPICS]
    depth = _depth(links[0], trail) if links else 0
    return list(takewhile(lambda link: _depth(link, trail) == depth, links))


def _topics(title: str, tags: Sequence[LexborNode], paths: Sequence[LexborNode], meta: dict[str, str]) -> list[str]:
    items = [item for node in tags for item in node.css("a")[:_MOST_TOPICS] or [node]]
    items += next(filter(None, map(_breadcrumb_links, paths)), [])
    topics = [plain(item.text()) for item in items]
    for name in ("article:section", "article:tag", "keywords"):
        keywords = map(str.strip, _KEYWORD_BREAK.split(meta.get(name, "")[:_LONGEST_TEXT]))
        # The title with a word added (深圳历史沿革) names one of the page's sections, not its subject.
        topics += [keyword for keyword in keywords if not (title and keyword.startswith(title)) or keyword == title]
    return [topic for topic in dict.fromkeys(topics) if 0 < len(topic) <= _LONGEST_TOPIC and topic not in _NOT_TOPICS]


class Prose:
    """Finds the running text among a page's nodes, reading each node once."""

    def __init__(self) -> None:
        self._known: dict[int, str] = {}

    def text_of(self, node: LexborNode) -> str:
        """The node's text if it is sentences, and not a table, a list of links or a script."""
        if node.mem_id not in self._known:
            self._known[node.mem_id] = self._read(node)
        return self._known[node.mem_id]

    @staticmethod
    def _read(node: LexborNode) -> str:
        if node.is_text_node:
            text = plain(node.text())
        elif node.tag not in _PROSE_TAGS or node.css_first("table,dt,form,li,h1,h2,h3"):
            return ""
        else:
            text = node.text()
            if not _SENTENCE_END.search(text) or (node.tag != "p" and link_share(node) > 0.7):
                return ""
            text = shown_text(node)
        return text[:_LONGEST_TEXT] if len(text) >= 8 and _SENTENCE_END.search(text) else ""

    def around(self, node: LexborNode) -> tuple[str, ...]:
        """Up to three paragraphs before the node and two after it, within its section."""
        before, after = (
            list(islice(filter(None, map(self.text_of, _neighbours(node, side))), count))
            for side, count in (("prev", 3), ("next", 2))
        )
        return (*reversed(before), *after)

    def summary(self, title: str, marked: Sequence[LexborNode], paragraphs: Sequence[LexborNode], meta: str) -> str:
        """What the page marks as its summary; else its opening paragraph on its subject; else its description."""
        for node in marked[:3]:
            if text := self.text_of(node):
                return text
        for node in paragraphs:
            if (not meta or title[:4] in node.text()) and (text := self.text_of(node)):
                return text
        return plain(meta[:_LONGEST_TEXT])


def _neighbours(node: LexborNode, side: str) -> Iterator[LexborNode]:
    """Siblings on one side, then those of up to two wrappers, as far as a heading or another table."""
    climbs = seen = 0
    while seen < _NEIGHBOURS:
        sibling = getattr(node, side)
        if sibling is None:
            parent = node.parent
            if parent is None or parent.tag == "body" or (climbs := climbs + 1) > 2:
                return
            node = parent
            continue
        node = sibling
        if node.tag in HEADINGS or node.tag == "table":
            return
        if not node.is_empty_text_node:
            seen += 1
            yield node


def describe(
    title: str, by_tag: Mapping[str | None, Sequence[LexborNode]], prose: Prose
) -> tuple[tuple[str, ...], str]:
    """A page's topics and summary, from the matches of TEXT_SELECTOR by tag."""
    meta = {
        (attributes.get("name") or attributes.get("property") or "").lower(): attributes.get("content") or ""
        for attributes in (node.attributes for node in by_tag["meta"])
    }
    kinds = _labelled(by_tag)
    summary = prose.summary(title, kinds["summary"], by_tag["p"][:_OPENING_PARAGRAPHS], meta.get("description", ""))
    return tuple(_topics(title, kinds["tags"], kinds["path"], meta)[:_MOST_TOPICS]), summary
