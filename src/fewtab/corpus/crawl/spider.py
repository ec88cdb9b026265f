"""The Scrapy spider. Twisted's reactor runs once in a process, so this module is run as a program of its own."""

import json
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler, CrawlerProcess
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.robotstxt import RobotParser
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.response import get_meta_refresh
from scrapy.utils.url import strip_url

from fewtab.corpus.crawl.archive import warc_record
from fewtab.corpus.crawl.frontier import FAILED, FORBIDDEN, Frontier
from fewtab.corpus.settings import CrawlSettings, within_domains

_IN_FLIGHT = 500  # addresses handed to Scrapy at once
_PROGRESS_EVERY = 200  # pages


class OffSite(IgnoreRequest):
    pass


class PolitenessMiddleware:
    """A downloader middleware, so it sees every request: seeds, links, redirects and robots.txt alike."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        crawler.signals.connect(self.obey_crawl_delay, signals.robots_parsed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if not within_domains(request.url, tuple(self.crawler.settings["FEWTAB_DOMAINS"])):
            raise OffSite(request.url)
        if proxy := self.crawler.settings["FEWTAB_PROXY"]:
            request.meta["proxy"] = proxy

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("is_robotstxt_request") and response.status >= 500:  # RFC 9309: assume a full ban
            return response.replace(body=b"User-agent: *\nDisallow: /")
        return response

    def obey_crawl_delay(self, robotparser: RobotParser, request: Request) -> None:
        delay = robotparser.crawl_delay(self.crawler.settings["USER_AGENT"]) or 0
        if delay > self.crawler.settings["DOWNLOAD_DELAY"]:
            downloader, host = self.crawler.engine.downloader, urlparse_cached(request).hostname or ""
            downloader.per_slot_settings[host] = {"delay": delay}
            if host in downloader.slots:
                downloader.slots[host].delay = delay


class FrontierSpider(Spider):
    name = "fewtab"

    def __init__(self, frontier: Frontier, limits: CrawlSettings) -> None:
        super().__init__()
        self.frontier, self.limits = frontier, limits
        self.in_flight = 0
        self.link_extractor = LinkExtractor(tags=("a", "area", "frame", "iframe"), attrs=("href", "src"))

    async def start(self) -> AsyncIterator[Request]:
        self.frontier.resume(self.limits.seeds)
        for request in self.requests():
            yield request

    def requests(self) -> Iterator[Request]:
        room = min(_IN_FLIGHT, self.limits.max_pages - self.frontier.pages) - self.in_flight
        taken = self.frontier.take(room)
        self.in_flight += len(taken)
        for address, depth in taken:
            place = {"asked": address, "depth": depth}
            yield Request(address, self.keep, errback=self.give_up, cb_kwargs=place, priority=-depth)

    def keep(self, response: Response, asked: str, depth: int) -> Iterator[Request]:
        self.in_flight -= 1
        if isinstance(response, HtmlResponse):
            address = strip_url(response.url)  # without any password or fragment
            record = warc_record(address, response.headers.to_tuple_list(), response.body)
            links = self.links(response) if depth < self.limits.max_depth else []
            self.frontier.save(asked, address, depth, record, links)
            if self.frontier.pages % _PROGRESS_EVERY == 0:
                print(f"crawl: {self.frontier.pages:,} pages", file=sys.stderr)
        else:
            self.frontier.drop(asked, "not a page, spreadsheet or record", type(response).__name__)
        yield from self.requests()

    def links(self, response: HtmlResponse) -> list[str]:
        try:
            links = [link.url for link in self.link_extractor.extract_links(response)]
            links += filter(None, get_meta_refresh(response)[1:])
            return [strip_url(link) for link in links if within_domains(link, self.limits.domains)]
        except ValueError as error:  # a malformed base address; the page itself is still good
            self.logger.warning("%s: cannot read its links: %s", response.url, error)
            return []

    def give_up(self, failure: Any) -> Iterator[Request]:
        self.in_flight -= 1
        self.frontier.drop(failure.request.cb_kwargs["asked"], *_reason(failure.value))
        yield from self.requests()


def _reason(error: BaseException) -> tuple[str, str]:
    if isinstance(error, HttpError):
        status = error.response.status
        return FAILED if status >= 500 or status in (408, 429) else "HTTP error or redirect", str(status)
    if isinstance(error, OffSite):
        return "redirected off the allowed domains", str(error)
    if isinstance(error, IgnoreRequest) and "robots.txt" in str(error):
        return FORBIDDEN, ""
    if isinstance(error, DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in str(error):
        return "file too large", ""
    return FAILED, f"{type(error).__name__}: {error}"


def scrapy_settings(limits: CrawlSettings, proxy: str) -> dict[str, Any]:
    return {
        "FEWTAB_DOMAINS": limits.domains,
        "FEWTAB_PROXY": proxy,
        "USER_AGENT": limits.user_agent,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "zh,*"},
        "DOWNLOAD_DELAY": limits.delay_seconds,
        "DOWNLOAD_DELAY_JITTER": 0,  # the delay is a minimum, not a mean
        "CONCURRENT_REQUESTS_PER_DOMAIN": limits.connections_per_host,
        "RETRY_TIMES": limits.retries,
        "DOWNLOAD_TIMEOUT": limits.timeout_seconds,
        "DOWNLOAD_MAXSIZE": int(limits.max_page_megabytes * 1e6),
        "DOWNLOADER_MIDDLEWARES": {PolitenessMiddleware: 10},
        "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",  # the frontier knows what has been seen
        "METAREFRESH_ENABLED": False,  # it would discard a page that reloads itself; the target counts as a link
        "LOG_LEVEL": logging.ERROR,
        # Scrapy's defaults for the rest are unsafe.
        "ROBOTSTXT_OBEY": True,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "DOWNLOAD_HANDLERS": dict.fromkeys(("file", "data", "ftp", "s3")),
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
