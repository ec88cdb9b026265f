"""Few-shot draws on cached frozen layers, beside fine-tuning and scoring the whole model for each draw.

python benchmarks/grid_speed.py models/pretrained data/fewtud [qa:1 schema:1 ...]

Each SET:N is run on draw 0 both ways and scored on dev. The cached way is timed twice: filling its cache, and on
draw 1, as all later draws find it. The last column is the ratio over ten draws, from those three timings.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from fewtab.fewtpt.adaptation import FewTPTLearner
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.storage import load_model
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.settings import DRAWS
from fewtab.problems import TASKS
from fewtab.problems.scoring import EvalSet
from fewtab.reports.markdown import markdown_table


def timed(learner: FewTPTLearner, benchmark: Benchmark, name: str, n: int, draw: int) -> tuple[float, float]:
    """The headline score, and seconds."""
    chosen = benchmark[name]
    exam, support = EvalSet(chosen.task, chosen.dev), benchmark.draw(name, n, draw)
    start = time.perf_counter()
    scores = exam.score(exam.predict(learner.fit(chosen.task, support, chosen.labels, draw)))
    return scores[TASKS[chosen.task].headline_metric], time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("sample", nargs="*", default=["qa:1", "selection:1", "schema:1", "classification:5"])
    arguments = parser.parse_args()
    rows, totals = [], np.zeros(3)
    for entry in arguments.sample:
        name, n = entry.split(":")
        benchmark = Benchmark(arguments.benchmark)
        cached = FewTPTLearner(load_model(arguments.model), AdaptSettings())
        (score, first), (_, later) = (timed(cached, benchmark, name, int(n), draw) for draw in range(2))
        full_score, full = timed(
            FewTPTLearner(load_model(arguments.model), AdaptSettings(frozen_layers=0)),
            benchmark,
            name,
            int(n),
            0,
        )
        ratio = DRAWS * full / (first + (DRAWS - 1) * later)
        rows.append([entry, *(f"{figure:.1f}" for figure in (full_score, score, full, first, later)), f"{ratio:.1f}x"])
        totals += full, first, later
    rows.append(
        ["all", "", "", *(f"{s:.1f}" for s in totals), f"{DRAWS * totals[0] / (totals[1:] @ [1, DRAWS - 1]):.1f}x"]
    )
    header = ["", "score, full", "score, cached", "s, full", "s, first cached", "s, later cached", "ten draws"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
