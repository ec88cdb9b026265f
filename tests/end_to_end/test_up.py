import re
import signal
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile
from urllib.parse import urlsplit

import psutil
import requests

from fewtab.hashing import content_hash
from fewtab.pipeline.servers import free_port, is_listening

FOREIGN = "http://elsewhere.example"


@contextmanager
def up(workspace):
    """Yields the addresses that `fewtab up` prints, and then checks that Ctrl-C leaves nothing running."""
    command = [workspace.bin / "fewtab", "up", "--mlflow-port", str(free_port())]
    with subprocess.Popen(
        command, cwd=workspace.folder, env=workspace.env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))
            addresses = re.findall(r"^(?:Prefect|MLflow) +(http://127\.0\.0\.1:\d+)", printed, re.MULTILINE)
            yield addresses
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 0
        finally:
            process.kill()
    _, alive = psutil.wait_procs(children, 10)
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
    assert not any(is_listening(urlsplit(address).port) for address in addresses)


def finished(prefect, run):
    for _ in range(1500):
        found = requests.get(f"{prefect}/api/flow_runs/{run}").json()
        if found["state_type"] not in ("SCHEDULED", "PENDING", "RUNNING"):
            return found
        time.sleep(1)
    raise AssertionError(f"{found['name']} did not end")


def test_deployments_queue_and_register_a_version_without_touching_the_workspace(workspace):
    def start(*arguments):
        return re.search(r"UUID: ([\w-]+)", workspace.run("prefect", "deployment", "run", *arguments))[1]

    def users_files():
        return [
            content_hash(workspace.folder / name) for name in ("params.yaml", "dvc.lock", "data", "models", "reports")
        ]

    before, versions = users_files(), len(workspace.mlflow.search_model_versions())
    with up(workspace) as (prefect, mlflow):
        started = [
            start("pretrain-fewtpt/default", "-p", 'overrides={"pretrain.steps": 6}'),
            start("train-mucef/default", "-p", 'overrides={"mucef.zh.steps": 4}'),
            start("few-shot-grid/default"),
            start("pretrain-fewtpt/default", "-p", 'overrides={"pretrain.stepz": 6}'),
        ]
        trained, filler, grid, misspelt = (finished(prefect, run) for run in started)
        for run in (trained, filler, grid):
            assert run["state_type"] == "COMPLETED", run["state"]
        assert trained["name"] == "pretrain-fewtpt pretrain.steps=6"
        assert "unknown key pretrain.stepz" in misspelt["state"]["message"]

        beneath = {"flow_runs": {"parent_flow_run_id": {"any_": [trained["id"]]}}, "sort": "START_TIME_ASC"}
        stages = requests.post(f"{prefect}/api/flow_runs/filter", json=beneath).json()
        assert [stage["name"] for stage in stages] == ["pretrain", "fit", "register"]
        assert stages[0]["parameters"]["params"]["pretrain"]["steps"] == 6

        registry = f"{mlflow}/api/2.0/mlflow/model-versions/search"
        assert len(requests.get(registry).json()["model_versions"]) == versions + 2

        for address in (f"{prefect}/api/flows/filter", f"{mlflow}/api/2.0/mlflow/runs/search"):
            origin = f"http://{urlsplit(address).netloc}"
            assert requests.post(address, json={}, headers={"Origin": origin}).ok
            assert requests.post(address, json={}, headers={"Origin": FOREIGN}).status_code == 403
            assert requests.post(address, json={}, headers={"Host": "elsewhere.example"}).status_code in (400, 403)
    assert users_files() == before
