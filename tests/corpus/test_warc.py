import gzip
import random
import zlib
from compression import zstd

import brotli
import pytest

from fewtab.corpus.documents import MAX_BYTES, read_documents
from fewtab.errors import FewtabError

PAGE = ("<html><table>" + "".join(f"<tr><td>茶{n}<td>{n * n}" for n in range(40))).encode()
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda body: zlib.compress(body, wbits=-15),
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
    "gzip, zstd": lambda body: zstd.compress(gzip.compress(body)),
}


def http(body=PAGE, *headers):
    return "\r\n".join(["HTTP/1.1 200 OK", "Content-Type: text/html", *headers, "", ""]).encode() + body


def record(block, *headers, kind="response"):
    lines = ["WARC/1.1", f"WARC-Type: {kind}", "WARC-Target-URI: http://a.test/", f"Content-Length: {len(block)}"]
    return "\r\n".join([*lines, *headers, "", ""]).encode() + block + b"\r\n\r\n"


def chunked(body):
    return b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in (body[:99], body[99:], b""))


@pytest.fixture
def read(tmp_path):
    """The content of each page of a file, or the reason why it was dropped."""

    def read(content):
        (tmp_path / "crawl").write_bytes(content)
        return [found.content if found.kind == "page" else found.note for found in read_documents(tmp_path / "crawl")]

    return read


@pytest.mark.parametrize("coding", CODINGS)
def test_a_compressed_page_is_read_whole_or_counted(read, coding):
    header, body = f"Content-Encoding: {coding}", CODINGS[coding](PAGE)
    blocks = [
        http(body, header),
        http(chunked(body), header, "Transfer-Encoding: Chunked"),
        http(PAGE, header, "Transfer-Encoding: chunked"),  # stored decoded
        http(body[:-20], header),
        http(b"\xff" * 50, header),
        http(CODINGS[coding](b" " * 2 * MAX_BYTES["page"]), header),
    ]
    reasons = ["truncated page", "undecodable Content-Encoding", "file too large"]
    assert read(b"".join(map(record, blocks))) == [PAGE] * 3 + reasons


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (record(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\n" + http()), PAGE),
        (record(PAGE, "Content-Type: text/html", kind="resource"), PAGE),
        (record(http(PAGE[:300]), "WARC-Truncated: length"), "truncated page"),
        (record(http(PAGE[:300], f"Content-Length: {len(PAGE)}")), "truncated page"),
        (record(http(chunked(PAGE)[:300], "Transfer-Encoding: chunked")), "truncated page"),
        (record(b""), "truncated page"),
        (record(http(PAGE[:300]), "WARC-Segment-Number: 1"), "segment of a WARC record"),
        (record(PAGE[300:], "WARC-Segment-Number: 2", kind="continuation"), "segment of a WARC record"),
        (record(http(b""), kind="revisit"), "revisit of an earlier capture"),
        (record(b"HTTP/1.1 404 Not Found\r\n\r\n" + PAGE), "HTTP error or redirect"),
    ],
    ids=range(10),
)
def test_each_capture_gives_a_page_or_its_reason(read, content, expected):
    assert read(record(b"GET / HTTP/1.1\r\n\r\n", kind="request") + content + record(http())) == [expected, PAGE]


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstd.compress])
def test_a_file_cut_at_any_byte_loses_only_the_cut_record(read, compress):
    page = PAGE[:50]
    member = compress(record(http(page)))
    for cut in range(1, len(member)):
        found = read(member * 2 + member[:cut])
        assert found[:2] == [page] * 2
        # Only the blank lines after a record, or the checksum, can go without taking the page.
        assert found[2:] == ["damaged file"] or (found[2] == page and cut >= len(member) - 16)


def test_damage_within_a_named_file_is_refused(read):
    with pytest.raises(FewtabError, match="crawl: cannot be read"):
        read(record(http()) + b"not a record\r\n" + record(http()))


def test_a_mutated_file_gives_documents_or_a_clear_error(read):
    rng = random.Random(0)
    blocks = [
        http(chunked(pack(PAGE)), f"Content-Encoding: {name}", "Transfer-Encoding: chunked")
        for name, pack in CODINGS.items()
    ]
    whole, outcomes = b"".join(map(record, blocks)), set()
    for _ in range(500):
        content = bytearray(whole)
        for _ in range(3):
            start = rng.randrange(len(content))
            content[start : start + rng.randrange(3)] = rng.choice([b"", b"\r\n", b"0", b":", rng.randbytes(1)])
        try:
            outcomes.update(read(content))
        except FewtabError:
            outcomes.add("refused")
    assert {PAGE, "refused", "truncated page", "undecodable Content-Encoding"} <= outcomes
