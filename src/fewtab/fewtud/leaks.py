"""Keeping query and dev tables, and their near-duplicates, away from what a model learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from fewtab.corpus.fingerprints import TableIndex
from fewtab.corpus.store import read_corpus
from fewtab.datasets.dataset import LabelledSet
from fewtab.problems.example import Example, tables_of
from fewtab.tables.table import Table


def index_of(tables: Iterable[Table]) -> TableIndex[Table]:
    index: TableIndex[Table] = TableIndex()
    for table in dict.fromkeys(tables):
        index.add(table, table)
    return index


def without_leaks(sets: Sequence[LabelledSet]) -> list[LabelledSet]:
    """Drop the dev tables that are like any set's query table, and the training tables like any query or dev table.

    That holds across sets because the registered model is one encoder, fitted on all of them.
    """
    queried = index_of(table for labelled in sets for table in tables_of(labelled.query))
    held_out = index_of(table for labelled in sets for table in labelled.held_out)
    return [replace(each, train=_unlike(each.train, held_out), dev=_unlike(each.dev, queried)) for each in sets]


def _unlike(examples: Sequence[Example], index: TableIndex[Table]) -> list[Example]:
    kept = {table for table in tables_of(examples) if not index.query(table)}
    return [example for example in examples if example.table in kept]


def in_corpus(tables: Iterable[Table], corpus: Path) -> dict[Table, str]:
    """Those of `tables` that pre-training would see, whole or nearly, each with the source of its twin there."""
    index = index_of(tables)
    return {table: record.source or record.id for record in read_corpus(corpus) for table in index.query(record.table)}
