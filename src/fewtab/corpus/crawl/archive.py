"""Stores a finished crawl: WARC files with the pages in order of address, and a manifest."""

import io
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from fewtab.artifacts import atomic, read_manifest, remove, write_manifest
from fewtab.corpus.drops import Drops

FORMAT, VERSION = "crawl", 1
_FILE_BYTES = 1 << 30  # the WARC standard's advice
# The first three describe bytes that Scrapy has already decoded; a cookie would put a session in the archive.
_HEADERS_LEFT_OUT = ("content-encoding", "transfer-encoding", "content-length", "set-cookie")


def warc_record(address: str, headers: Iterable[tuple[str, str]], body: bytes) -> bytes:
    """One gzip member. Any run of them is a .warc.gz file."""
    kept = [(name, value) for name, value in headers if name.lower() not in _HEADERS_LEFT_OUT]
    http = StatusAndHeaders("200 OK", [*kept, ("Content-Length", str(len(body)))], protocol="HTTP/1.1")
    record = io.BytesIO()
    writer = WARCWriter(record, gzip=True)
    writer.write_record(writer.create_warc_record(address, "response", io.BytesIO(body), len(body), http_headers=http))
    return record.getvalue()


def write_crawl(folder: Path, records: Iterable[bytes], drops: Drops) -> int:
    """Replace the crawl in `folder`, and return its number of pages."""
    remove(folder / "manifest.json")
    for earlier in [*folder.glob("crawl-*.warc.gz"), *folder.glob(".*.partial")]:
        remove(earlier)
    files: list[str] = []
    pages = 0
    remaining = iter(records)
    for first in remaining:
        files.append(f"crawl-{len(files):05d}.warc.gz")
        with atomic(folder / files[-1]) as partial, partial.open("wb") as stream:
            for record in chain([first], remaining):
                stream.write(record)
                pages += 1
                if stream.tell() >= _FILE_BYTES:
                    break
    write_manifest(folder, FORMAT, VERSION, pages=pages, files=files, drops=drops.to_json())
    return pages


def read_crawl(folder: Path) -> tuple[list[Path], Drops]:
    """The WARC files, and the addresses that gave no page."""
    manifest = read_manifest(folder, FORMAT, VERSION)
    return [folder / name for name in manifest["files"]], Drops.from_json(manifest["drops"])
