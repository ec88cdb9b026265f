"""Merges infoboxes into tables, as in Figure 1(1) of the paper: group by schema, split by entropy, prune."""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby, islice
from operator import attrgetter, itemgetter
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from fewtab.corpus.alignment import sentences
from fewtab.corpus.candidates import ShardWriter
from fewtab.corpus.domains import DomainMapping
from fewtab.corpus.drops import Drops
from fewtab.corpus.duplicates import band_keys
from fewtab.corpus.fingerprints import TableIndex, fingerprint_of_cells
from fewtab.corpus.infobox import Infobox
from fewtab.corpus.record import origin
from fewtab.corpus.settings import CorpusSettings
from fewtab.corpus.shaping import even_runs
from fewtab.tables.table import Table

MAX_GROUP = 5_000  # infoboxes held in memory at once
_BANDS, _ROWS = 16, 2  # schemas of similarity 0.5 share a key 99 times in 100
_PLACEHOLDERS = ", ".join("?" * _BANDS)
NAME_HEADERS = ("名称", "条目")  # the second is used when an attribute is named like the first
_MAX_SPLITS = 8  # levels; a wide schema could otherwise split off one row at a time
_MIN_SPLIT_ROWS = 3  # a split that leaves groups smaller than this, on average, only scatters the rows


def group_by_schema(infoboxes: Iterable[Infobox], similarity: float, scratch: Path) -> Iterator[list[Infobox]]:
    """Yields groups of up to 5,000 infoboxes with similar schemas, sorted by name, whatever the order of the input.

    This is leader clustering: schemas are visited from the commonest, and each joins the most similar leader or
    becomes one. SQLite does the sorting, so memory does not grow with the number of infoboxes.
    """
    with closing(sqlite3.connect(scratch)) as db:
        db.executescript(
            """
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            CREATE TABLE infoboxes (schema TEXT, name TEXT, infobox TEXT);
            CREATE TABLE members (schema TEXT PRIMARY KEY, leader INTEGER) WITHOUT ROWID;
            CREATE TABLE leaders (leader INTEGER PRIMARY KEY, schema TEXT);
            CREATE TABLE bands (key INTEGER PRIMARY KEY, leader INTEGER);
            """
        )
        rows = ((_schema(infobox), infobox.name, json.dumps(infobox, ensure_ascii=False)) for infobox in infoboxes)
        db.executemany("INSERT INTO infoboxes VALUES (?, ?, ?)", rows)
        schemas = db.execute("SELECT schema FROM infoboxes GROUP BY schema ORDER BY count(*) DESC, schema")
        while batch := [schema for (schema,) in schemas.fetchmany(MAX_GROUP)]:
            sizes = np.array([len(schema.split()) for schema in batch])
            members = np.array([int(name, 16) for name in chain.from_iterable(map(str.split, batch))], np.uint64)
            keys = band_keys(members, np.cumsum(sizes) - sizes, _BANDS, _ROWS).view(np.int64)
            for schema, schema_keys in zip(batch, keys.tolist(), strict=True):
                db.execute("INSERT INTO members VALUES (?, ?)", (schema, _leader(db, schema, schema_keys, similarity)))
        ordered = db.execute("SELECT leader, infobox FROM infoboxes JOIN members USING (schema) ORDER BY 1, name, 2")
        for _, group in groupby(ordered, itemgetter(0)):
            while block := [Infobox.from_json(infobox) for _, infobox in islice(group, MAX_GROUP)]:
                yield block


def _schema(infobox: Infobox) -> str:
    """The hashes of the attributes' names, salted so that a dataset merges with neither another nor local pages."""
    salt = xxh3_64_intdigest(origin(infobox.source).encode())
    return " ".join(sorted(f"{xxh3_64_intdigest(name.encode(), salt):x}" for name in infobox.attributes))


def _leader(db: sqlite3.Connection, schema: str, keys: list[int], similarity: float) -> int:
    """The id of the leader most similar to `schema`. If none reaches `similarity`, `schema` becomes a leader."""
    names = set(schema.split())
    near = db.execute(
        f"SELECT DISTINCT leader, schema FROM bands JOIN leaders USING (leader) WHERE key IN ({_PLACEHOLDERS})", keys
    )
    scored = ((len(names.intersection(other.split())) / len(names.union(other.split())), -i) for i, other in near)
    best, leader = max(scored, default=(0.0, 0))
    if best >= similarity:
        return -leader
    new = db.execute("INSERT INTO leaders (schema) VALUES (?) RETURNING leader", (schema,)).fetchone()[0]
    db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", [(key, new) for key in keys])
    return int(new)


