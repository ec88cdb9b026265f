"""The corpus's global steps and its report, as one MLflow run."""

from pathlib import Path

import mlflow
from prefect import task

from fewtab.corpus.build import CorpusBuild, add_datasets, mark_duplicates, merge_infoboxes, write_records
from fewtab.corpus.settings import CorpusSettings
from fewtab.datasets.store import read_entities, read_training_tables
from fewtab.pipeline.tracking.runs import stage_run
from fewtab.reports.corpus import write_report


@task(log_prints=True)
def build_tpc(
    extracted: Path, holdout: Path, datasets: Path, tpc: Path, report: Path, settings: CorpusSettings
) -> None:
    with stage_run("corpus", settings):
        tables, entities = read_training_tables(datasets), read_entities(datasets)
        build = CorpusBuild(extracted, holdout, tpc, settings)
        add_datasets(build, tables, entities)
        merge_infoboxes(build)
        mark_duplicates(build)
        statistics = write_records(build)
        write_report(report, statistics)
        mlflow.log_metrics(statistics.metrics)
        mlflow.log_artifacts(str(report))
    print(f"corpus: {statistics.totals['tables']:,} tables; {report / 'report.html'} says what was dropped")
