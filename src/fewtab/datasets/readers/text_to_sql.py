"""Reads four text-to-SQL datasets as sets for schema detection: which columns does a question need?"""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fewtab.corpus.record import SourceTable
from fewtab.datasets.carving import by_title, carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.sql import one_table_label
from fewtab.problems.example import Example
from fewtab.tables.table import Table

_CHASE_ARCHIVE = "data/Chase.zip"
_RETQA_TOPICS = ("房地产", "财经")
_LINE_START = re.compile(r" (?:col|row \d+) :(?: |$)")
type Databases = Mapping[str, Mapping[str, Table]]  # database -> table name -> table


def read_chase(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    """CHASE has schemas without cells. Its stand-alone questions give the `schema` set."""
    databases = {
        schema["db_id"]: _chase_tables(schema) for schema in copy.zipped_json(_CHASE_ARCHIVE, "chase_tables.json")
    }
    train, query = (_one_table_examples(_stand_alone_questions(copy, part), databases) for part in ("train", "dev"))
    labelled = LabelledSet("schema", "schema", "CHASE", train, query=query)
    # CHASE's dev databases are not in its training split, so the dev split is carved by database too.
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed, by_title))


def _chase_tables(schema: Mapping[str, Any]) -> dict[str, Table]:
    return {
        name: Table.from_rows(
            [column for owner, column in schema["column_names_original"] if owner == number],
            (),
            title=schema["db_id"],
            section=name,
        )
        for number, name in enumerate(schema["table_names_original"])
    }


def _stand_alone_questions(copy: LocalDataset, part: str) -> Iterator[tuple[str, str, str]]:
    for dialogue in copy.zipped_json(_CHASE_ARCHIVE, f"chase_{part}.json"):
        for turn in dialogue["interaction"]:
            if turn["contextual_phenomena"] == ["Context Independent"]:
                yield dialogue["database_id"], turn["utterance"], turn["query"]


def read_retqa(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    """RETQA has property tables with templated questions. It gives `schema-retqa`, and tables for the corpus."""
    records = copy.zipped_json("database/markdown_tables/all_markdown_table.json.zip", "all_markdown_table.json")
    tables = {record["table_name"]: _retqa_table(record["table_name"], record["markdown_table"]) for record in records}
    # Upstream asks about the same tables in every split, so a tenth of them are kept for the query set.
    queried = {name: table for name, table in tables.items() if zlib.crc32(name.encode()) % 10 == 0}
    train = _retqa_examples(copy, "train", {name: table for name, table in tables.items() if name not in queried})
    labelled = LabelledSet("schema-retqa", "schema", "RETQA", train, query=_retqa_examples(copy, "test", queried))
    for_corpus = [SourceTable(table, f"retqa/{name}", topics=_RETQA_TOPICS) for name, table in tables.items()]
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed, by_title), for_corpus)


def _retqa_table(name: str, flat: str) -> Table:
    """Parses `<table_name> NAME col : a | b row 1 : x | y row 2 : ...`."""
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in _LINE_START.split(flat)[1:])
    return Table.from_rows(header, rows, title=name)


def _retqa_examples(copy: LocalDataset, part: str, tables: Mapping[str, Table]) -> list[Example]:
    examples = []
    for question in copy.zipped_json("datasets/datasets.zip", f"datasets/{part}.json"):
        gold = question["table_caption_label"]
        name, *others = [gold] if isinstance(gold, str) else gold
        if not others and name in tables and (found := one_table_label(question["SQL"], {name: tables[name].header})):
            examples.append(Example(tables[name], question["query"], found[1], origin="generated"))
    return examples


def read_dusql(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    """DuSQL, from a user's `train.json`, `dev.json` and `db_content.json`. It gives `schema-dusql`."""
    databases = {
        database["db_id"]: {
            name: Table.from_rows(table["header"], _text_rows(table["cell"]), title=database["db_id"], section=name)
            for name, table in database["tables"].items()
        }
        for database in copy.json("db_content.json")
    }
    train, query = (
        _one_table_examples(
            ((question["db_id"], question["question"], question["query"]) for question in copy.json(file)), databases
        )
        for file in ("train.json", "dev.json")
    )
    labelled = LabelledSet("schema-dusql", "schema", "DuSQL", train, query=query, user_supplied=True)
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed, by_title))


def read_tableqa(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    """Zhuiyi's TableQA, from a user's `train` and `val` folders of JSON lines. It gives `schema-tableqa`."""
    train, query = _tableqa_examples(copy, "train"), _tableqa_examples(copy, "val")
    labelled = LabelledSet("schema-tableqa", "schema", "TableQA", train, query=query, user_supplied=True)
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed))


def _tableqa_examples(copy: LocalDataset, part: str) -> list[Example]:
    tables = {
        table["id"]: Table.from_rows(table["header"], _text_rows(table["rows"]), title=table.get("title") or "")
        for table in copy.json_lines(f"{part}/{part}.tables.json")
    }
    examples = []
    for question in copy.json_lines(f"{part}/{part}.json"):
        table = tables[question["table_id"]]
        columns = sorted({*question["sql"]["sel"], *(condition[0] for condition in question["sql"]["conds"])})
        examples.append(Example(table, question["question"], tuple(dict.fromkeys(table.header[i] for i in columns))))
    return examples


def _one_table_examples(questions: Iterable[tuple[str, str, str]], databases: Databases) -> list[Example]:
    """An example for each (database, question, SQL) that `one_table_label` can label."""
    examples = []
    for database, question, sql in questions:
        tables = databases[database]
        if found := one_table_label(sql, {name: table.header for name, table in tables.items()}):
            examples.append(Example(tables[found[0]], question.strip(), found[1]))
    return examples


def _text_rows(rows: Iterable[Iterable[object]]) -> list[list[str]]:
    return [["" if cell is None else str(cell) for cell in row] for row in rows]
