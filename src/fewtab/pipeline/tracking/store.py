"""Locates the MLflow store, and repairs the paths in a moved workspace's store. It does not import MLflow (3 s)."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from fewtab import paths
from fewtab.errors import FewtabError

EXPERIMENT = "fewtab"
STORE = "mlflow.db"  # the file that a bare `mlflow ui` opens
ARTIFACTS = "mlruns"
# The columns that hold absolute paths, for each revision of MLflow's schema that has been checked.
PATH_COLUMNS = {
    "a8f7c2d654e9": [  # MLflow 3.19
        ("experiments", "artifact_location"),
        ("runs", "artifact_uri"),
        ("logged_models", "artifact_location"),
        ("model_versions", "source"),
        ("model_versions", "storage_location"),
    ]
}


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{paths.home() / STORE}"


def shared_store() -> str:
    """The store that the user has named, without any login; empty when the workspace's store is in use."""
    return re.sub(r"//[^/]*@", "//", os.environ.get("MLFLOW_TRACKING_URI", "")).partition("?")[0].rstrip("/")


def store_lock() -> FileLock:
    """The lock to hold while the store is created or repaired: processes race on a new SQLite store."""
    return FileLock(paths.home() / paths.STATE / "mlflow.lock")


def relocate(workspace: Path) -> None:
    """Rewrites the store's artifact paths if the workspace has moved. MLflow has no API for that."""
    if (workspace / STORE).is_file():
        try:
            with closing(sqlite3.connect(workspace / STORE, timeout=60)) as store, store:
                _rewrite_paths(store, workspace / ARTIFACTS)
        except sqlite3.Error as error:
            raise FewtabError(f"{workspace / STORE}: {error}") from error


def _rewrite_paths(store: sqlite3.Connection, artifacts: Path) -> None:
    if not store.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchone():
        return  # its creation was interrupted, so it has no runs
    new = artifacts.as_uri()
    (old,) = store.execute("SELECT artifact_location FROM experiments WHERE name = ?", [EXPERIMENT]).fetchone() or [new]
    if old == new or not (old.startswith("file:") and old.endswith(f"/{ARTIFACTS}")):
        return
    (revision,) = store.execute("SELECT version_num FROM alembic_version").fetchone()
    if revision not in PATH_COLUMNS and Path.from_uri(old).resolve() != artifacts.resolve():
        raise FewtabError(
            f"{STORE} expects its artifacts in {Path.from_uri(old)}, and fewtab cannot rewrite the paths in revision "
            f"{revision} of MLflow's schema: move the workspace back, or link that path to {artifacts}"
        )
    for table, column in PATH_COLUMNS.get(revision, ()):
        store.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, new])
