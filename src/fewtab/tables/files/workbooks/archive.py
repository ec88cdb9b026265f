"""Reading the parts of a zipped workbook, and XML of any size in bounded memory."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from lxml import etree

from fewtab.errors import FewtabError
from fewtab.tables.files.limits import FileBudget, TooLargeError

type Element = Any

PASSWORD_PROTECTED = "it is protected by a password; save a copy without one"
CHUNK_BYTES = 1 << 16
_MAX_ELEMENT_BYTES = 8 << 20


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    """An element's attributes by local name, whatever their namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def chunked(content: bytes) -> Iterator[bytes]:
    return iter(partial(BytesIO(content).read, CHUNK_BYTES), b"")


def elements(chunks: Iterable[bytes], *names: str) -> Iterator[Element]:
    """Each element with one of these local names, as soon as it ends. Only its ancestors are kept with it."""
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True)
    root, held = None, 0  # `held` is the bytes parsed since anything was last freed
    for chunk in chunks:
        parser.feed(chunk)
        held += len(chunk)
        for _, element in parser.read_events():
            yield element
            root, held = element.getroottree().getroot() if root is None else root, 0
        node = root
        while node is not None and len(node) and local_name(node) not in names:
            if len(node) > 1:
                del node[:-1]
                held = 0
            node = node[-1]
        if held > _MAX_ELEMENT_BYTES:
            raise TooLargeError(f"it is past the limit of {_MAX_ELEMENT_BYTES >> 20} MB of XML a row")
    parser.close()
    yield from (element for _, element in parser.read_events())


def part_key(name: str) -> str:
    """A part's name in the form in which names are compared. Excel ignores letter case, and takes backslashes."""
    return posixpath.normpath(unquote(name).replace("\\", "/")).lstrip("/").lower()


class Relationship(NamedTuple):
    kind: str  # the last word of its type: worksheet, styles
    part: str


class Archive:
    """A ZIP archive whose parts are charged to a budget each time that they are opened."""

    def __init__(self, content: bytes, budget: FileBudget) -> None:
        self._zip, self._budget = ZipFile(BytesIO(content)), budget
        self._members = {part_key(member.filename): member for member in self._zip.infolist()}

    def __contains__(self, part: str) -> bool:
        return part_key(part) in self._members

    def chunks(self, part: str) -> Iterator[bytes]:
        if part not in self:
            raise FewtabError(f"the archive has no part {part!r}")
        member = self._members[part_key(part)]
        if member.flag_bits & 1:
            raise FewtabError(PASSWORD_PROTECTED)
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile unpacks the others without a bound
            raise FewtabError("it is not zipped with Deflate; open it in a spreadsheet and save it again")
        self._budget.charge_unpacked(member.file_size)  # zipfile stops at this size
        with self._zip.open(member) as stream:
            yield from iter(partial(stream.read, CHUNK_BYTES), b"")

    def relationships(self, part: str) -> dict[str, Relationship]:
        """The parts that `part` refers to, by id. The package's own are those of ""."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Id"): Relationship(
                link.get("Type", "").rpartition("/")[2],
                part_key(posixpath.join(folder, link.get("Target", "").replace("\\", "/"))),
            )
            for link in (elements(self.chunks(listing), "Relationship") if listing in self else ())
        }


class OfficePackage(Archive):
    """An XLSX or XLSB archive: its workbook part, and the parts that the workbook refers to."""

    def __init__(self, content: bytes, budget: FileBudget, suffix: str) -> None:
        super().__init__(content, budget)
        documents = (link.part for link in self.relationships("").values() if link.kind == "officeDocument")
        self.workbook, self._suffix = next(documents, f"xl/workbook{suffix}"), suffix
        if self.workbook not in self or self.workbook.startswith(("word/", "ppt/")):
            raise FewtabError("it is a ZIP archive that holds no workbook")
        self.links = self.relationships(self.workbook)

    def find(self, kind: str) -> str | None:
        """The workbook's `styles` or `sharedStrings` part, if it has one."""
        parts = (link.part for link in self.links.values() if link.kind == kind)
        return next((part for part in (*parts, f"xl/{kind}{self._suffix}") if part in self), None)

    def has_cells(self, link: str) -> bool:
        """False for the link to a chart, dialog or macro sheet."""
        return link not in self.links or self.links[link].kind == "worksheet"

    def sheet_chunks(self, link: str) -> Iterator[bytes]:
        if link not in self.links:
            raise FewtabError("the archive has no part for it")
        return self.chunks(self.links[link].part)
