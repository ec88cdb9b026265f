"""The corpus's record type, and its inputs: documents, and the tables and entities of datasets."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from fewtab.tables.table import Table

_QUALIFIER = re.compile(r"(?<=.)\s*[（(].*[）)]$")


@dataclass(frozen=True, slots=True)
class Record:
    """One entry of TPC-1M: a table with its aligned text."""

    id: str
    table: Table
    source: str = ""  # "<dataset>/<id>", a page's URL, or "file:" and a local file's name
    column_types: tuple[str, ...] = ()
    snippets: tuple[str, ...] = ()  # the aligned text, best first
    row_relevance: tuple[float, ...] = ()  # one score in [0, 1] for each of `table.rows`, against all snippets
    column_relevance: tuple[float, ...] = ()
    domains: tuple[str, ...] = ()
    row_texts: tuple[str, ...] = ()  # of merged infoboxes only: the description of each row's entity

    @property
    def is_local(self) -> bool:
        """Whether the table is from the user's crawl or files, which others cannot download."""
        return is_local(self.source)


class Document(NamedTuple):
    """A page, spreadsheet or JSON text from a source, or a note of something in the source that is left out."""

    kind: Literal["page", "spreadsheet", "records", "dropped"]
    source: str
    content: bytes = b""
    note: str = ""  # a page's Content-Type, a spreadsheet's file name, or why it was dropped

    @classmethod
    def dropped(cls, source: str, reason: str, detail: str = "") -> Self:
        return cls("dropped", source, detail.encode(errors="backslashreplace"), reason)


@dataclass(frozen=True, slots=True)
class SourceTable:
    """A dataset's table, without labels, before it is shaped and aligned."""

    table: Table
    source: str  # "<dataset>/<id>"
    text: str = ""
    topics: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Entity:
    """A dataset's entity, which the corpus merges with similar ones into a table."""

    name: str
    attributes: tuple[tuple[str, str], ...]  # (name, value), each name once
    text: str = ""
    topics: tuple[str, ...] = ()
    source: str = ""  # "<dataset>/<id>"


def plain_name(name: str) -> str:
    """An entity's name without its bracketed qualifier: 李娜（网球运动员） gives 李娜."""
    return _QUALIFIER.sub("", name.strip())


def is_local(source: str) -> bool:
    return source.startswith(("file:", "http:", "https:"))


def origin(source: str) -> str:
    """The name of the source's dataset, or "local"."""
    return "local" if is_local(source) else source.partition("/")[0]
