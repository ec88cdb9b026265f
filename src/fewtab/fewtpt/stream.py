"""The corpus as an endless shuffled stream that can be entered at any position, holding one shard in memory."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from fewtab.corpus import store
from fewtab.corpus.record import Record, is_local
from fewtab.errors import FewtabError


class RecordStream:
    def __init__(self, corpus: Path, seed: int, *, balance: float = 0.0, local_pages: bool = True) -> None:
        self.seed, self.balance, self.local_pages = seed, balance, local_pages
        self.shards = store.shards(corpus)
        self.sizes = [self._count(shard) for shard in self.shards]
        self.size = sum(self.sizes)
        if not self.size:
            raise FewtabError(f"{corpus}: no tables to pre-train on")
        self._open: tuple[tuple[int, int], list[Record]] | None = None

    def _count(self, shard: Path) -> int:
        if self.local_pages:
            return pq.read_metadata(shard).num_rows
        return sum(not is_local(source) for source in pq.read_table(shard, columns=["source"])["source"].to_pylist())

    def _read(self, shard: Path) -> list[Record]:
        return [record for record in store.read_shard(shard) if self.local_pages or not record.is_local]

    def __iter__(self) -> Iterator[Record]:
        """Each record once, as stored."""
        for shard in self.shards:
            yield from self._read(shard)

    def locate(self, position: int) -> tuple[list[Record], int]:
        """The shuffled shard that holds the record at `position`, and the record's index in it."""
        epoch, offset = divmod(position, self.size)
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.shards)).tolist()
        starts = [0, *accumulate(self.sizes[shard] for shard in order)]
        turn = bisect_right(starts, offset) - 1
        if self._open is None or self._open[0] != (epoch, turn):
            records = self._read(self.shards[order[turn]])
            self._open = (epoch, turn), self._draw(records, np.random.default_rng([self.seed, epoch, turn]))
        return self._open[1], offset - starts[turn]

    def _draw(self, records: list[Record], rng: np.random.Generator) -> list[Record]:
        """Resamples and shuffles a shard. A table whose header is shared by n tables has weight `n ** -balance`,
        because one site's template can make up most of a crawl."""
        headers = Counter(record.table.header for record in records)
        weights = np.cumsum([headers[record.table.header] ** -self.balance for record in records])
        points = (np.arange(len(records)) + rng.random()) * weights[-1] / len(records)
        return [records[index] for index in rng.permutation(np.searchsorted(weights, points))]
