"""Failures and team set-ups, each on a whole pipeline. `make drills` runs them; they take too long for every commit."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import pytest
from mlflow import MlflowClient

from fewtab.hashing import content_hash
from fewtab.pipeline.servers import free_port, is_listening
from fewtab.yaml_file import read_yaml

pytestmark = pytest.mark.drill
DVC = Path(sys.executable).with_name("dvc")
RESULTS = ("data/tpc", "data/fewtud", "data/fill", "models/fewtpt/model.safetensors", "models/mucef/zh")


def results(folder):
    return {name: content_hash(folder / name) for name in RESULTS}


def stages_run(output):
    return re.findall(r"Running stage '(\w+)'", output)


@contextmanager
def repro(workspace, *arguments):
    """A running `dvc repro`, which is killed with all its children at the end of the block."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    with subprocess.Popen([DVC, "repro", *arguments], cwd=workspace.folder, env=workspace.env, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_a_kill_in_each_stage_changes_no_result_and_repeats_no_finished_stage(workspace, create_workspace):
    killed, rng = create_workspace(workspace.bin), Random(0)
    waiting, finished = set(read_yaml(killed.folder / "dvc.yaml")["stages"]) - {"check"}, set()
    while waiting:
        with repro(killed) as process:
            current = None
            for line in process.stdout:
                for stage in set(stages_run(line)) - {"check"}:
                    assert stage not in finished
                    finished.add(current)
                    current = stage
                if "Beginning flow run" in line and current in waiting:
                    waiting.remove(current)
                    time.sleep(rng.uniform(0, 0.6))
                    break
            else:
                pytest.fail(f"the run ended before {waiting}: {line}")
    killed.run("dvc", "repro")
    assert results(killed.folder) == results(workspace.folder)
    assert len(killed.mlflow.search_model_versions()) == 2


FILLING_DISK = """
mount -t tmpfs -o size=1g none "$DISK" && cp -a . "$DISK" && cd "$DISK" || exit 77
for room in 40 1500 2500 4000 7000 12000 1000000; do
    mount -o remount,size=$(($(df -k --output=used . | tail -1) + room))k "$DISK"
    {dvc} repro && break
    echo "ATTEMPT FAILED"
done
cp -a data models "$KEPT"
"""


def test_a_full_disk_changes_no_result(workspace, create_workspace, tmp_path):
    fresh, places = create_workspace(workspace.bin), {"DISK": tmp_path / "disk", "KEPT": tmp_path / "kept"}
    for place in places.values():
        place.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", FILLING_DISK.format(dvc=shlex.quote(str(DVC)))]
    done = subprocess.run(command, cwd=fresh.folder, env=fresh.env | places, capture_output=True, text=True)
    if done.returncode == 77 or done.stderr.startswith("unshare"):
        pytest.skip("no small disk can be mounted here")
    assert done.stdout.count("ATTEMPT FAILED") >= 3
    assert results(tmp_path / "kept") == results(workspace.folder), done.stderr[-3000:]


@dataclass
class Server:
    command: list
    folder: Path
    env: dict
    port: int = field(default_factory=free_port)

    def __enter__(self):
        command = [sys.executable, "-m", *self.command, "--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, start_new_session=True)
        while not is_listening(self.port):
            assert self.process.poll() is None
            time.sleep(0.2)
        return f"http://127.0.0.1:{self.port}"

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def test_a_team_shares_its_servers_and_results_and_outlives_the_tracking_server(workspace, create_workspace, tmp_path):
    first, env = create_workspace(workspace.bin), os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    store = ["mlflow", "server", "--backend-store-uri", "sqlite:///shared.db", "--workers", "1"]
    tracking = Server(store, tmp_path, env | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})
    first.set({"pretrain": {"steps": 60, "checkpoint_seconds": 0}})
    with Server(["uvicorn", "--factory", "fewtab.pipeline.prefect_server:create_app"], tmp_path, env) as prefect:
        with tracking as mlflow:
            first.variables = {"MLFLOW_TRACKING_URI": mlflow, "PREFECT_API_URL": f"{prefect}/api"}
            running = repro(first, "pretrain")
            process = running.__enter__()
            while not list(first.folder.glob(".fewtab/checkpoints/*/state/checkpoint.safetensors")):
                assert process.poll() is None
                time.sleep(0.05)
        output = process.communicate()[0]
        running.__exit__(None, None, None)
        assert f"the MLflow server at {mlflow} does not answer" in output
        assert not (first.folder / "models/pretrained").exists()

        with tracking:
            assert re.search(r"pre-training: +\d+%\S* *\S* *[1-9]\d*/60 \[00:00<\?", first.run("dvc", "repro"))
            assert len(MlflowClient(mlflow).search_model_versions()) == 2
            first.run("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
            first.run("dvc", "push")
            first.commit()
            subprocess.run(["git", "clone", "--quiet", first.folder, tmp_path / "clone"], check=True)
            second = type(first)(
                tmp_path / "clone", first.bin, first.variables | {"PATH": f"{first.bin}:{first.env['PATH']}"}
            )
            second.run("dvc", "pull")
            assert stages_run(second.run("dvc", "repro")) == ["check"]
            assert results(second.folder) == results(first.folder)
            (tmp_path / "teas.csv").write_text("品名,价格\n龙井,120\n毛峰,90\n")
            asked = second.run(
                "fewtab", "verify", tmp_path / "teas.csv", "龙井贵", "--model", "models:/FewTPT@champion"
            )
            assert "confidence" in asked
