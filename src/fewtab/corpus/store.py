"""Stores TPC-1M as Parquet shards in hash order, so that consecutive records come from mixed sources.

manifest.json  shards/00000.parquet ...  set-aside/00000.parquet ...
"""

import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.corpus.record import Record
from fewtab.tables.arrow import TABLE_FIELDS, from_row, to_columns

FORMAT, VERSION = "corpus", 1
SHARD_RECORDS = 2_000
_SORTED_AT_ONCE = 40_000  # records; this bounds the memory of the shuffle
_LISTS = {
    "column_types": pa.string(),
    "snippets": pa.string(),
    "row_relevance": pa.float32(),
    "column_relevance": pa.float32(),
    "domains": pa.string(),
    "row_texts": pa.string(),
}
SCHEMA = pa.schema(
    [
        pa.field("id", pa.string()),
        pa.field("source", pa.string()),
        *TABLE_FIELDS,
        *(pa.field(name, pa.list_(item)) for name, item in _LISTS.items()),
    ]
)


def to_arrow(records: Sequence[Record]) -> pa.Table:
    columns = {name: [getattr(record, name) for record in records] for name in ("id", "source", *_LISTS)}
    return pa.table(columns | to_columns([record.table for record in records]), schema=SCHEMA)


def write_corpus(folder: Path, records: Iterable[Record], set_aside: Iterable[Record] = ()) -> None:
    """Stores records that fit in memory."""
    kept, aside = to_arrow(list(records)), to_arrow(list(set_aside))
    write_batches(folder, [(kept, aside)], len(kept) + len(aside))


def write_batches(folder: Path, batches: Iterable[tuple[pa.Table, pa.Table]], expected: int, **facts: Any) -> None:
    """Stores about `expected` records in bounded memory. Each batch is a pair: (for pre-training, set aside)."""
    buckets = 1 << (expected // _SORTED_AT_ONCE).bit_length()
    with atomic(folder) as partial:
        partial.mkdir()
        with tempfile.TemporaryDirectory(dir=partial) as scratch:
            kept, aside = (
                [Path(scratch, f"{share}-{bucket}") for bucket in range(buckets)] for share in ("kept", "aside")
            )
            with ExitStack() as stack:
                options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
                writers = [
                    [stack.enter_context(pa.ipc.new_stream(str(path), SCHEMA, options=options)) for path in paths]
                    for paths in (kept, aside)
                ]
                for pair in batches:
                    for batch, share_writers in zip(pair, writers, strict=True):
                        _scatter(batch, share_writers)
            counts = {"records": _gather(kept, partial / "shards"), "set_aside": _gather(aside, partial / "set-aside")}
        write_manifest(partial, FORMAT, VERSION, **counts, **facts)


def _hashes(batch: pa.Table) -> np.ndarray:
    return np.array([zlib.crc32(name.encode()) for name in batch["id"].to_pylist()], dtype=np.int64)


def _scatter(batch: pa.Table, writers: list[pa.RecordBatchStreamWriter]) -> None:
    buckets = _hashes(batch) * len(writers) >> 32
    for bucket in np.unique(buckets):
        writers[bucket].write_table(batch.take(np.flatnonzero(buckets == bucket)))


def _gather(buckets: list[Path], folder: Path) -> int:
    """Sorts each bucket and cuts it into shards of even size. Returns the number of records."""
    folder.mkdir()
    count = written = 0
    for path in buckets:
        with pa.OSFile(str(path)) as stream:
            bucket = pa.ipc.open_stream(stream).read_all().combine_chunks()
        path.unlink()
        if not len(bucket):
            continue
        order = np.lexsort((np.array(bucket["id"].to_pylist()), _hashes(bucket)))
        for rows in np.array_split(order, -(-len(bucket) // SHARD_RECORDS)):
            pq.write_table(bucket.take(rows), folder / f"{written:05d}.parquet", compression="zstd")
            written += 1
        count += len(bucket)
    return count


def describe(folder: Path) -> dict[str, Any]:
    """The manifest, with the counts `records` and `set_aside`."""
    return read_manifest(folder, FORMAT, VERSION)


def shards(folder: Path, *, set_aside: bool = False) -> list[Path]:
    describe(folder)
    return sorted((folder / ("set-aside" if set_aside else "shards")).glob("*.parquet"))


def read_shard(path: Path) -> Iterator[Record]:
    with pq.ParquetFile(path) as shard:
        for batch in shard.iter_batches(batch_size=256, use_threads=False):
            for row in batch.to_pylist():
                yield Record(row["id"], from_row(row), row["source"], **{name: tuple(row[name]) for name in _LISTS})


def read_corpus(folder: Path) -> Iterator[Record]:
    """The records for pre-training."""
    return chain.from_iterable(map(read_shard, shards(folder)))


def read_set_aside(folder: Path) -> Iterator[Record]:
    """The records that pre-training never sees, for the query sets that are drawn from the corpus."""
    return chain.from_iterable(map(read_shard, shards(folder, set_aside=True)))
