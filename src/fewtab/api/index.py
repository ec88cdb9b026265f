"""Finds the tables of a folder that match a text, through an index in the user's cache.

The index has one entry for each version of each file, named by a hash of the file's path, size and times. An entry is
never changed: it is written once, and deleted when its file changes or goes. So processes share an index without
locks, and a missing entry only means that its file is read again.
"""

import json
import logging
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

import numpy as np
from tqdm import tqdm

from fewtab import paths
from fewtab.artifacts import atomic, read_json, remove, write_json
from fewtab.errors import FewtabError, printable
from fewtab.hashing import files_under, json_hash
from fewtab.nn.cache import MB, byte_cache
from fewtab.retrieval.bm25 import BM25, table_terms
from fewtab.tables.files import SUFFIXES, read_tables
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Table

logger = logging.getLogger(__name__)

VERSION = 4  # of an entry's format, and of how files are read; entries of another version are replaced
MAX_FILES = 100_000
_UNUSED_SECONDS = 30 * 24 * 3600  # an index is deleted when nobody has searched it for this long
_CACHE_BYTES = 32 * MB  # for each of the two caches in memory; a larger item is kept alone
_FOLDER = "folder.json"  # an index's record of the folder that it belongs to


def best_tables(folder: Path, text: str, count: int) -> tuple[list[Table], np.ndarray]:
    """BM25's best `count` tables below `folder`, of those that share a term with the text, and their scores."""
    _delete_orphans()
    if not folder.is_dir():
        raise FewtabError(f"{folder}: no such folder")
    with _lock:
        index = _current_index(folder)
        scores = index.bm25.scores(text)
        tables = {i: _table(*index.tables[i]) for i in np.argsort(-scores, kind="stable")[:count] if scores[i] > 0}
    found = {i: table for i, table in tables.items() if table}
    return list(found.values()), scores[list(found)]


@dataclass(frozen=True, slots=True)
class _Entry:
    """One version of a file. Stored as a line of JSON, each table's BM25 terms, then a line of JSON a table."""

    file: Path
    stamp: str
    path: Path

    def terms(self) -> list[np.ndarray]:
        """Each table's terms. A file or sheet that cannot be read is named in a warning."""
        try:
            with self.path.open("rb") as stream:
                faults, terms = self._read_terms(stream)
        except OSError, ValueError:
            faults, terms, _ = self._build()
        for fault in faults:
            logger.warning("left out of the search: %s", fault)
        return terms

    def table(self, number: int) -> Table | None:
        """None if the entry is gone and the file has changed since it was listed."""
        try:
            with self.path.open("rb") as stream:
                self._read_terms(stream)
                return _decode(stream.readlines()[number], self.file)
        except OSError, ValueError, IndexError:
            tables = self._build()[2]
            return tables[number] if tables and _stamp(self.file) == self.stamp else None

    @staticmethod
    def _read_terms(stream: BinaryIO) -> tuple[list[str], list[np.ndarray]]:
        faults, sizes = json.loads(stream.readline())
        return faults, [np.frombuffer(stream.read(size * 16), np.int64).reshape(2, size) for size in sizes]

    def _build(self) -> tuple[list[str], list[np.ndarray], list[Table]]:
        faults, tables = list[str](), []
        try:
            tables = read_tables(self.file, on_error=lambda error: faults.append(str(error)))
        except FewtabError as error:
            faults.append(str(error))
        except Exception as error:  # it may pass, as a lack of memory does, so it is not stored
            return [printable(f"{self.file}: {error!r}")], [], []
        tables = [t for t in tables if t.rows and not {"table", "text"} <= set(t.header)]  # not an examples file
        terms = [table_terms(table) for table in tables]
        with suppress(OSError):  # with a full or read-only cache, each search reads the file
            self.path.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
            with atomic(self.path) as partial, partial.open("wb") as stream:
                stream.write(json.dumps([faults, [each.shape[1] for each in terms]]).encode() + b"\n")
                stream.writelines(each.tobytes() for each in terms)
                stream.writelines(map(_encode, tables))
        return faults, terms, tables


