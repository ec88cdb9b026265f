"""RETQA: property tables with formulaic questions. Gives tables for the corpus, and `schema-retqa`."""

import re
import zlib
from collections.abc import Mapping

from fewtab.corpus.record import SourceTable
from fewtab.datasets.carving import by_title, carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.sql import one_table_label
from fewtab.problems.example import Example
from fewtab.tables.table import Table

TOPICS = ("房地产", "财经")
_LINE_START = re.compile(r" (?:col|row \d+) :(?: |$)")


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    records = copy.zipped_json("database/markdown_tables/all_markdown_table.json.zip", "all_markdown_table.json")
    tables = {record["table_name"]: _table(record["table_name"], record["markdown_table"]) for record in records}
    # Upstream asks about the same tables in every split, so a tenth of them are kept for the query set.
    queried = {name: table for name, table in tables.items() if zlib.crc32(name.encode()) % 10 == 0}
    train = _examples(copy, "train", {name: table for name, table in tables.items() if name not in queried})
    labelled = LabelledSet("schema-retqa", "schema", "RETQA", train, query=_examples(copy, "test", queried))
    for_corpus = [SourceTable(table, f"retqa/{name}", topics=TOPICS) for name, table in tables.items()]
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed, by_title), for_corpus)


def _table(name: str, flat: str) -> Table:
    """From `<table_name> NAME col : a | b row 1 : x | y row 2 : ...`."""
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in _LINE_START.split(flat)[1:])
    return Table.from_rows(header, rows, title=name)


def _examples(copy: LocalDataset, part: str, tables: Mapping[str, Table]) -> list[Example]:
    examples = []
    for question in copy.zipped_json("datasets/datasets.zip", f"datasets/{part}.json"):
        gold = question["table_caption_label"]
        name, *others = [gold] if isinstance(gold, str) else gold
        if not others and name in tables and (found := one_table_label(question["SQL"], {name: tables[name].header})):
            examples.append(Example(tables[name], question["query"], found[1], origin="generated"))
    return examples
