"""The crawl's frontier: an SQLite database of every address that was found, and its state.

A page and its links are committed together, so a kill at any moment loses neither. Scrapy's JOBDIR loses both.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from fewtab.corpus.drops import Drops

# A resumed crawl tries addresses in these states again.
FAILED, FORBIDDEN, NO_ROBOTS = "download failed", "forbidden by robots.txt", "robots.txt unreachable"


class Frontier:
    """An address is waiting, taken, saved, moved (it redirects), or dropped with the reason as its state."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path)
        self._db.executescript(
            """
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS addresses (
                address TEXT UNIQUE, depth INTEGER, state TEXT DEFAULT 'waiting', detail TEXT DEFAULT ''
            );
            CREATE INDEX IF NOT EXISTS queue ON addresses (state, depth);
            CREATE TABLE IF NOT EXISTS pages (address TEXT UNIQUE, record BLOB);
            """
        )

    def close(self) -> None:
        self._db.close()

    def resume(self, seeds: Iterable[str]) -> None:
        self.requeue("taken", FAILED, FORBIDDEN, NO_ROBOTS)
        with self._db:
            self._add(seeds, 0)

    def requeue(self, *states: str) -> None:
        with self._db:
            self._db.executemany("UPDATE addresses SET state = 'waiting' WHERE state = ?", zip(states))

    def _add(self, addresses: Iterable[str], depth: int) -> None:
        self._db.executemany(
            "INSERT INTO addresses (address, depth) VALUES (?, ?)"
            " ON CONFLICT (address) DO UPDATE SET depth = excluded.depth WHERE excluded.depth < depth",
            [(address, depth) for address in addresses],
        )

    def take(self, count: int) -> list[tuple[str, int]]:
        """Up to `count` waiting addresses with their depths, nearest to a seed first."""
        query = "SELECT address, depth FROM addresses WHERE state = 'waiting' ORDER BY depth, rowid LIMIT ?"
        with self._db:
            taken = self._db.execute(query, (max(count, 0),)).fetchall()
            self._db.executemany("UPDATE addresses SET state = 'taken' WHERE address = ?", [row[:1] for row in taken])
        return taken

    def save(self, requested: str, address: str, depth: int, record: bytes, links: Iterable[str]) -> None:
        """Stores the page at `address`, to which `requested` may have redirected."""
        with self._db:
            self._add([address], depth)
            self._db.execute("UPDATE addresses SET state = 'moved' WHERE address = ?", (requested,))
            self._db.execute("UPDATE addresses SET state = 'saved' WHERE address = ?", (address,))
            self._db.execute("INSERT OR IGNORE INTO pages VALUES (?, ?)", (address, record))
            self._add(links, depth + 1)

    def drop(self, address: str, reason: str, detail: str) -> None:
        with self._db:
            self._db.execute("UPDATE addresses SET state = ?, detail = ? WHERE address = ?", (reason, detail, address))

    @property
    def pages(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(rowid), 0) FROM pages").fetchone()[0])

    def count(self, state: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM addresses WHERE state = ?", (state,)).fetchone()[0])

    def records(self, limit: int) -> Iterator[bytes]:
        """The first `limit` pages that were saved, in order of address."""
        query = "SELECT record FROM pages WHERE +rowid <= ? ORDER BY address"  # + keeps SQLite on the address index
        return (record for (record,) in self._db.execute(query, (limit,)))

    def drops(self) -> Drops:
        drops = Drops()
        query = "SELECT state, address, detail FROM addresses WHERE state NOT IN ('saved', 'moved')"
        for state, address, detail in self._db.execute(query):
            drops.add("beyond crawl.max_pages" if state == "waiting" else state, address, detail)
        return drops
