"""IM-TQA: questions that people wrote about tables in four layouts. Gives the `qa` and `selection` sets.

Its header and layout labels are never read, since users have none.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from fewtab.corpus.record import SourceTable
from fewtab.datasets.carving import carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.problems.example import Example
from fewtab.tables.table import Position, Region, Table

logger = logging.getLogger(__name__)


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    answers: dict[str, list[Example]] = {"train": [], "query": []}
    questions: dict[str, list[Example]] = {"train": [], "query": []}
    for_corpus = []
    dropped = Counter[tuple[str, str]]()  # questions that `qa` cannot use, by split and reason
    for part, split in (("train", "train"), ("dev", "query"), ("test", "query")):
        records = {record["table_id"]: record for record in copy.json(f"data/{part}_tables.json")}
        regions = {key: _regions(record) for key, record in records.items()}
        tables = {key: _table(record, regions[key]) for key, record in records.items()}
        for question in copy.json(f"data/{part}_questions.json"):
            key, text, cells = question["table_id"], question["chinese_question"].strip(), question["answer_cell_list"]
            questions[split].append(Example(tables[key], text, True, question["question_id"]))
            if len(cells) == 1:
                answers[split].append(Example(tables[key], text, regions[key][cells[0]][:2]))
            else:
                dropped[split, "several answer cells" if cells else "no answer cell"] += 1
        if split == "train":
            for_corpus = [SourceTable(table, f"im-tqa/{key}") for key, table in tables.items()]
    for (split, reason), count in dropped.items():
        logger.warning("IM-TQA: qa leaves out %d of %d %s questions: %s", count, len(questions[split]), split, reason)
    sets = [
        LabelledSet("qa", "qa", "IM-TQA", answers["train"], query=answers["query"]),
        LabelledSet("selection", "selection", "IM-TQA", questions["train"], query=questions["query"]),
    ]
    return Dataset(carve_dev(sets, settings.dev_examples, settings.seed), for_corpus)


def _regions(record: Mapping[str, Any]) -> dict[int, Region]:
    """The slots that each cell id covers."""
    slots: dict[int, list[Position]] = defaultdict(list)
    for row, cells in enumerate(record["cell_ID_matrix"]):
        for column, cell in enumerate(cells):
            slots[cell].append((row, column))
    return {cell: (*covered[0], *covered[-1]) for cell, covered in slots.items()}


def _table(record: Mapping[str, Any], regions: Mapping[int, Region]) -> Table:
    values = record["chinese_cell_value_list"]
    rows = [[values[cell].strip() for cell in cells] for cells in record["cell_ID_matrix"]]
    return Table.from_rows((), rows, merges=[region for region in regions.values() if region[:2] != region[2:]])
