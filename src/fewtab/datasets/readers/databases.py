"""Schema detection from text-to-SQL data. A table's title is its database's name, and its section is its own."""

from collections.abc import Iterable, Mapping

from fewtab.datasets.sql import one_table_label
from fewtab.problems.example import Example
from fewtab.tables.table import Table

type Databases = Mapping[str, Mapping[str, Table]]  # database -> table name -> table


def one_table_examples(questions: Iterable[tuple[str, str, str]], databases: Databases) -> list[Example]:
    """An example for each (database, question, SQL) that reads one table and names a column of it."""
    examples = []
    for database, question, sql in questions:
        tables = databases[database]
        if found := one_table_label(sql, {name: table.header for name, table in tables.items()}):
            examples.append(Example(tables[found[0]], question.strip(), found[1]))
    return examples


def text_rows(rows: Iterable[Iterable[object]]) -> list[list[str]]:
    return [["" if cell is None else str(cell) for cell in row] for row in rows]
