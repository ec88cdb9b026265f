"""Starts a workspace's Prefect and MLflow servers, on loopback."""

import os
import socket
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.pipeline.processes import tethered

HOST = "127.0.0.1"
SECONDS_TO_START = 300


@dataclass(frozen=True)
class Service:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def check(self) -> None:
        if self.process.poll() is not None:
            last_lines = "\n".join(self.log.read_text("utf-8", "replace").splitlines()[-10:])
            raise FewtabError(f"{self.name} stopped; {self.log} ends:\n{last_lines}")

    def wait_for(self, port: int) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while not is_listening(port):
            self.check()
            if time.monotonic() > deadline:
                raise FewtabError(f"{self.name} did not start in {SECONDS_TO_START} s; see {self.log}")
            time.sleep(0.05)


@contextmanager
def service(name: str, module: Sequence[str], variables: Mapping[str, str]) -> Iterator[Service]:
    """Runs a Python module in the background for the length of the block, with its output in a log file."""
    log = paths.home() / paths.STATE / "logs" / f"{name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    command, env = [sys.executable, "-m", *module], os.environ | variables
    with log.open("wb") as output, tethered(command, env=env, stdout=output, stderr=output) as process:
        yield Service(name, process, log)


@contextmanager
def prefect_server(port: int, temporary: bool) -> Iterator[Service]:
    """Runs a Prefect server. A temporary one uses the same database, so `fewtab up` shows its runs later."""
    use_workspace_prefect(port)
    variables = {"PREFECT_SERVER_UI_API_URL": "/api", "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false"}
    if temporary:
        variables |= {"PREFECT__SERVER_EPHEMERAL": "1", "PREFECT_SERVER_UI_ENABLED": "false"}
    module = ["uvicorn", "--factory", "fewtab.pipeline.prefect_server:create_app", "--no-access-log"]
    name = "prefect-temporary" if temporary else "prefect"
    with service(name, [*module, "--host", HOST, "--port", str(port)], variables) as server:
        yield server


@contextmanager
def mlflow_server(port: int, store: str) -> Iterator[Service]:
    module = ["mlflow", "server", "--backend-store-uri", store, "--host", HOST, "--port", str(port), "--workers", "1"]
    variables = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # the job runners take 1.8 GB
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ALLOWED_HOSTS": f"{HOST}:{port},localhost:{port}",
    }
    with service("mlflow", module, variables) as server:
        yield server


def use_workspace_prefect(port: int) -> None:
    """Points this process and its children at the workspace's server. Prefect reads these when it is imported."""
    os.environ["PREFECT_API_URL"] = f"http://{HOST}:{port}/api"
    os.environ["PREFECT_HOME"] = str(paths.home() / paths.STATE / "prefect")
    os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST]))
    Path(os.environ["PREFECT_HOME"]).mkdir(parents=True, exist_ok=True)


def workspace_prefect_port() -> int | None:
    """The port that prefect.toml gives the workspace's server, or None if the user has named a shared server."""
    if os.environ.get("PREFECT_API_URL"):
        return None
    path = paths.home() / "prefect.toml"
    try:
        address = urlsplit(tomllib.loads(path.read_text("utf-8"))["api"]["url"])
        return address.port if address.hostname in (HOST, "localhost") else None
    except (OSError, KeyError, ValueError) as error:
        raise FewtabError(f"{path}: cannot read api.url ({error})") from error


def up_lock() -> FileLock:
    """The lock that is held as long as `fewtab up` runs in this workspace."""
    return FileLock(paths.home() / paths.STATE / "up.lock", timeout=0)


def is_up() -> bool:
    try:
        with up_lock():
            return False
    except Timeout:
        return True


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def free_port(preferred: int = 0) -> int:
    """`preferred` if nothing holds it, or else any free port."""
    if preferred and is_listening(preferred):  # macOS lets loopback be bound while AirPlay holds 5000 on every address
        return free_port()
    try:
        with socket.create_server((HOST, preferred)) as probe:
            return probe.getsockname()[1]
    except OSError:
        if not preferred:
            raise
        return free_port()
