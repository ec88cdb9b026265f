"""Logs the few-shot grid to MLflow: a parent run with the report, and a child run for each model on each set."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
import pandas as pd

from fewtab.fewtud.grid import Result
from fewtab.pipeline.tracking.runs import stage_run
from fewtab.reports.grid import summarise, write_report


def log_grid(results: Sequence[Result], settings: Any) -> None:
    with stage_run("grid", settings), TemporaryDirectory() as scratch:
        write_report(Path(scratch, "report"), results)
        mlflow.log_artifacts(str(Path(scratch, "report")))
        log_scores(results)


def log_scores(results: Sequence[Result]) -> None:
    """Logs to the open run. A metric's step is N, so MLflow's charts are learning curves."""
    for (name, model), curves in summarise(results).groupby(["set", "model"], sort=False):
        for point in curves[curves.headline].to_dict("records"):
            mlflow.log_metric(f"{name}/{model}/{point['metric']}", point["score"], step=point["n"])
        _log_child([result for result in results if (result.set, result.model) == (name, model)], curves)


def _log_child(results: Sequence[Result], curves: pd.DataFrame) -> None:
    first = results[0]
    with mlflow.start_run(run_name=f"{first.model} on {first.set}", nested=True):
        mlflow.log_params({key: getattr(first, key) for key in ("model", "set", "task", "source", "split")})
        for n, points in curves.groupby("n"):
            metrics = dict(zip(points.metric, points.score, strict=True))
            metrics |= dict(zip(points.metric + "_std", points["std"], strict=True))
            mlflow.log_metrics(metrics | {"support": points.support.iloc[0]}, step=int(n))
        draws = pd.DataFrame({"n": r.n, "draw": r.draw, **r.scores, "seconds": r.seconds} for r in results)
        mlflow.log_text(draws.to_csv(index=False), "draws.csv")
