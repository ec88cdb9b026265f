"""Whether QA depends on the order of a plain table's rows.

python benchmarks/row_order.py models/fewtpt data/fewtud [--split dev]

Plain tables are those with no merged cells in which the header classifier finds one header row. The model is not told
of that header, as in the benchmark; with a marked header, its answers cannot depend on the order at all.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean

from fewtab.fewtpt.storage import load_model
from fewtab.fewtud.benchmark import Benchmark
from fewtab.problems import TASKS
from fewtab.problems.example import Example
from fewtab.tables.headers import infer

SHUFFLES = 10


def shuffled(example: Example, rng: Random) -> Example:
    table, (row, column) = example.table, example.label
    order = [0, *rng.sample(range(1, len(table.grid)), len(table.grid) - 1)]
    moved = replace(table, grid=tuple(table.grid[at] for at in order))
    return replace(example, table=moved, label=(order.index(row + table.header_rows) - table.header_rows, column))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("--split", choices=("query", "dev"), default="query")
    arguments = parser.parse_args()
    reader, qa, rng = load_model(arguments.model), TASKS["qa"], Random(0)
    examples = Benchmark(arguments.benchmark)["qa"].split(arguments.split)

    def accuracy(asked: list[Example]) -> float:
        return qa.score(asked, reader.predict("qa", asked))["accuracy"]

    plain = [example for example in examples if not example.table.merges and infer(example.table).header_rows == 1]
    after = mean(accuracy([shuffled(example, rng) for example in plain]) for _ in range(SHUFFLES))
    print(f"{len(plain)} on plain tables: {accuracy(plain):.1f} as written, {after:.1f} over {SHUFFLES} shuffles")


if __name__ == "__main__":
    main()
