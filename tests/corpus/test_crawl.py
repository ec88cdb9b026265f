import gzip
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace

import psutil
import pytest

from fewtab.corpus.crawl.archive import read_crawl
from fewtab.corpus.crawl.politeness import may_redirect
from fewtab.corpus.crawl.run import crawl_sites
from fewtab.corpus.documents import read_documents
from fewtab.corpus.settings import CrawlSettings, within_domains
from fewtab.errors import FewtabError

HTML = {"Content-Type": "text/html; charset=utf-8"}


@contextmanager
def serving(answer):
    """`answer(path, times asked)` gives a status, headers and a body, or None to hang up."""
    site = SimpleNamespace(asked=Counter(), times=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked[self.path] += 1
            site.times.append(time.monotonic())
            if not (response := answer(self.path, site.asked[self.path])):
                return
            status, headers, body = response
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # the crawler hangs up on oversize pages, or is killed
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.address = f"http://127.0.0.1:{server.server_port}"
        try:
            yield site
        finally:
            server.shutdown()


def linking(*addresses):
    return 200, HTML, "".join(f'<a href="{address}">链接</a>' for address in addresses).encode()


def pages_of(folder):
    return [page for path in read_crawl(folder)[0] for page in read_documents(path)]


def test_a_crawl_keeps_to_its_rules_and_counts_what_it_leaves(tmp_path):
    gbk = "<html><title>茶叶</title>".encode("gbk")
    local = tmp_path / "local.html"
    local.write_text("<html>not on the web")
    with serving(lambda *_: linking()) as elsewhere:

        def answer(path, times):
            links = [
                "private/a",
                "flaky",
                "broken",
                "huge",
                "away",
                "moved",
                "gone",
                "data",
                "gbk",
                "reloads",
                "to-file",
                "deep/1",
            ]
            return {
                "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /private/"),
                "/": linking(*links, elsewhere.address, local.as_uri(), "http://[bad", "/#top"),
                "/flaky": (503, {}, b"") if times < 2 else linking(),
                "/broken": (500, {}, b""),
                "/huge": (200, HTML, b"x" * 200_000),
                "/away": (302, {"Location": elsewhere.address}, b""),
                "/seed-away": (301, {"Location": elsewhere.address}, b""),
                "/to-file": (302, {"Location": local.as_uri()}, b""),
                "/moved": (301, {"Location": "/new"}, b""),
                "/new": linking("/"),
                "/data": (200, {"Content-Type": "application/json"}, b"{}"),
                "/gbk": (
                    200,
                    {"Content-Type": "text/html; charset=gbk", "Content-Encoding": "gzip"},
                    gzip.compress(gbk),
                ),
                "/reloads": (200, HTML, b'<html><meta http-equiv="refresh" content="60; url=/next">'),
                "/next": linking(),
                "/deep/1": linking("2"),
                "/deep/2": linking("3"),
            }.get(path, (404, {}, b""))

        with serving(answer) as site:
            seeds = (f"{site.address}/", f"{site.address}/seed-away")
            settings = CrawlSettings(seeds, delay_seconds=0, max_page_megabytes=0.1, max_depth=2, retries=1)
            crawl_sites(settings, tmp_path / "raw", tmp_path / "state")

    pages = {page.source.removeprefix(site.address): page for page in pages_of(tmp_path / "raw")}
    assert list(pages) == ["/", "/deep/1", "/deep/2", "/flaky", "/gbk", "/new", "/next", "/reloads"]
    assert (pages["/gbk"].content, pages["/gbk"].note) == (gbk, "text/html; charset=gbk")
    assert not elsewhere.asked
    assert (site.asked["/private/a"], site.asked["/deep/3"], site.asked["/broken"], site.asked["/"]) == (0, 0, 2, 1)
    assert read_crawl(tmp_path / "raw")[1].counts == {
        "forbidden by robots.txt": 1,
        "download failed": 1,
        "file too large": 1,
        "redirected off the allowed domains": 2,
        "HTTP error or redirect": 2,
        "not a page, spreadsheet or record": 1,
    }


