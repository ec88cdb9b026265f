"""Streams pages, spreadsheets and entity records out of folders, archives and WARC files.

Archives and pages are recognised by their content, because crawlers name files after URLs.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from warcio.exceptions import ArchiveLoadFailed

from fewtab.corpus.drops import printable
from fewtab.corpus.record import Document
from fewtab.corpus.warc import read_warc
from fewtab.errors import FewtabError
from fewtab.tables.files.limits import MAX_FILE_BYTES
from fewtab.tables.html import MAX_PAGE_BYTES, read_page

MAX_BYTES = {"page": MAX_PAGE_BYTES, "spreadsheet": MAX_FILE_BYTES, "records": 256 << 20}
MAX_NESTING = 6  # a .tar.gz counts twice

_HEAD_BYTES = 8192
_SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet")
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_COMPRESSED_SUFFIX = re.compile(r"\.(gz|xz|bz2|zst)$", re.IGNORECASE)
_MARKUP_FIRST = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<[!?a-zA-Z]")
_HTML_TAG = re.compile(rb"<(!doctype html|html|head|body|meta|title|script|table|div|dl)[\s>]", re.IGNORECASE)
_READ_ERRORS = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, ArchiveLoadFailed),
    zstd.ZstdError,
    RuntimeError,  # zipfile raises it for a password or an unknown compression method
)
_SAMPLED_DOCUMENTS = 12  # of each file or folder, by `find_page_sources`
_HAN = re.compile("[\u4e00-\u9fff]")


class _Decompressed(io.RawIOBase):
    """A decompressor's output. If it fails, the bytes before the failure come first, and the next read raises."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self.stream = stream
        self.error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = 0
        try:
            while not self.error and size < len(buffer) and (count := self.stream.readinto1(buffer[size:])):
                size += count
        except _READ_ERRORS as error:
            cut_in_magic = str(error).endswith(r"(b'\x1f')")  # gzip calls a member of one byte "not a gzipped file"
            self.error = EOFError("the file ends early") if cut_in_magic else error
        if self.error and not size:
            raise self.error
        return size


def _files_under(path: Path) -> Iterator[Path]:
    """A file, or a folder's files at any depth in a fixed order, without the hidden ones."""
    if not path.exists():
        raise FewtabError(f"{path}: no such file or folder (extract.sources names it)")
    if not path.is_dir():
        yield path
    seen = set()
    for parent, folders, files in os.walk(path, onerror=_unlistable, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(f for f in folders if _visible(f) and os.path.realpath(Path(parent, f)) not in seen)
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(files) if _visible(name)))


def _unlistable(error: OSError) -> None:
    raise FewtabError(f"{error.filename}: {error.strerror}")


def _visible(name: str) -> bool:
    return not any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts)


def read_documents(source: Path) -> Iterator[Document]:
    """Yields every document in a file or folder.

    A damaged file inside `source` gives a dropped document. If `source` itself is damaged, it raises FewtabError.
    """
    source = Path(os.path.abspath(source))
    if source.is_file():
        try:
            with source.open("rb") as stream:
                yield from _unpack(stream, printable(f"file:{source.parent.name}/{source.name}"), 0)
        except _READ_ERRORS as error:
            raise FewtabError(f"{source}: cannot be read to its end: {error}") from error
        return
    for path in _files_under(source):
        yield from _read_member(partial(path.open, "rb"), f"file:{path.relative_to(source.parent).as_posix()}", 0)


def _read_member(opener: Callable[[], Any], name: str, depth: int) -> Iterator[Document]:
    try:
        with opener() as stream:
            yield from _unpack(stream, printable(name), depth)
    except _READ_ERRORS as error:
        yield Document.dropped(printable(name), "damaged file", str(error))


