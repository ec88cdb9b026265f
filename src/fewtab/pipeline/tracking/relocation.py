"""MLflow records absolute paths to artifacts. When a workspace has moved, its store has to be told."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

EXPERIMENT = "fewtab"
STORE = "mlflow.db"  # what a bare `mlflow ui` opens
ARTIFACTS = "mlruns"
_PATHS = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "logged_models": ("artifact_location",),
    "model_versions": ("source", "storage_location"),
}


def relocate(workspace: Path) -> None:
    if not (workspace / STORE).is_file():
        return
    new = (workspace / ARTIFACTS).as_uri()
    # A store that another process is still creating has no tables yet, and nothing to move.
    with closing(sqlite3.connect(workspace / STORE, timeout=60)) as store, suppress(sqlite3.OperationalError), store:
        found = store.execute("SELECT artifact_location FROM experiments WHERE name = ?", [EXPERIMENT]).fetchone()
        if found and found[0] != new and found[0].startswith("file:") and found[0].endswith(f"/{ARTIFACTS}"):
            for table, columns in _PATHS.items():
                for column in columns:
                    store.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [found[0], new])
