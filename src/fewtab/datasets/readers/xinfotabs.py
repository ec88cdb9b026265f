"""XInfoTabS in Chinese: translated infoboxes, statements and categories. Gives `verification` and `classification`."""

import csv
import html
import json
import zlib
from collections.abc import Mapping

from fewtab.corpus.record import SourceTable
from fewtab.datasets.carving import by_title, carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet, join_values
from fewtab.datasets.settings import DatasetSettings
from fewtab.problems.example import Example
from fewtab.tables.table import Table

# Upstream's 13 largest categories. A model reads the label names, so they are in the tables' language.
CATEGORIES = {
    "Person": "人物",
    "Musician": "音乐人",
    "Movie": "电影",
    "Album": "专辑",
    "City": "城市",
    "Country": "国家",
    "Painting": "绘画",
    "Animal": "动物",
    "Food&Drink": "食品饮料",
    "Organization": "组织机构",
    "Book": "图书",
    "Sports": "体育运动",
    "Diseases": "疾病",
}
TITLE = "标题"
_STRAY_QUOTES = '“”"«» '  # the translation wraps many values in them


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    files = copy.folder("data/zh/tables/")
    tables = {name.removeprefix("zh_").removesuffix(".json"): _table(json.loads(files[name])) for name in sorted(files)}
    train, query = (_statements(copy, part, tables) for part in ("train", "alpha1"))
    sets = [LabelledSet("verification", "verification", "XInfoTabS", train, query=query), _categories(copy, tables)]
    sets = carve_dev(sets, settings.dev_examples, settings.seed, by_title)
    held = frozenset(table.title for labelled in sets for table in labelled.held_out if table.title)
    for_corpus = [SourceTable(table, f"xinfotabs-zh/{key}") for key, table in tables.items() if table.title not in held]
    return Dataset(sets, for_corpus, held_out_entities=held)


def _table(infobox: Mapping[str, list[str]]) -> Table:
    """One row under the attribute names. The title's key is translated in many ways, but mostly comes first."""
    cells = {
        name: join_values(html.unescape(value).strip(_STRAY_QUOTES) for value in values)
        for name, values in infobox.items()
    }
    title = cells.pop(TITLE if TITLE in cells else next(iter(cells)))
    return Table.from_rows([name.strip(_STRAY_QUOTES) for name in cells], [list(cells.values())], title=title)


def _statements(copy: LocalDataset, part: str, tables: Mapping[str, Table]) -> list[Example]:
    rows = csv.DictReader(copy.read(f"data/zh/zh_hypothesis_{part}.csv").decode().splitlines(keepends=True))
    return [
        Example(tables[row["table_id"]], row["hypothesis"].strip(), row["label"] == "E")
        for row in rows
        if row["label"] in ("E", "C")
    ]


def _categories(copy: LocalDataset, tables: Mapping[str, Table]) -> LabelledSet:
    lines = copy.read("utilities/additional_data/table_categories.tsv").decode().splitlines()
    train: list[Example] = []
    query: list[Example] = []
    seen = set()
    for row in csv.DictReader(lines, delimiter="\t"):
        key = row["table_id"]
        if row["category"] in CATEGORIES and tables[key] not in seen:
            seen.add(tables[key])
            split = query if zlib.crc32(key.encode()) % 10 < 3 else train
            split.append(Example(tables[key], label=(CATEGORIES[row["category"]],)))
    labels = tuple(CATEGORIES.values())
    return LabelledSet("classification", "classification", "XInfoTabS", train, query=query, labels=labels)