def test_no_page_is_lost_to_kill_9(tmp_path):
    halfway, killed = threading.Event(), threading.Event()

    def answer(path, times):
        if path == "/robots.txt":
            return 404, {}, b""
        if site.asked.total() > 60:
            halfway.set()
            killed.wait()
        number = int(path[1:])
        return linking(*(child for child in (2 * number, 2 * number + 1) if child <= 120))

    with serving(answer) as site:
        settings = CrawlSettings((f"{site.address}/1",), delay_seconds=0)
        program = (
            "from pathlib import Path; from fewtab.corpus.crawl.run import CrawlSettings, crawl_sites\n"
            f"crawl_sites({settings!r}, Path('raw'), Path('state'))"
        )
        with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as first:
            try:
                assert halfway.wait(120)
                (spider,) = psutil.Process(first.pid).children()
                listening = [c for c in spider.net_connections() if c.status == psutil.CONN_LISTEN]
                spider.kill()
            finally:
                first.kill()
                killed.set()
        assert not listening  # Scrapy's consoles are off
        assert not (tmp_path / "raw").exists()
        crawl_sites(settings, tmp_path / "raw", tmp_path / "state")

    assert sorted(int(page.source.rpartition("/")[2]) for page in pages_of(tmp_path / "raw")) == list(range(1, 121))
    assert site.asked.total() < 135  # it resumed, rather than starting over


def test_raising_max_pages_continues_at_the_pace_that_robots_txt_asks(tmp_path):
    def answer(path, times):
        return (200, {}, b"User-agent: *\nCrawl-delay: 0.2") if path == "/robots.txt" else linking(*"abcde")

    with serving(answer) as site:
        for limit in (2, 5):
            settings = CrawlSettings((f"{site.address}/a",), delay_seconds=0, max_pages=limit)
            assert crawl_sites(settings, tmp_path / "raw", tmp_path / "state")["pages"] == limit
    assert site.asked == {"/robots.txt": 2, "/a": 1, "/b": 1, "/c": 1, "/d": 1, "/e": 1}
    assert site.times[-1] - site.times[-3] > 0.2


def test_a_crawl_without_a_page_fails_and_says_why(tmp_path):
    with (
        serving(lambda *_: (503, {}, b"")) as site,
        pytest.raises(FewtabError, match=r"robots\.txt unreachable status 503"),
    ):
        crawl_sites(CrawlSettings((site.address,), delay_seconds=0, retries=0), tmp_path / "raw", tmp_path / "state")
    assert set(site.asked) == {"/robots.txt"}


def crawl(tmp_path, *seeds, **settings):
    """The addresses of the pages that were saved, and the counts of what was dropped."""
    crawl_sites(CrawlSettings(seeds, **{"delay_seconds": 0} | settings), tmp_path / "raw", tmp_path / "state")
    return {page.source for page in pages_of(tmp_path / "raw")}, read_crawl(tmp_path / "raw")[1].counts


def test_a_long_link_is_fetched_and_an_overlong_one_is_counted(tmp_path):
    with serving(lambda path, _: linking("茶" * 300, "茶" * 900) if path == "/" else linking()) as site:
        pages, drops = crawl(tmp_path, f"{site.address}/")
    assert (len(pages), drops) == (2, {"address too long": 1})


