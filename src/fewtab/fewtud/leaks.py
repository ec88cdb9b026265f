"""Keeps query and dev tables, and their near-duplicates, out of all training data."""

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
    """Drops dev tables that nearly equal a query table, and training tables that nearly equal a query or dev table.

    Tables are compared across sets, because the registered model is one encoder, fitted on all of them.
    """
    queried = index_of(table for labelled in sets for table in tables_of(labelled.query))
    held_out = index_of(table for labelled in sets for table in labelled.held_out)
    return [
        replace(each, train=_without_duplicates(each.train, held_out), dev=_without_duplicates(each.dev, queried))
        for each in sets
    ]


def _without_duplicates(examples: Sequence[Example], index: TableIndex[Table]) -> list[Example]:
    kept = {table for table in tables_of(examples) if not index.query(table)}
    return [example for example in examples if example.table in kept]


def in_corpus(tables: Iterable[Table], corpus: Path) -> dict[Table, str]:
    """Maps each of `tables` that has a duplicate or near-duplicate in the corpus to that record's source."""
    index = index_of(tables)
    return {table: record.source or record.id for record in read_corpus(corpus) for table in index.query(record.table)}
