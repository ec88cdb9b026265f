"""Zhuiyi's TableQA, for users who hold it: its `train` and `val` folders of JSON lines. Gives `schema-tableqa`."""

from fewtab.datasets.carving import carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.sql import text_rows
from fewtab.problems.example import Example
from fewtab.tables.table import Table


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    train, query = _examples(copy, "train"), _examples(copy, "val")
    labelled = LabelledSet("schema-tableqa", "schema", "TableQA", train, query=query, user_supplied=True)
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed))


def _examples(copy: LocalDataset, part: str) -> list[Example]:
    tables = {
        table["id"]: Table.from_rows(table["header"], text_rows(table["rows"]), title=table.get("title") or "")
        for table in copy.json_lines(f"{part}/{part}.tables.json")
    }
    examples = []
    for question in copy.json_lines(f"{part}/{part}.json"):
        table = tables[question["table_id"]]
        columns = sorted({*question["sql"]["sel"], *(condition[0] for condition in question["sql"]["conds"])})
        examples.append(Example(table, question["question"], tuple(dict.fromkeys(table.header[i] for i in columns))))
    return examples
