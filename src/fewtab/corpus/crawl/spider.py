"""The Scrapy spider. Twisted's reactor runs once in a process, so this module is run as a program of its own."""

import json
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.url import strip_url

from fewtab.corpus.crawl.archive import warc_record
from fewtab.corpus.crawl.frontier import FAILED, NO_ROBOTS, Frontier
from fewtab.corpus.crawl.politeness import PacedDownloadHandler, PolitenessMiddleware, Refused, is_temporary
from fewtab.corpus.settings import CrawlSettings, within_domains

_IN_FLIGHT = 500  # addresses handed to Scrapy at once
_PROGRESS_EVERY = 200  # pages


class FrontierSpider(Spider):
    """Fetches the frontier's waiting addresses. A second pass retries those whose robots.txt was unreachable."""

    name = "fewtab"

    def __init__(self, frontier: Frontier, limits: CrawlSettings) -> None:
        super().__init__()
        self.frontier, self.limits, self.scope = frontier, limits, limits.scope()
        self.in_flight = 0
        self.second_pass = False
        self.link_extractor = LinkExtractor(tags=("a", "area", "frame", "iframe"), attrs=("href", "src"))

    async def start(self) -> AsyncIterator[Request]:
        self.frontier.resume(self.limits.seeds)
        for request in self.next_requests():
            yield request

    def next_requests(self) -> Iterator[Request]:
        room = min(_IN_FLIGHT, self.limits.max_pages - self.frontier.pages) - self.in_flight
        taken = self.frontier.take(room)
        if room > 0 and not (taken or self.in_flight or self.second_pass):
            self.second_pass = True
            self.frontier.requeue(NO_ROBOTS)
            taken = self.frontier.take(room)
        self.in_flight += len(taken)
        for address, depth in taken:
            entry, meta = {"requested": address, "depth": depth}, {"second_pass": self.second_pass}
            yield Request(address, self.save, errback=self.drop, cb_kwargs=entry, meta=meta, priority=-depth)

    def save(self, response: Response, requested: str, depth: int) -> Iterator[Request]:
        self.in_flight -= 1
        if isinstance(response, HtmlResponse):
            address = strip_url(response.url)  # without any password or fragment
            record = warc_record(address, response.headers.to_tuple_list(), response.body)
            links = self.links(response) if depth < self.limits.max_depth else []
            self.frontier.save(requested, address, depth, record, links)
            if self.frontier.pages % _PROGRESS_EVERY == 0:
                print(f"crawl: {self.frontier.pages:,} pages", file=sys.stderr)
        else:
            self.frontier.drop(requested, "not a page, spreadsheet or record", type(response).__name__)
        yield from self.next_requests()

    def links(self, response: HtmlResponse) -> list[str]:
        try:
            links = [link.url for link in self.link_extractor.extract_links(response)]
            if response.meta_refresh:
                links.append(response.meta_refresh.url)
            return [strip_url(link) for link in links if within_domains(link, self.scope)]
        except ValueError as error:  # a malformed base address; the page itself is still good
            self.logger.warning("%s: cannot read its links: %s", response.url, error)
            return []

    def drop(self, failure: Any) -> Iterator[Request]:
        self.in_flight -= 1
        self.frontier.drop(failure.request.cb_kwargs["requested"], *_reason(failure.value))
        yield from self.next_requests()


def _reason(error: BaseException) -> tuple[str, str]:
    if isinstance(error, HttpError):
        status = error.response.status
        return FAILED if is_temporary(status) else "HTTP error or redirect", str(status)
    if isinstance(error, Refused):
        return error.args
    if isinstance(error, DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in str(error):
        return "file too large", ""
    return FAILED, f"{type(error).__name__}: {error}"


def scrapy_settings(limits: CrawlSettings, proxy: str) -> dict[str, Any]:
    web_handlers = dict.fromkeys(("http", "https"), PacedDownloadHandler)
    return {
        "FEWTAB_SCOPE": limits.scope(),
        "FEWTAB_PROXY": proxy,
        "USER_AGENT": limits.user_agent,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "zh,*"},
        "DOWNLOAD_DELAY": limits.delay_seconds,
        "DOWNLOAD_DELAY_JITTER": 0,  # the delay is a minimum, not a mean
        "CONCURRENT_REQUESTS_PER_DOMAIN": limits.connections_per_host,
        "RETRY_TIMES": limits.retries,
        "DOWNLOAD_TIMEOUT": limits.timeout_seconds,
        "DOWNLOAD_MAXSIZE": int(limits.max_page_megabytes * 1e6),
        "DOWNLOADER_MIDDLEWARES": {PolitenessMiddleware: 10},  # it obeys robots.txt in place of ROBOTSTXT_OBEY
        "URLLENGTH_LIMIT": 0,  # Scrapy would drop a long address without calling back, so it would stay taken
        "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",  # the frontier knows what has been seen
        "METAREFRESH_ENABLED": False,  # it would discard a page that reloads itself; the target counts as a link
        "LOG_LEVEL": logging.ERROR,
        # Scrapy's defaults for the rest are unsafe.
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "DOWNLOAD_HANDLERS": dict.fromkeys(("file", "data", "ftp", "s3")) | web_handlers,
    }


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):  # the pipe closes when the parent dies, even of kill -9
        pass
    os._exit(1)


def main() -> None:
    job = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    limits = CrawlSettings(**job["settings"])
    frontier = Frontier(Path(job["frontier"]))
    process = CrawlerProcess(scrapy_settings(limits, job["proxy"]))
    process.crawl(FrontierSpider, frontier, limits)
    process.start()
    frontier.close()


if __name__ == "__main__":
    main()
