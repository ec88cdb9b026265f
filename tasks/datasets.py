"""Reading every dataset and storing them in one format."""

from pathlib import Path

from prefect import task

from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.store import write_datasets
from fewtab.datasets.user_set import read_own_set


@task(log_prints=True)
def gather_datasets(folder: Path, settings: DatasetSettings) -> None:
    own = [read_own_set(entry, settings) for entry in settings.own]  # first, so that a bad file is refused at once
    counts = write_datasets(folder, [*load_datasets(settings), *own])
    print("datasets:", ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()))
