"""Renders every HTML report. All text is escaped, and a page loads nothing from elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader

type Block = str | HtmlTable | Section  # a string is a paragraph


@dataclass(frozen=True)
class HtmlTable:
    """A cell is a text, a number, or a (text, mark) pair. The marks are expected, predicted, passed and failed."""

    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    caption: str = ""


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Iterable[Block]
    collapsed: bool = False


def html_page(title: str, blocks: Iterable[Block]) -> str:
    templates = Environment(loader=PackageLoader("fewtab.reports", "templates"), autoescape=True, trim_blocks=True)
    return templates.get_template("page.html").render(title=title, blocks=blocks)
