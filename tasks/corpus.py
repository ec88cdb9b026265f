"""The corpus's global steps and its report, as one MLflow run."""

from pathlib import Path

import mlflow
from prefect import task

from fewtab.corpus.build import build_corpus
from fewtab.corpus.holdout import Holdout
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
        statistics = build_corpus(extracted, Holdout(holdout), tpc, settings, tables, entities)
        write_report(report, statistics)
        mlflow.log_metrics(statistics.metrics)
        mlflow.log_artifacts(str(report))
    print(f"corpus: {statistics.totals['tables']:,} tables; {report / 'report.html'} says what was dropped")
