"""Pages a second on one core, against pandas.read_html; and how many infoboxes are read.

    python benchmarks/extraction_speed.py DATA

Every reader starts from a page's bytes. They take turns on each batch of pages, and the better of two passes counts.
"""

import argparse
import io
import tarfile
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from fewtab.tables.html import read_page
from fewtab.tables.text import alphanumeric

ARCHIVES = {
    "Baike": "zh/baike-html/pages.tar.xz",
    "JD": "zh/jd-html/pages.tar.xz",
    "Sina cars": "zh/sina-html/auto.tar.xz",
    "Sina funds": "zh/sina-html/fund-company.tar.xz",
    "Wikipedia": "en/wikitablequestions/pages.tar.xz",
}
# Each site's own markup for the names in an infobox. The reader knows none of these selectors.
INFOBOX_NAMES = {"Baike": "dt.basicInfo-item.name", "JD": "div.Ptable-item dt"}
BATCH = 20


def read_with_pandas(content: bytes) -> None:
    with suppress(ValueError, IndexError), warnings.catch_warnings(action="ignore"):  # a page with no table, for one
        pd.read_html(io.StringIO(html_to_unicode(None, content)[1]), flavor="lxml")


READERS = (read_with_pandas, partial(read_page, with_text=False), read_page)


def pages_in(archive: Path) -> list[bytes]:
    with tarfile.open(archive) as members:
        files = (members.extractfile(member) for member in members if not member.name.endswith(".json"))
        return [file.read() for file in files if file]


def seconds(reader: Callable[[bytes], object], pages: Sequence[bytes]) -> float:
    start = time.process_time()
    for page in pages:
        reader(page)
    return time.process_time() - start


def time_readers(pages: Sequence[bytes], passes: int) -> list[float]:
    totals = [[0.0] * len(READERS) for _ in range(passes)]
    for total in totals:  # whole passes, so that no reader meets a page that is still in its caches
        for start in range(0, len(pages), BATCH):
            for index, reader in enumerate(READERS):
                total[index] += seconds(reader, pages[start : start + BATCH])
    return [min(times) for times in zip(*totals, strict=True)]


def infoboxes_read(pages: Sequence[bytes], selector: str) -> tuple[int, int]:
    """Of the pages that have an infobox, those for which every one of its names is read."""
    read = present = 0
    for content in pages:
        names = {
            alphanumeric(node.text()) for node in LexborHTMLParser(html_to_unicode(None, content)[1]).css(selector)
        }
        found = {alphanumeric(row[0]) for t in read_page(content).tables if t.kind == "infobox" for row in t.table.grid}
        present += bool(names)
        read += bool(names) and names - {""} <= found
    return read, present


def print_row(name: str, pages: int, times: Sequence[float]) -> None:
    ours = " | ".join(f"{pages / taken:,.0f} ({times[0] / taken:.1f}x)" for taken in times[1:])
    print(f"| {name} | {pages:,} | {pages / times[0]:,.0f} | {ours} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="time only every Nth page")
    parser.add_argument("--passes", type=int, default=2)
    arguments = parser.parse_args()
    print("| pages | count | pandas.read_html | tables and infoboxes | with their text |\n|---|---|---|---|---|")
    count, total, notes = 0, [0.0] * len(READERS), []
    for name, archive in ARCHIVES.items():
        pages = pages_in(arguments.data / archive)
        timed = pages[:: arguments.every]
        times = time_readers(timed, arguments.passes)
        print_row(name, len(timed), times)
        count, total = count + len(timed), [a + b for a, b in zip(total, times, strict=True)]
        if name in INFOBOX_NAMES:
            notes.append("{}: {} of {} infoboxes read whole".format(name, *infoboxes_read(pages, INFOBOX_NAMES[name])))
    print_row("all", count, total)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
