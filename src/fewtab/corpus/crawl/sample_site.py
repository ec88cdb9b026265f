"""Serving the generated sample site on loopback, for the demo to crawl."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fewtab.synthesis.sample import write_site

# The crawler reaches the server as its proxy, so the port, which is random, is in no address and not in the corpus.
SEED = "http://sample.localhost/index.html"


class _Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        return super().translate_path(urlsplit(path).path)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@contextmanager
def serve_sample(seed: int, pages: int) -> Iterator[str]:
    """Yield the address of a proxy that answers for SEED's site."""
    with tempfile.TemporaryDirectory() as site:
        write_site(Path(site), seed, pages)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=site)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()
