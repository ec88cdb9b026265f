"""Training curves: live in MLflow, and afterwards as a CSV file for `dvc plots` and a picture."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import mlflow
import pandas as pd
from matplotlib.figure import Figure

from fewtab.artifacts import atomic, write_json

SECONDS_BETWEEN_LINES = 20  # of progress, for runs that are watched in a log rather than on a terminal


class Curves:
    """The `log` of a training loop. Its journal lies with the checkpoints, so a resumed run keeps the earlier steps."""

    def __init__(self, journal: Path, say: Callable[[str], None] = print) -> None:
        self.journal = journal
        self.say = say
        self.last_said = time.monotonic()
        self.steps: dict[int, dict[str, float]] = {}
        journal.parent.mkdir(parents=True, exist_ok=True)
        whole_lines = journal.read_text().split("\n")[:-1] if journal.is_file() else []
        journal.write_text("")
        for line in whole_lines:
            self(*json.loads(line))

    def __call__(self, step: int, values: dict[str, float]) -> None:
        self.steps.setdefault(step, {}).update(values)
        with self.journal.open("a") as journal:
            journal.write(json.dumps([step, values]) + "\n")
        mlflow.log_metrics(values, step)
        if not sys.stderr.isatty() and time.monotonic() - self.last_said > SECONDS_BETWEEN_LINES:
            self.say(f"step {step}: " + ", ".join(f"{name} {value:.4g}" for name, value in values.items()))
            self.last_said = time.monotonic()

    def report(self, results: dict[str, float], report: Path) -> None:
        """Write the curves and the final figures to `report`, and attach them to the open run."""
        write_json(report / "metrics.json", results)
        table = pd.DataFrame.from_dict(self.steps, orient="index").sort_index()
        with atomic(report / "curves.csv") as partial:
            table.to_csv(partial, index_label="step")
        if not table.empty:
            with atomic(report / "curves.png") as partial:
                plot(table).savefig(partial, format="png")
        mlflow.log_metrics(results, max(self.steps, default=0))
        mlflow.log_artifacts(str(report))


def plot(table: pd.DataFrame) -> Figure:
    across = min(4, len(table.columns))
    down = -(-len(table.columns) // across)
    figure = Figure(figsize=(3.4 * across, 2.6 * down), layout="tight")
    for at, name in enumerate(table.columns, 1):
        axes = figure.add_subplot(down, across, at, title=name, xlabel="step")
        axes.plot(table[name].dropna(), marker=".", markersize=3)
        axes.grid(alpha=0.3)
    return figure
