import os
import shutil
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fewtab.errors import FewtabError
from fewtab.pipeline.servers import free_port
from fewtab.pipeline.tracking.registry import load_registered
from fewtab.pipeline.tracking.runs import open_experiment, stage_run
from fewtab.pipeline.tracking.store import STORE, relocate


def open_run():
    with stage_run("fit"):
        pass


def load_champion():
    load_registered("models:/FewTPT@champion")


class Forbidding(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403, "Invalid Host header")


@pytest.mark.parametrize("call", [open_run, load_champion])
def test_a_refusal_is_told_from_an_outage(store, call):
    os.environ |= {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "no_proxy": "127.0.0.1"}
    with HTTPServer(("127.0.0.1", 0), Forbidding) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(FewtabError, match=r"(?s)refused the request.*Invalid Host header"):
            call()
        server.shutdown()
    os.environ["MLFLOW_TRACKING_URI"] = f"http://ada:secret@127.0.0.1:{free_port()}"
    with pytest.raises(FewtabError, match=r"server at http://127\.0\.0\.1:\d+ does not answer"):
        call()


def test_a_deleted_experiment_is_named_with_the_command_that_restores_it(store):
    store.delete_experiment(experiment := open_experiment())
    with pytest.raises(FewtabError, match=f"mlflow experiments restore --experiment-id {experiment}"):
        open_run()
    store.restore_experiment(experiment)


def execute(folder, statement):
    with closing(sqlite3.connect(folder / STORE)) as database, database:
        return database.execute(statement).fetchall()


def test_paths_are_rewritten_only_in_a_known_schema(store, tmp_path):
    open_run()
    for name in ("known", "unknown"):
        (tmp_path / name).mkdir()
        shutil.copy(STORE, tmp_path / name)
    relocate(tmp_path / "known")  # fails once the locked MLflow has a revision that PATH_COLUMNS lacks
    assert "/known/mlruns/" in execute(tmp_path / "known", "SELECT artifact_uri FROM runs")[0][0]

    execute(tmp_path / "unknown", "UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(FewtabError, match="revision later"):
        relocate(tmp_path / "unknown")


def test_a_damaged_store_is_reported_and_an_unfinished_one_is_not(tmp_path):
    (tmp_path / STORE).touch()
    relocate(tmp_path)
    execute(tmp_path, "CREATE TABLE experiments (name)")
    with pytest.raises(FewtabError, match=r"mlflow\.db: no such column"):
        relocate(tmp_path)
