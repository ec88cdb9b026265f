"""CHASE: questions with SQL, over schemas without cells. Its stand-alone one-table questions give the `schema` set."""

from collections.abc import Iterator, Mapping
from typing import Any

from fewtab.datasets.carving import by_title, carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.sql import one_table_examples
from fewtab.tables.table import Table

ARCHIVE = "data/Chase.zip"


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    databases = {schema["db_id"]: _tables(schema) for schema in copy.zipped_json(ARCHIVE, "chase_tables.json")}
    train, query = (one_table_examples(_stand_alone(copy, part), databases) for part in ("train", "dev"))
    labelled = LabelledSet("schema", "schema", "CHASE", train, query=query)
    # Upstream's dev databases are unseen, so ours are too.
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed, by_title))


def _tables(schema: Mapping[str, Any]) -> dict[str, Table]:
    return {
        name: Table.from_rows(
            [column for owner, column in schema["column_names_original"] if owner == number],
            (),
            title=schema["db_id"],
            section=name,
        )
        for number, name in enumerate(schema["table_names_original"])
    }


def _stand_alone(copy: LocalDataset, part: str) -> Iterator[tuple[str, str, str]]:
    for dialogue in copy.zipped_json(ARCHIVE, f"chase_{part}.json"):
        for turn in dialogue["interaction"]:
            if turn["contextual_phenomena"] == ["Context Independent"]:
                yield dialogue["database_id"], turn["utterance"], turn["query"]