def test_a_redirected_robots_txt_is_obeyed_and_an_unreachable_one_forbids(tmp_path):
    def robots(response):
        return serving(lambda path, _: response if path == "/robots.txt" else linking("/private", "/public"))

    with (
        serving(lambda *_: (200, {}, b"User-agent: *\nDisallow: /private")) as elsewhere,
        robots((301, {"Location": f"{elsewhere.address}/rules"}, b"")) as redirected,
        robots(None) as hangs_up,
        robots((429, {"Retry-After": 0}, b"")) as busy,
    ):
        pages, drops = crawl(tmp_path, *(f"{site.address}/" for site in (redirected, hangs_up, busy)), retries=0)
    assert pages == {f"{redirected.address}/", f"{redirected.address}/public"}
    assert drops == {"forbidden by robots.txt": 1, "robots.txt unreachable": 2}
    assert (set(elsewhere.asked), set(hangs_up.asked), set(busy.asked)) == ({"/rules"}, *[{"/robots.txt"}] * 2)


def test_a_public_site_cannot_send_the_crawler_into_a_private_network(monkeypatch):
    addresses = {"site.test": "8.0.0.1", "cdn.test": "8.0.0.2", "intranet.test": "10.0.0.1"}
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, _: [(0, 0, 0, "", (addresses[host], 0))])
    assert may_redirect("site.test", "cdn.test")
    assert may_redirect("intranet.test", "intranet.test")
    assert not may_redirect("site.test", "intranet.test")


def test_a_host_whose_robots_txt_is_down_is_tried_later_and_no_other_is_fetched_again(tmp_path):
    def down_for(requests):
        return serving(lambda path, n: (503, {}, b"") if path == "/robots.txt" and n <= requests else linking())

    with down_for(0) as sound, down_for(1) as brief, down_for(2) as long:
        seeds = [f"{site.address}/" for site in (sound, brief, long)]
        assert crawl(tmp_path, *seeds, retries=0) == (set(seeds[:2]), {"robots.txt unreachable": 1})
        assert crawl(tmp_path, *seeds, retries=0) == (set(seeds), {})
    assert [site.asked["/"] for site in (sound, brief, long)] == [1, 1, 1]


def test_retry_after_pauses_the_whole_host_and_a_long_one_postpones_it(tmp_path):
    def busy_at_first(retry_after):
        requests = count(1)  # the first is for robots.txt
        return serving(lambda *_: (429, {"Retry-After": retry_after}, b"") if next(requests) == 2 else linking())

    with busy_at_first(2) as short, busy_at_first("Fri, 01 Jan 2100 00:00:00 GMT") as long:
        seeds = [f"{site.address}/{page}" for site in (short, long) for page in "abc"]
        assert crawl(tmp_path, *seeds, connections_per_host=1) == (set(seeds[:3]), {"download failed": 3})
    assert short.times[2] - short.times[1] >= 2
    assert long.asked.total() == 2


def test_any_number_of_seeds(tmp_path):
    assert len(CrawlSettings(tuple(f"http://host{n}.test/" for n in range(50_000))).scope()) == 50_000
    with serving(lambda *_: linking()) as site:
        pages, drops = crawl(tmp_path, *(f"{site.address}/{n}" for n in range(20_000)), max_pages=3)
    assert (len(pages), drops) == (3, {"beyond crawl.max_pages": 19_997})


def test_the_sample_site_has_no_port_in_its_addresses(tmp_path):
    crawl_sites(CrawlSettings(sample_pages=6), tmp_path / "raw", tmp_path / "state")
    addresses = [page.source for page in pages_of(tmp_path / "raw")]
    assert [a for a in addresses if "/item/" in a] == [f"http://sample.localhost/item/{n}.html" for n in range(6)]


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("https://example.com/a", True),
        ("http://WWW.Example.com:8080/", True),
        ("http://badexample.com/", False),
        ("http://example.com.other.test/", False),
        ("http://example.com@other.test/", False),
        ("ftp://example.com/", False),
    ],
)
def test_allowed_domains(address, allowed):
    assert within_domains(address, ("example.com",)) is allowed


def test_a_seed_must_be_an_allowed_web_address():
    for settings in ({"seeds": ("file:///page.html",)}, {"seeds": ("http://a.test",), "allowed_domains": ("b.test",)}):
        with pytest.raises(ValueError, match="seeds must be"):
            CrawlSettings(**settings)
