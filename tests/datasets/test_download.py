import io
import random
import tarfile
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fewtab.datasets import download as downloading
from fewtab.datasets.copies import find_copy, folder_hash, sha256
from fewtab.datasets.download import download
from fewtab.datasets.upstream import UPSTREAMS, Upstream
from fewtab.errors import FewtabError

FOLDER = {"a.json": b"[1]", "b.json": b"[2]"}
UPSTREAM = Upstream(
    "tea", "someone/Tea", "c0ffee", {"data/q.json": sha256(b"[]"), "data/zh/tables/": folder_hash(FOLDER)}
)


@pytest.fixture
def host(tmp_path):
    """A server on loopback with GitHub's paths for one commit. It notes what it is asked for."""
    repository = tmp_path / "site/someone/Tea"
    (repository / "raw/c0ffee/data").mkdir(parents=True)
    (repository / "raw/c0ffee/data/q.json").write_bytes(b"[]")
    (repository / "archive").mkdir()
    members = {f"zh/tables/{name}": content for name, content in FOLDER.items()} | {"fr/tables/a.json": b"[9]"}
    with tarfile.open(repository / "archive/c0ffee.tar.gz", "w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"Tea-c0ffee/data/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        server.asked, server.repository, server.url = [], repository, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_downloads_once_and_again_only_what_was_damaged(host, tmp_path):
    copy = download(UPSTREAM, tmp_path / "cache", host.url)
    assert copy.json("data/q.json") == []
    assert copy.folder("data/zh/tables/") == FOLDER
    assert len(host.asked) == 2

    download(UPSTREAM, tmp_path / "cache", host.url)
    assert len(host.asked) == 2

    (copy.root / "data/q.json").write_bytes(b"[")
    assert download(UPSTREAM, tmp_path / "cache", host.url).json("data/q.json") == []
    assert host.asked[2:] == ["/someone/Tea/raw/c0ffee/data/q.json"]


def test_a_file_with_another_hash_is_refused_and_not_kept(host, tmp_path):
    (host.repository / "raw/c0ffee/data/q.json").write_bytes(b"[0]")
    with pytest.raises(FewtabError, match=r"q\.json is \w+, not the pinned"):
        download(UPSTREAM, tmp_path / "cache", host.url)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.stat().st_size]


def test_a_cut_archive_is_refused(host, tmp_path):
    archive = host.repository / "archive/c0ffee.tar.gz"
    archive.write_bytes(archive.read_bytes()[:60])
    with pytest.raises(FewtabError, match=r"c0ffee\.tar\.gz"):
        download(UPSTREAM, tmp_path / "cache", host.url)
    assert not (tmp_path / "cache/tea/data/zh/tables").exists()


def test_a_missing_or_endless_file_is_named(host, tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "LARGEST_DOWNLOAD", 1)
    with pytest.raises(FewtabError, match="larger than"):
        download(UPSTREAM, tmp_path / "cache", host.url)
    (host.repository / "raw/c0ffee/data/q.json").unlink()
    with pytest.raises(FewtabError, match=r"q\.json.*404.*datasets\.folder"):
        download(UPSTREAM, tmp_path / "cache", host.url)


LARGE = random.Random(0).randbytes(1 << 20)
LARGE_UPSTREAM = Upstream("large", "someone/Large", "c0ffee", {"large": sha256(LARGE)})


@pytest.fixture
def flaky(monkeypatch):
    """A server of LARGE that hangs up after each number of bytes in `cuts`. It notes where each request starts."""
    monkeypatch.setattr(downloading, "BACKOFF_SECONDS", 0, raising=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
            server.starts.append(start)
            self.send_response_only(206 if start else 200)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(LARGE) - 1}/{len(LARGE)}")
            self.send_header("Content-Length", len(LARGE) - start)
            self.end_headers()
            self.wfile.write(LARGE[start:][: server.cuts.pop(0) if server.cuts else None])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.starts, server.ranges, server.url = [], True, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_broken_transfer_resumes_for_as_long_as_it_makes_progress(flaky, tmp_path):
    flaky.cuts = [1 << 17] * 7
    assert download(LARGE_UPSTREAM, tmp_path, flaky.url).read("large") == LARGE
    assert flaky.starts == list(range(0, 1 << 20, 1 << 17))


def test_a_transfer_starts_over_on_a_server_without_ranges(flaky, tmp_path):
    flaky.cuts, flaky.ranges = [1 << 17] * 2, False
    assert download(LARGE_UPSTREAM, tmp_path, flaky.url).read("large") == LARGE


def test_a_download_that_gave_up_resumes_on_the_next_run(flaky, tmp_path):
    flaky.cuts = [1 << 19, 0, 0, 0]
    with pytest.raises(FewtabError, match="Run again to resume"):
        download(LARGE_UPSTREAM, tmp_path, flaky.url)
    assert download(LARGE_UPSTREAM, tmp_path, flaky.url).read("large") == LARGE
    assert flaky.starts == [0, *[1 << 19] * 4]


@pytest.mark.parametrize("name", [name for name, upstream in UPSTREAMS.items() if upstream.hashes])
def test_the_pins_match_the_local_copies(shared, name):
    copy = find_copy(shared / "data", UPSTREAMS[name])
    assert [path for path, pinned in UPSTREAMS[name].hashes.items() if not copy.matches(path, pinned)] == []
