"""The comparison of fillers: an MLflow run for each one that trains, and one for the table."""

from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from prefect import get_run_logger, task

from fewtab import paths
from fewtab.baselines.filling.comparison import run_contender, run_mucef
from fewtab.mucef.settings import ComparisonSettings, Contender, MucefSettings
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.runs import stage_run
from fewtab.reports.fill import Row
from fewtab.reports.fillers import write_report


@task(task_run_name="{name}")
def train_and_score(name: Contender, data: Path, mucef: MucefSettings, settings: ComparisonSettings) -> list[Row]:
    with stage_run(f"filler-{name}", settings), TemporaryDirectory() as scratch:
        curves = Curves(Path(scratch, "curves.jsonl"), get_run_logger().info)
        rows = run_contender(name, data, mucef, settings, paths.STATE / "fillers", curves)
        for row in rows:
            mlflow.log_metrics(
                {f"{row['set']}.{key}": value for key, value in row.items() if not isinstance(value, str)}
            )
    return rows


@task(log_prints=True)
def record_comparison(rows: list[Row], data: Path, model: Path, report: Path, settings: ComparisonSettings) -> None:
    write_report(report, [*rows, *run_mucef(data, model, settings)], settings.split)
    with stage_run("compare_fillers", settings):
        mlflow.log_artifacts(str(report))
    print((report / "results.md").read_text(encoding="utf-8"))
