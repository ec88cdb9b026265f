"""Logs a training loop's curves to MLflow, and afterwards writes them as a CSV file for `dvc plots` and a PNG."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd

from fewtab.artifacts import atomic, remove, write_json
from fewtab.pipeline.tracking.runs import stage_run
from fewtab.reports.plots import Panel, save_plot

SECONDS_BETWEEN_LINES = 20  # progress lines replace the progress bar when the output is not a terminal


class Curves:
    """A training loop's `log` callback. It appends to a journal file, from which a resumed run recovers its curves."""

    def __init__(self, journal: Path) -> None:
        self.journal = journal
        self.last_printed = time.monotonic()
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
        if not sys.stderr.isatty() and time.monotonic() - self.last_printed > SECONDS_BETWEEN_LINES:
            print(f"step {step}: " + ", ".join(f"{name} {value:.4g}" for name, value in values.items()))
            self.last_printed = time.monotonic()

    def report(self, results: dict[str, float], report: Path) -> None:
        """Writes the curves and the final figures to `report`, and attaches them to the open run."""
        write_json(report / "metrics.json", results)
        table = pd.DataFrame.from_dict(self.steps, orient="index").sort_index().rename_axis("step")
        with atomic(report / "curves.csv") as partial:
            table.to_csv(partial)
        if not table.empty:
            with atomic(report / "curves.png") as partial:
                save_plot(partial, [Panel(name, table[name].to_frame("value")) for name in table], across=4)
        mlflow.log_metrics(results, max(self.steps, default=0))
        mlflow.log_artifacts(str(report))


@contextmanager
def training_run(name: str, settings: Any, checkpoints: Path) -> Iterator[Curves]:
    """Opens the MLflow run of a training stage. Its checkpoints are deleted if the block succeeds."""
    with stage_run(name, settings):
        yield Curves(checkpoints / "curves.jsonl")
    remove(checkpoints)
