"""The lexical baselines on the query sets, beside the figures that short trial scripts reached on the same data.

python benchmarks/lexical_baselines.py DATA [--split dev]    # DATA holds the open datasets, as for `fewtab init --data`
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from fewtab.baselines.lexical import LexicalLearner
from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import finish
from fewtab.fewtud.grid import Result, execute, plan
from fewtab.fewtud.leaks import without_leaks
from fewtab.fewtud.settings import DRAWS, BenchmarkSettings, GridSettings
from fewtab.reports.benchmark import table_2
from fewtab.reports.grid import summarise
from fewtab.reports.markdown import markdown_table

REFERENCE = {  # set -> N -> metric
    "qa": {0: {"accuracy": 78.6}},
    "selection": {0: {"r10_at_1": 95.6, "r_at_1": 65.1, "r_at_10": 98.5}},
    "schema": {0: {"micro_f1": 64.6, "exact_match": 37.2}},
    "verification": {2: {"macro_f1": 53.2}, 15: {"macro_f1": 54.9}},
    "classification": {5: {"macro_f1": 89.6}, 15: {"macro_f1": 93.9}},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--split", choices=("query", "dev"), default="query")
    arguments = parser.parse_args()
    sets = [labelled for dataset in load_datasets(DatasetSettings(folder=arguments.data)) for labelled in dataset.sets]
    results: list[Result] = []
    with TemporaryDirectory() as scratch:
        folder, finished = Path(scratch, "fewtud"), Path(scratch, "finished")
        write_benchmark(folder, [finish(labelled, BenchmarkSettings()) for labelled in without_leaks(sets)])
        benchmark = Benchmark(folder)
        print(table_2(benchmark))
        for name, shots in REFERENCE.items():
            settings = GridSettings(draws=DRAWS, sets=(name,), shots=tuple(shots), split=arguments.split)
            results += execute(plan(benchmark, {"lexical": ""}, settings), benchmark, LexicalLearner, finished)
    rows = [
        [row["set"], str(row["n"]), row["metric"], f"{row['score']:.1f} ± {row['std']:.1f}", str(reference)]
        for row in summarise(results).to_dict("records")
        if (reference := REFERENCE[row["set"]][row["n"]].get(row["metric"]))
    ]
    print(markdown_table(["set", "N", "metric", "lexical", "reference"], rows))


if __name__ == "__main__":
    main()
