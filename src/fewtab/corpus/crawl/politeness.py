"""What the crawler may request, and when: the allowed domains, robots.txt (RFC 9309) and Retry-After.

Scrapy's robots.txt middleware is not used, because it allows everything when the file cannot be fetched.
"""

import asyncio
import socket
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import ProtegoRobotParser
from scrapy.utils.httpobj import urlparse_cached
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from fewtab.corpus.crawl.frontier import FAILED, FORBIDDEN, NO_ROBOTS
from fewtab.corpus.settings import within_domains

MAX_URL_CHARACTERS = 8000  # the length that RFC 9110 asks servers to accept
MAX_PAUSE_SECONDS = 600  # a host that asks for a longer pause is left for the next run
_MAX_ROBOTS_BYTES = 10_000_000


class Refused(IgnoreRequest):
    """Raised for a request that must not be sent, with the reason and a detail."""


def is_temporary(status: int) -> bool:
    return status >= 500 or status in (408, 429)


@dataclass
class Host:
    """What one host has asked of the crawler. Its robots.txt is fetched once for each URL scheme and pass."""

    robots: dict[tuple[str, bool], asyncio.Task[ProtegoRobotParser | str]] = field(default_factory=dict)
    delay: float = 0  # seconds between requests
    next_request: float = 0  # by time.monotonic()
    postponed: str = ""  # its Retry-After, if that was over MAX_PAUSE_SECONDS


class PolitenessMiddleware:
    """A downloader middleware, so it sees every request: seeds, links, redirects and robots.txt alike."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.user_agent, self.scope = crawler.settings["USER_AGENT"], crawler.settings["FEWTAB_SCOPE"]
        self.hosts: defaultdict[str, Host] = defaultdict(lambda: Host(delay=crawler.settings["DOWNLOAD_DELAY"]))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        url = urlparse_cached(request)
        if len(request.url) > MAX_URL_CHARACTERS:
            raise Refused("address too long", f"{len(request.url):,} characters")
        site = request.meta.get("robots_of")
        in_scope = within_domains(request.url, self.scope)
        if not (in_scope or (site and await asyncio.to_thread(may_redirect, site, url.hostname or ""))):
            raise Refused("redirected off the allowed domains", request.url)
        host = request.meta["host"] = self.hosts[url.netloc.rpartition("@")[2]]
        if proxy := self.crawler.settings["FEWTAB_PROXY"]:
            request.meta["proxy"] = proxy
        if site:
            return
        key = url.scheme, request.meta["second_pass"]
        if key not in host.robots:
            host.robots[key] = asyncio.create_task(self._fetch_robots(f"{url.scheme}://{url.netloc}/robots.txt", host))
        rules = await host.robots[key]
        if isinstance(rules, str):
            raise Refused(NO_ROBOTS, rules)
        if not rules.allowed(request.url, self.user_agent):
            raise Refused(FORBIDDEN, "")

    async def _fetch_robots(self, url: str, host: Host) -> ProtegoRobotParser | str:
        """The host's rules, or why they are unreachable. A 4xx status means that it has none."""
        request = Request(url, priority=1000, meta={"download_maxsize": _MAX_ROBOTS_BYTES})
        request.meta["robots_of"] = urlparse_cached(request).hostname
        try:
            response = await self.crawler.engine.download_async(request)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        if is_temporary(response.status) or 300 <= response.status < 400:
            return f"status {response.status}"
        rules = ProtegoRobotParser(response.body if response.status < 300 else b"", None)
        host.delay = max(host.delay, rules.crawl_delay(self.user_agent) or 0)
        return rules


def may_redirect(site: str, target: str) -> bool:
    """Whether `site`'s robots.txt may be on host `target`. A public site may not point into a private network."""

    def is_private(host: str) -> bool:
        try:
            return not all(ip_address(entry[4][0]).is_global for entry in socket.getaddrinfo(host, None))
        except OSError, ValueError:  # behind a proxy, public names may not resolve
            return False

    return not is_private(target) or is_private(site)


class PacedDownloadHandler(HTTP11DownloadHandler):
    """Holds a request until its host's delay or pause is over. Unlike a middleware, it also holds queued requests."""

    async def download_request(self, request: Request) -> Response:
        host: Host = request.meta["host"]
        while not host.postponed and (wait := host.next_request - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        if host.postponed:
            raise Refused(FAILED, f"Retry-After: {host.postponed}")
        host.next_request = time.monotonic() + host.delay
        response = await super().download_request(request)
        if response.status in (429, 503):
            retry_after = (response.headers.get("Retry-After") or b"").decode("latin-1")
            pause = min(0.5 * 2 ** request.meta.get("retry_times", 0), 60)  # if it names no time
            with suppress(InvalidHeader, OverflowError, ValueError):
                pause = Retry().parse_retry_after(retry_after)
            if pause > MAX_PAUSE_SECONDS:
                host.postponed = retry_after
            else:
                host.next_request = max(host.next_request, time.monotonic() + pause)
        return response