def _unpack(raw: Any, name: str, depth: int) -> Iterator[Document]:
    stream = io.BufferedReader(raw, _HEAD_BYTES)
    head = stream.peek()
    narrow = head.replace(b"\0", b"")  # UTF-16 markup then reads as ASCII
    file_name = _COMPRESSED_SUFFIX.sub("", name.rpartition("/")[2])
    suffix = PurePosixPath(file_name).suffix.lower()
    decompress = next((opener for magic, opener in _DECOMPRESSORS.items() if head.startswith(magic)), None)
    if depth > MAX_NESTING:
        yield Document.dropped(name, "archives nested too deep")
    elif decompress:
        yield from _unpack(_Decompressed(decompress(stream)), name, depth + 1)
    elif head.startswith(b"WARC/"):
        yield from read_warc(stream, name)
    elif head[257:262] == b"ustar":
        yield from _tar(stream, name, depth + 1)
    elif head.startswith(b"PK\3\4") and suffix not in _SPREADSHEETS:
        yield from _zip(stream, name, depth + 1)
    elif _MARKUP_FIRST.match(narrow) and (suffix not in _SPREADSHEETS or _HTML_TAG.search(narrow)):
        yield _read_within_limit("page", name, stream)
    elif suffix in _SPREADSHEETS:
        yield _read_within_limit("spreadsheet", name, stream, file_name)
    elif suffix == ".json":
        yield _read_within_limit("records", name, stream)
    elif suffix in (".jsonl", ".ndjson"):
        lines = iter(lambda: stream.readline(MAX_BYTES["records"]), b"")
        yield from (Document("records", f"{name}:{i}", line) for i, line in enumerate(lines, 1) if line.strip())
    elif suffix in (".html", ".htm") or (suffix != ".md" and _HTML_TAG.search(head)):
        yield _read_within_limit("page", name, stream)
    else:
        yield Document.dropped(name, "not a page, spreadsheet or record")


def _read_within_limit(
    kind: Literal["page", "spreadsheet", "records"], source: str, stream: Any, note: str = ""
) -> Document:
    content = bytearray()
    while block := stream.read(1 << 18):
        content += block
        if len(content) > MAX_BYTES[kind]:
            return Document.dropped(source, "file too large", f"over {MAX_BYTES[kind] >> 20} MB")
    return Document(kind, source, bytes(content), note)


def _tar(stream: io.BufferedReader, name: str, depth: int) -> Iterator[Document]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            if member.isfile() and _visible(member.name):
                yield from _read_member(
                    partial(archive.extractfile, member), f"{name}/{PurePosixPath(member.name)}", depth
                )
            archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every header in memory


def _zip(stream: io.BufferedReader, name: str, depth: int) -> Iterator[Document]:
    with tempfile.TemporaryFile() as copy:
        if depth > 1:  # a zip file is read from its end, and the archive around it cannot seek
            shutil.copyfileobj(stream, copy)
        with zipfile.ZipFile(copy if depth > 1 else stream) as archive:
            for member in sorted(archive.namelist()):
                if not member.endswith("/") and _visible(member):
                    yield from _read_member(partial(archive.open, member), f"{name}/{member}", depth)


def find_page_sources(folder: Path) -> list[Path]:
    """The archives, WARC files and folders of loose pages under `folder` that hold mostly Chinese web pages."""
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if entry.is_file()]
    spread = files[:: max(1, len(files) // _SAMPLED_DOCUMENTS)]
    loose = [documents[0] for documents in map(_first_documents, spread) if len(documents) == 1]
    if len(loose) > len(spread) / 2 and _mostly_chinese_pages(loose):
        return [folder]
    found = [path for path in files if _mostly_chinese_pages(_first_documents(path))]
    return found + [path for entry in entries if entry.is_dir() for path in find_page_sources(entry)]


def _first_documents(path: Path) -> list[Document]:
    try:
        return list(islice(read_documents(path), _SAMPLED_DOCUMENTS))
    except FewtabError:
        return []


def _mostly_chinese_pages(documents: list[Document]) -> bool:
    return sum(map(_is_chinese_page, documents)) > len(documents) / 2


def _is_chinese_page(document: Document) -> bool:
    if document.kind != "page":
        return False
    page = read_page(document.content, document.note)
    text = page.title + page.summary + "".join(cell for found in page.tables for cell in found.table.grid[0])
    return len(_HAN.findall(text)) > len(text) / 10
