"""A folder's tables, indexed once. The index lies in the user's cache, and follows the files as they change."""

import json
import logging
import sqlite3
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.hashing import files_under, json_hash
from fewtab.retrieval.bm25 import BM25, table_terms
from fewtab.tables.arrow import from_row, to_columns
from fewtab.tables.files import SUFFIXES, read_tables
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Table

logger = logging.getLogger(__name__)

VERSION = 2  # of the index, and of how files are read; another version is built afresh
MOST_FILES = 100_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, fault TEXT);
CREATE TABLE IF NOT EXISTS tables (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT, terms BLOB, content TEXT);
CREATE INDEX IF NOT EXISTS by_file ON tables (file);
"""
_ANNOTATIONS = ("remarks", "notes", "row_roles", "units")


def _stored(table: Table) -> str:
    assert table.source_map
    source_map = asdict(table.source_map) | {"moved": list(table.source_map.moved.items())}
    fields = {name: value for name, (value,) in to_columns([table]).items()} | {"source_map": source_map}
    return json.dumps(fields | {name: getattr(table, name) for name in _ANNOTATIONS}, default=list)


def _restored(content: str, file: Path) -> Table:
    fields = json.loads(content)
    moved = {tuple(place): tuple(actual) for place, actual in fields["source_map"]["moved"]}
    source_map = SourceMap(**fields["source_map"] | {"moved": moved, "file": str(file)})
    annotations: dict[str, Any] = {name: tuple(fields[name]) for name in _ANNOTATIONS}
    return replace(from_row(fields), source_map=source_map, **annotations)


class FolderIndex:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise FewtabError(f"{folder}: no such folder")
        self.folder, self.path = folder, paths.cache() / "indexes" / f"{json_hash([VERSION, folder.resolve()])}.sqlite"
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's tables
        self._stamps: dict[str, str] = {}
        self._ids: list[int] = []
        self._tables: dict[int, Table] = {}

    def _listing(self) -> dict[str, str]:
        # A .json file in a folder is seldom a table, and ~$ marks the lock file of an open workbook.
        files = [
            f
            for f in files_under(self.folder)
            if f.suffix.lower() in (*SUFFIXES, ".xls") and f.suffix != ".json" and f.name[:2] != "~$"
        ]
        if len(files) > MOST_FILES:
            raise FewtabError(f"{self.folder}: {len(files):,} files are past the limit of {MOST_FILES:,}")
        stats = {json.dumps(file.relative_to(self.folder).as_posix()): file.stat() for file in files}
        return {name: f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" for name, stat in stats.items()}

    def _read(self, name: str, stamp: str, store: sqlite3.Connection) -> None:
        fault, tables = "", []
        try:
            tables = read_tables(self.folder / json.loads(name))
        except FewtabError as error:
            fault = json.dumps(str(error))
        tables = [table for table in tables if not {"table", "text"} <= set(table.header)]  # an examples file
        with store:
            store.execute("DELETE FROM tables WHERE file = ?", [name])
            rows = [(name, table_terms(table).tobytes(), _stored(table)) for table in tables if table.rows]
            store.executemany("INSERT INTO tables (file, terms, content) VALUES (?, ?, ?)", rows)
            store.execute("REPLACE INTO files VALUES (?, ?, ?)", [name, stamp, fault])

    def _refresh(self, store: sqlite3.Connection) -> None:
        if (stamps := self._listing()) == self._stamps and self._ids:
            return
        store.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
        known = dict(store.execute("SELECT name, stamp FROM files"))
        with store:
            gone = [[name] for name in known.keys() - stamps.keys()]
            store.executemany("DELETE FROM files WHERE name = ?", gone)
            store.executemany("DELETE FROM tables WHERE file = ?", gone)
        changed = [name for name in stamps if known.get(name) != stamps[name]]
        for name in tqdm(changed, "indexing", unit=" files", delay=3, disable=None):
            self._read(name, stamps[name], store)
        for (fault,) in store.execute("SELECT fault FROM files WHERE fault != '' ORDER BY name"):
            logger.warning("left out of the search: %s", json.loads(fault))
        rows = store.execute("SELECT id, terms FROM tables ORDER BY file, id").fetchall()
        if not rows:
            raise FewtabError(f"{self.folder}: it holds no table")
        self._ids, self._tables, self._stamps = [number for number, _ in rows], {}, stamps
        self._bm25 = BM25([np.frombuffer(terms, np.int64).reshape(2, -1) for _, terms in rows])

    def best(self, text: str, count: int) -> tuple[list[Table], np.ndarray]:
        """BM25's best tables, of those that share anything with the text, and their scores."""
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as store:
                self._refresh(store)
                scores = self._bm25.scores(text)
                best = [at for at in np.argsort(-scores, kind="stable")[:count] if scores[at] > 0]
                self._tables = self._tables if len(self._tables) < 1000 else {}
                for number in {self._ids[at] for at in best} - self._tables.keys():
                    name, content = store.execute("SELECT file, content FROM tables WHERE id = ?", [number]).fetchone()
                    self._tables[number] = _restored(content, self.folder / json.loads(name))
        except sqlite3.Error as error:
            raise FewtabError(f"{self.path}, the index of {self.folder}: {error}; it is safe to delete") from error
        return [self._tables[self._ids[at]] for at in best], scores[best]
