"""Writing the grid's report."""

from pathlib import Path

from prefect import task
from prefect.artifacts import create_markdown_artifact

from fewtab.fewtud.grid import read_results
from fewtab.reports.grid import results_table, write_report


@task(log_prints=True)
def report_grid(grid: Path, folder: Path) -> None:
    results = read_results(grid)
    write_report(folder, results)
    table = results_table(results)
    create_markdown_artifact(table, key="few-shot-results", description="The few-shot grid")
    print(table)