def merge_group(group: Sequence[Infobox], settings: CorpusSettings, mapping: DomainMapping, shard: ShardWriter) -> None:
    """Merges one group from `group_by_schema` into tables, and adds them to `shard`."""
    distinct = list(_without_duplicates(group, shard.drops))
    for section, members in split(distinct, settings):
        columns, rows = _prune(members, settings.min_fill, shard.drops)
        tags = Counter(chain.from_iterable(mapping(infobox.topics) for infobox in rows))
        shard.add_table(
            _table(columns, rows, section),
            rows[0].source + (f" and {len(rows) - 1} more" if len(rows) > 1 else ""),
            _openings_first([infobox.text for infobox in rows]),
            domains=tuple(sorted(domain for domain, count in tags.items() if 2 * count >= len(rows))),
            row_texts=tuple(infobox.text for infobox in rows),
        )


def _without_duplicates(group: Sequence[Infobox], drops: Drops) -> Iterator[Infobox]:
    """Drops infoboxes alike an earlier one of the same name. Variants of a product differ in name, so they stay."""
    for _, namesakes in groupby(group, attrgetter("name")):
        seen = TableIndex[None]()
        for infobox in namesakes:
            cells = infobox.fingerprint | fingerprint_of_cells([infobox.name])
            if seen.query(cells):
                drops.add("duplicate infobox", infobox.source, infobox.preview)
            else:
                seen.add(None, cells)
                yield infobox


def split(
    group: list[Infobox], settings: CorpusSettings, section: str = "", depth: int = 0
) -> Iterator[tuple[str, list[Infobox]]]:
    """Splits a group by its lowest-entropy column, until no part is over `merged_rows`. Yields (section, part)."""
    column = lowest_entropy_column(group, settings.min_fill) if depth < _MAX_SPLITS else ""
    by_value = defaultdict(list)
    for infobox in group:
        by_value[infobox.attributes.get(column, "")].append(infobox)
    rest = by_value.pop("", [])
    for value, members in by_value.items():
        if len(members) == 1:
            rest += members
        elif len(members) > settings.merged_rows:
            yield from split(members, settings, f"{column}：{value}", depth + 1)
        else:
            yield f"{column}：{value}", members
    for run in even_runs(rest, settings.merged_rows):
        yield section, list(run)


def lowest_entropy_column(group: Sequence[Infobox], min_fill: float) -> str:
    """The column of lowest non-zero entropy that is `min_fill` filled and has 3 rows a value, or "" if none is."""
    columns: dict[str, Counter[str]] = defaultdict(Counter)
    for infobox in group:
        for name, value in infobox.attributes.items():
            columns[name][value] += 1
    entropies = {}
    for name, values in columns.items():
        filled = values.total()
        if len(values) > 1 and filled >= max(min_fill * len(group), _MIN_SPLIT_ROWS * len(values)):
            shares = [count / len(group) for count in (*values.values(), len(group) - filled) if count]
            entropies[name] = -sum(share * math.log(share) for share in shares)
    return min(entropies, key=entropies.__getitem__, default="")


def _prune(group: list[Infobox], min_fill: float, drops: Drops) -> tuple[list[str], list[Infobox]]:
    """Drops the columns, then the rows, that are under `min_fill` filled. The fullest of each always stays."""
    filled = Counter(chain.from_iterable(infobox.attributes for infobox in group))
    enough = min(min_fill * len(group), max(filled.values()))
    columns = {name for name, count in filled.items() if count >= enough}
    cells = [len(columns.intersection(infobox.attributes)) for infobox in group]
    rows = []
    for infobox, count in zip(group, cells, strict=True):
        if count >= min(min_fill * len(columns), max(cells)):
            rows.append(infobox)
        else:
            drops.add("sparse row of merged infoboxes", infobox.source, infobox.preview)
    used = [name for name in filled if name in columns and any(name in infobox.attributes for infobox in rows)]
    for name in sorted(filled.keys() - used):
        drops.add("sparse column of merged infoboxes", group[0].source, name)
    return used, rows


def _table(columns: list[str], rows: list[Infobox], section: str) -> Table:
    named = any(infobox.name for infobox in rows)
    if named:  # a column that only repeats the names adds nothing
        columns = [c for c in columns if any(row.attributes.get(c, row.name) != row.name for row in rows)]
    header = [NAME_HEADERS[NAME_HEADERS[0] in columns]] * named + columns
    body = ([infobox.name] * named + [infobox.attributes.get(name, "") for name in columns] for infobox in rows)
    topics = Counter(chain.from_iterable(infobox.topics for infobox in rows))
    shared = next((topic for topic, count in topics.most_common(1) if 2 * count > len(rows)), "")
    return Table.from_rows(header, body, title=rows[0].name if len(rows) == 1 else shared, section=section)


def _openings_first(texts: list[str]) -> list[str]:
    """Orders sentences round-robin by entity, so that the cap on snippet candidates leaves no entity out."""
    numbered = [(i, sentence) for text in texts for i, sentence in enumerate(sentences([text]))]
    return [sentence for _, sentence in sorted(numbered, key=itemgetter(0))]
