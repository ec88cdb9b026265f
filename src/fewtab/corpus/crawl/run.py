"""Runs a crawl to its end, resuming an earlier attempt if there is one."""

import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from fewtab.artifacts import remove
from fewtab.corpus.crawl import spider
from fewtab.corpus.crawl.archive import write_crawl
from fewtab.corpus.crawl.frontier import FAILED, NO_ROBOTS, Frontier
from fewtab.corpus.drops import Drops
from fewtab.corpus.settings import CrawlSettings
from fewtab.errors import FewtabError
from fewtab.synthesis.sample import write_site

# The crawler reaches the server as its proxy, so the port, which is random, is in no address and not in the corpus.
SAMPLE_SEED = "http://sample.localhost/index.html"


def crawl_sites(settings: CrawlSettings, folder: Path, state: Path) -> dict[str, int]:
    """Crawls into `folder`. The frontier is kept under `state` for as long as there is more to fetch or retry."""
    if not settings.seeds and not settings.sample_pages:
        return {"pages": write_crawl(folder, [], Drops()), "dropped": 0}
    identity = [settings.seeds, settings.domains, settings.max_depth, settings.sample_pages, settings.sample_seed]
    attempt = state / xxh3_64_hexdigest(json.dumps(identity).encode())
    attempt.mkdir(parents=True, exist_ok=True)
    with FileLock(state / "lock"):
        _run_spider(settings, attempt / "frontier.sqlite")
        with closing(Frontier(attempt / "frontier.sqlite")) as frontier:
            waiting, drops = frontier.count("waiting"), frontier.drops()
            if frontier.count("taken") or (waiting and frontier.pages < settings.max_pages):
                raise FewtabError(f"the crawl stopped after {frontier.pages:,} pages; run it again to resume")
            pages = frontier.pages and write_crawl(folder, frontier.records(settings.max_pages), drops)
        if not (waiting or drops.counts[FAILED] or drops.counts[NO_ROBOTS]):
            remove(attempt)
    if not pages:
        causes = (f"{url}: {why} {detail}".strip() for why, samples in drops.samples.items() for url, detail in samples)
        raise FewtabError(f"crawl.seeds gave no page. {'; '.join(causes)}")
    return {"pages": pages, "dropped": drops.counts.total()}


def _run_spider(settings: CrawlSettings, frontier: Path) -> None:
    with ExitStack() as stack:
        proxy = ""
        if settings.sample_pages:
            proxy = stack.enter_context(serve_sample(settings.sample_seed, settings.sample_pages))
            settings = replace(settings, seeds=(SAMPLE_SEED,), allowed_domains=(), sample_pages=0, delay_seconds=0)
        child = stack.enter_context(subprocess.Popen([sys.executable, "-m", spider.__name__], stdin=subprocess.PIPE))
        assert child.stdin
        job = {"settings": asdict(settings), "frontier": str(frontier), "proxy": proxy}
        child.stdin.write(json.dumps(job).encode() + b"\n")
        child.stdin.flush()
        if child.wait():
            raise FewtabError(f"the crawler ended with status {child.returncode}; run the crawl again to resume")


class _SampleHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        return super().translate_path(urlsplit(path).path)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@contextmanager
def serve_sample(seed: int, pages: int) -> Iterator[str]:
    """Generates the sample site, serves it on loopback as a proxy, and yields the proxy's address."""
    with tempfile.TemporaryDirectory() as site:
        write_site(Path(site), seed, pages)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(_SampleHandler, directory=site)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()
