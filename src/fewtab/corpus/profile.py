"""Profiles the stored records, one row of counts each, for the validate stage to check."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fewtab.corpus import store
from fewtab.corpus.domains import DOMAINS
from fewtab.corpus.statistics import lengths
from fewtab.errors import FewtabError

_SHARDS_PER_CHUNK = 50
_COLUMN_TYPES = ("text", "number", "date")


def profile_corpus(folder: Path) -> Iterator[pd.DataFrame]:
    """Yields the profiles of all records, 50 shards at a time. The store keeps equal ids next to each other."""
    paths = [*store.shards(folder), *store.shards(folder, set_aside=True)]
    for start in range(0, len(paths), _SHARDS_PER_CHUNK):
        yield pd.concat(map(_profile_shard, paths[start : start + _SHARDS_PER_CHUNK]), ignore_index=True)


def _profile_shard(path: Path) -> pd.DataFrame:
    try:
        records = pq.read_table(path, use_threads=False).select(store.SCHEMA.names).cast(store.SCHEMA)
    except (OSError, KeyError, ValueError, pa.ArrowException) as error:
        raise FewtabError(f"{path}: not a readable corpus shard: {error}") from error

    def count(owners: np.ndarray, hits: pa.ChunkedArray | np.ndarray) -> np.ndarray:
        return np.bincount(owners[np.asarray(hits, bool)], minlength=len(records))

    rows, row_owners = _items(records["grid"])
    cells, cell_rows = _items(rows)
    heights, widths = lengths(records["grid"]), np.zeros(len(records), int)
    np.maximum.at(widths, row_owners, lengths(rows))
    body_rows = heights - records["header_rows"].to_numpy()  # NaN for a null
    types, type_owners = _items(records["column_types"])
    domains, domain_owners = _items(records["domains"])
    snippets, snippet_owners = _items(records["snippets"])
    scores = [_items(records[name]) for name in ("row_relevance", "column_relevance")]
    nulls = sum(np.asarray(column.is_null(), int) for column in records.columns)
    return pd.DataFrame(
        {
            "id": records["id"].to_pandas(),
            "source": records["source"].to_pandas(),
            "rows": heights,
            "columns": widths,
            "body_rows": body_rows,
            "short_rows": count(row_owners, lengths(rows) != widths[row_owners]),
            "filled_cells": count(row_owners[cell_rows], _has_text(cells)),
            "nulls": nulls + count(row_owners[cell_rows], cells.is_null()),
            "extra_column_types": lengths(records["column_types"]) - widths,
            "unknown_column_types": count(type_owners, pc.invert(pc.is_in(types, pa.array(_COLUMN_TYPES)))),
            "unknown_domains": count(domain_owners, pc.invert(pc.is_in(domains, pa.array(DOMAINS)))),
            "snippets": lengths(records["snippets"]),
            "empty_snippets": count(snippet_owners, pc.invert(_has_text(snippets))),
            "extra_row_scores": lengths(records["row_relevance"]) - body_rows,
            "extra_column_scores": lengths(records["column_relevance"]) - widths,
            "scores_out_of_range": sum(count(owners, ~(abs(v.to_numpy() - 0.5) <= 0.5)) for v, owners in scores),
            "stray_merges": _stray_merges(records["merges"], heights, widths),
        }
    )


def _items(lists: pa.ChunkedArray) -> tuple[pa.ChunkedArray, np.ndarray]:
    """The lists' items end to end, and the list that each is from."""
    return pc.list_flatten(lists), np.arange(len(lists)).repeat(lengths(lists))


def _has_text(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.not_equal(texts, "").fill_null(False)


def _stray_merges(merges: pa.ChunkedArray, heights: np.ndarray, widths: np.ndarray) -> list[int]:
    def inside(region: list[int] | None, height: int, width: int) -> bool:
        match region:
            case [int(top), int(left), int(bottom), int(right)]:
                return 0 <= top <= bottom < height and 0 <= left <= right < width
        return False

    shapes = zip(merges.to_pylist(), heights.tolist(), widths.tolist(), strict=True)
    return [sum(not inside(region, height, width) for region in regions or ()) for regions, height, width in shapes]