@dataclass(frozen=True, slots=True)
class _Index:
    stamps: dict[Path, str]
    tables: list[tuple[_Entry, int]]  # each table's entry and its number there, in the order of `bm25`
    bm25: BM25
    size: int  # bytes in memory, roughly


def table_bytes(table: Table) -> int:
    """An estimate of a table's size in memory."""
    return sum(80 * len(row) + 2 * sum(map(len, row)) for row in table.grid) + 2000


_lock = Lock()
_indexes = byte_cache(_CACHE_BYTES, attrgetter("size"))  # by the index's folder
_tables = byte_cache(_CACHE_BYTES, lambda item: table_bytes(item[1]))  # (file, number): its entry and table


def _table(entry: _Entry, number: int) -> Table | None:
    cached_entry, table = _tables.get((entry.file, number), (None, None))
    if cached_entry != entry and (table := entry.table(number)):
        _tables[entry.file, number] = entry, table
    return table


def _current_index(folder: Path) -> _Index:
    store, stamps = paths.cache() / "indexes" / json_hash(str(folder.resolve())), _listing(folder)
    with suppress(OSError):
        store.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's tables
        write_json(store / _FOLDER, str(folder.resolve()))  # its time says when the index was last used
    if (index := _indexes.pop(store, None)) is None or index.stamps != stamps:
        entries = [
            _Entry(file, stamp, store / json_hash([VERSION, file.relative_to(folder).as_posix(), stamp]))
            for file, stamp in stamps.items()
        ]
        _delete_others(store, {_FOLDER, *(entry.path.name for entry in entries)})
        tables, terms = [], []
        for entry in tqdm(entries, "indexing", unit=" files", delay=3, disable=None):
            terms += (found := entry.terms())
            tables += [(entry, number) for number in range(len(found))]
        if not tables:
            raise FewtabError(f"{folder}: it holds no table")
        index = _Index(stamps, tables, BM25(terms), 24 * sum(each.shape[1] for each in terms) + 1500 * len(entries))
    _indexes[store] = index
    return index


def _listing(folder: Path) -> dict[Path, str]:
    # A .json file in a folder is seldom a table, and ~$ marks the lock file of an open workbook.
    suffixes = set(SUFFIXES) - {".json"}
    files = [file for file in files_under(folder) if file.suffix.lower() in suffixes and not file.name.startswith("~$")]
    if len(files) > MAX_FILES:
        raise FewtabError(f"{folder}: {len(files):,} files are past the limit of {MAX_FILES:,}")
    return {file: stamp for file in files if (stamp := _stamp(file))}


def _stamp(file: Path) -> str:
    """A text that changes when the file does; empty if the file is gone."""
    with suppress(OSError):
        status = file.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return ""


def _delete_others(store: Path, kept: set[str]) -> None:
    """Deletes the entries of changed and deleted files, and what a killed process left half written."""
    for path in store.glob("*"):
        if path.name not in kept:
            with suppress(OSError):
                path.unlink()


def _delete_orphans() -> None:
    """Deletes the indexes of folders that are gone, unused ones, and the SQLite indexes of fewtab 0.1."""
    for store in (paths.cache() / "indexes").glob("*"):
        try:
            unused = time.time() - (store / _FOLDER).stat().st_mtime > _UNUSED_SECONDS
            if unused or not Path(read_json(store / _FOLDER)).is_dir():
                shutil.rmtree(store)
        except OSError, FewtabError:
            with suppress(OSError):
                remove(store)


def _encode(table: Table) -> bytes:
    """One line of JSON with every field of the table."""
    values = {field.name: getattr(table, field.name) for field in fields(Table)}
    source_map = {field.name: getattr(table.source_map, field.name) for field in fields(SourceMap)}
    values["source_map"] = source_map | {"moved": list(source_map["moved"].items())}
    return json.dumps(values, ensure_ascii=False, default=list).encode(errors="surrogatepass") + b"\n"


def _decode(line: bytes, file: Path) -> Table:
    values = json.loads(line)
    grid, source_map = tuple(map(tuple, values.pop("grid"))), values.pop("source_map")
    source_map |= {"moved": dict(_tuples(source_map["moved"])), "file": str(file)}
    return Table(grid, source_map=SourceMap(**source_map), **{name: _tuples(value) for name, value in values.items()})


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
