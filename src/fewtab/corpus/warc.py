"""Reads the pages of a WARC file. A record that holds no whole page comes as a dropped document, with the reason."""

import io
import re
import zlib
from collections.abc import Iterator
from compression import zstd

import brotli
from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from fewtab.corpus.drops import printable
from fewtab.corpus.record import Document
from fewtab.tables.html import MAX_PAGE_BYTES

_MAX_RECORD_BYTES = MAX_PAGE_BYTES + (1 << 20)  # the page, its HTTP headers and its chunk sizes
_HTTP_PARSER = StatusAndHeadersParser([], verify=False)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})(?:;[^\n]*|[ \r]*)\n")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<")


class _NoPage(Exception):
    """Raised with the reason why a record gives no page, and a detail."""


class _UntilCut:
    """A stream that ends where a cut compressed file does. warcio would lose the records in its buffer on EOFError."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.stream = stream
        self.ended = self.cut = False

    def read(self, size: int) -> bytes:
        try:
            block = self.stream.read1(size)
        except EOFError:
            block, self.cut = b"", True
        self.ended = not block
        return block


def read_warc(stream: io.BufferedReader, name: str) -> Iterator[Document]:
    """Yields a document for each capture of a URL. If the file is cut, the last one says so."""
    source = _UntilCut(stream)
    try:
        for record in WARCIterator(source, no_record_parse=True):
            headers, block = record.rec_headers, record.raw_stream.read(_MAX_RECORD_BYTES)
            url = printable(headers.get_header("WARC-Target-URI") or "")
            while record.raw_stream.read(1 << 20):
                pass
            if not headers.get_header("Content-Length", "").isdecimal() or record.raw_stream.tell() < record.length:
                if not source.ended:
                    raise ArchiveLoadFailed(f"the record of {url or 'no URL'} has no valid Content-Length")
                yield Document.dropped(url or name, "damaged file", "the record is cut short")
                return
            is_capture = record.rec_type in ("response", "resource", "revisit", "continuation")
            if is_capture and url.startswith(("http:", "https:", "file:")):  # not a crawler's log or DNS look-up
                try:
                    yield _page(url, headers, block)
                except _NoPage as error:
                    yield Document.dropped(url, *error.args)
    except ArchiveLoadFailed:
        if not source.ended:
            raise
        source.cut = True  # within the first line of a record
    if source.cut:
        yield Document.dropped(name, "damaged file", "the file is cut short")


def _page(url: str, headers: StatusAndHeaders, body: bytes) -> Document:
    kind = headers.get_header("WARC-Type")
    if kind == "revisit":
        raise _NoPage("revisit of an earlier capture", headers.get_header("WARC-Refers-To-Date", ""))
    if segment := headers.get_header("WARC-Segment-Number"):
        raise _NoPage("segment of a WARC record", f"segment {segment}")
    truncated, oversize = headers.get_header("WARC-Truncated"), len(body) >= _MAX_RECORD_BYTES
    is_http = kind == "response" and url.startswith("http")
    if is_http:
        headers, body = _http_response(body)
    content_type = headers.get_header("Content-Type", "")
    if content_type and "html" not in content_type.lower():
        raise _NoPage("not a page, spreadsheet or record", content_type)
    if truncated:
        raise _NoPage("truncated page", f"WARC-Truncated: {truncated}")
    if is_http and not oversize:
        body = _decoded(headers, body)
    if oversize or len(body) > MAX_PAGE_BYTES:
        raise _NoPage("file too large", f"over {MAX_PAGE_BYTES >> 20} MB")
    return Document("page", url, body, content_type)


def _http_response(block: bytes) -> tuple[StatusAndHeaders, bytes]:
    """The headers and body of a 200 response, after any interim ones such as 100 Continue."""
    stream = io.BytesIO(block)
    while stream.tell() < len(block):
        headers = _HTTP_PARSER.parse(stream)
        status = headers.get_statuscode()
        if status == "200":
            return headers, stream.read()
        if not status.startswith("1"):
            raise _NoPage("HTTP error or redirect", status)
    raise _NoPage("truncated page", "it has no HTTP response")


def _decoded(headers: StatusAndHeaders, body: bytes) -> bytes:
    """Undoes the transfer and content codings. Some crawlers store a decoded body under its original headers."""
    length = headers.get_header("Content-Length", "")
    if "chunked" in headers.get_header("Transfer-Encoding", "").lower():
        body = _unchunked(body)
    elif re.fullmatch("[0-9]{1,18}", length) and len(body) < int(length) and not headers.get_header("Content-Encoding"):
        raise _NoPage("truncated page", f"{len(body):,} of {int(length):,} bytes")
    for coding in reversed(re.findall(r"[\w-]+", headers.get_header("Content-Encoding", "").lower())):
        if len(body) > MAX_PAGE_BYTES:
            break
        try:
            body = _decompressed(body, coding, MAX_PAGE_BYTES + 1)
        except (EOFError, LookupError, OSError, brotli.error, zlib.error, zstd.ZstdError) as error:
            if not _MARKUP.match(body):
                reason = "truncated page" if isinstance(error, EOFError) else "undecodable Content-Encoding"
                raise _NoPage(reason, f"{coding}: {error}") from error
    return body


def _unchunked(body: bytes) -> bytes:
    chunks: list[bytes] = []
    end = 0
    while line := _CHUNK_SIZE.match(body, min(end, len(body))):
        end = line.end() + int(line[1], 16)
        if end == line.end():
            return b"".join(chunks)
        chunks.append(body[line.end() : end])
    if chunks:
        raise _NoPage("truncated page", "its last chunk is missing")
    return body


def _decompressed(body: bytes, coding: str, limit: int) -> bytes:
    """Decompresses `body`, and stops once it has `limit` bytes."""
    match coding:
        case "zstd":
            return zstd.ZstdFile(io.BytesIO(body)).read(limit)
        case "gzip" | "x-gzip" | "deflate":
            has_header = body.startswith(b"\x1f\x8b") or int.from_bytes(body[:2]) % 31 == 0  # of gzip or of zlib
            inflater = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            content, finished = inflater.decompress(body, limit), inflater.eof
        case "br":
            decoder = brotli.Decompressor()
            content, finished = decoder.process(body, output_buffer_limit=limit), decoder.is_finished()
        case "compress" | "x-compress" | "dcb" | "dcz" | "sdch":
            raise LookupError("not supported")
        case _:  # "identity", or a mistake such as "utf-8", which browsers ignore
            return body
    if not finished and len(content) < limit:
        raise EOFError("the compressed data ends early")
    return content
