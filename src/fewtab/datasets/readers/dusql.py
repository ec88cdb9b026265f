"""DuSQL, for users who hold it: `train.json`, `dev.json` and `db_content.json`. Gives `schema-dusql`."""

from fewtab.datasets.carving import by_title, carve_dev
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.sql import one_table_examples, text_rows
from fewtab.tables.table import Table


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    databases = {
        database["db_id"]: {
            name: Table.from_rows(table["header"], text_rows(table["cell"]), title=database["db_id"], section=name)
            for name, table in database["tables"].items()
        }
        for database in copy.json("db_content.json")
    }
    train, query = (
        one_table_examples(
            ((question["db_id"], question["question"], question["query"]) for question in copy.json(file)), databases
        )
        for file in ("train.json", "dev.json")
    )
    labelled = LabelledSet("schema-dusql", "schema", "DuSQL", train, query=query, user_supplied=True)
    return Dataset(carve_dev([labelled], settings.dev_examples, settings.seed, by_title))
