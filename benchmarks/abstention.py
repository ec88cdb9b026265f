"""How well `ask` knows when it does not know, on the QA query set.

python benchmarks/abstention.py models data/fewtud
"""

import argparse
from pathlib import Path
from random import Random

import fewtab
from fewtab.fewtud.benchmark import Benchmark
from fewtab.nn.calibration import calibration_error
from fewtab.problems import TASKS
from fewtab.problems.example import tables_of
from fewtab.problems.metrics import percent
from fewtab.reports.markdown import markdown_table
from fewtab.retrieval.bm25 import BM25
from fewtab.tables.files import to_json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("--split", choices=("query", "dev"), default="query")
    arguments = parser.parse_args()
    model, examples = fewtab.load(arguments.model), Benchmark(arguments.benchmark)["qa"].split(arguments.split)
    answers = model.fewtpt.predict("qa", examples)
    correct = list(map(TASKS["qa"].correct, examples, answers))
    error = calibration_error([answer.confidence for answer in answers], correct)
    print(f"accuracy {percent(correct):.1f}, calibration error {error:.3f}\n")

    tables, rng = tables_of(examples), Random(0)
    index = BM25.over(tables)
    shown = {
        "its own table": [one.table for one in examples],
        "a random other table": [rng.choice([table for table in tables if table != one.table]) for one in examples],
        "BM25's best wrong table": [
            next(tables[at] for at in index.best(one.text, 2) if tables[at] != one.table) for one in examples
        ],
    }
    rows = []
    for name, own in shown.items():
        requests = [{"table": to_json(table), "text": one.text} for table, one in zip(own, examples, strict=True)]
        refused = percent(record["prediction"] is None for record in model.predict_records("ask", requests))
        rows.append([name, f"{refused:.1f}"])
    print(markdown_table(["a question put to", '"no answer", %'], rows))


if __name__ == "__main__":
    main()
