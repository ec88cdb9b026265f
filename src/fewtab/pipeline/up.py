"""`fewtab up`: the Prefect server, a runner for the deployments and the MLflow UI, until Ctrl-C."""

import os
import signal
import time
from contextlib import ExitStack

from filelock import Timeout

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.pipeline import servers
from fewtab.pipeline.params import load_params
from fewtab.pipeline.tracking.store import tracking_uri
from fewtab.pipeline.workspace import check_version, refuse_unmerged

MLFLOW_PORT = 5000


def up(mlflow_port: int | None) -> None:
    check_version(paths.home())
    refuse_unmerged(["flows.deployments"])
    load_params()
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts background jobs with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    with ExitStack() as running:
        try:
            running.enter_context(servers.up_lock())
        except Timeout:
            raise FewtabError("`fewtab up` is already running in this workspace") from None
        prefect_port = servers.workspace_prefect_port()
        refuse_if_taken(prefect_port, "stop what uses it, or give api.url in prefect.toml another port")
        refuse_if_taken(mlflow_port, "choose another --mlflow-port")
        print("Starting Prefect and MLflow...", flush=True)

        listeners = {}
        if prefect_port:
            listeners[prefect_port] = running.enter_context(servers.prefect_server(prefect_port, temporary=False))

        from fewtab.pipeline import runner
        from fewtab.pipeline.tracking import runs

        experiment = runs.open_experiment()
        mlflow_url = tracking_uri()
        if not mlflow_url.startswith("http"):
            mlflow_port = mlflow_port or servers.free_port(MLFLOW_PORT)
            listeners[mlflow_port] = running.enter_context(servers.mlflow_server(mlflow_port, tracking_uri()))
            mlflow_url = f"http://{servers.HOST}:{mlflow_port}"
        mlflow_url += f"/#/experiments/{experiment}/runs?workflowType=machine_learning"  # its home page is about LLMs
        for port, listener in listeners.items():
            listener.wait_for(port)

        prefect_url, deployments = runner.announce()
        services = [*listeners.values(), running.enter_context(servers.service("runner", [runner.__name__], {}))]
        print(f"\nPrefect  {prefect_url}\nMLflow   {mlflow_url}\n\nIn another terminal, from {os.getcwd()}:")
        print(*(f"  prefect deployment run {name}" for name in deployments), sep="\n")
        print("\nCtrl-C stops everything.", flush=True)
        try:
            while True:
                time.sleep(1)
                for service in services:
                    service.check()
        except KeyboardInterrupt:
            print("\nStopping...", flush=True)


def refuse_if_taken(port: int | None, advice: str) -> None:
    if port and servers.free_port(port) != port:
        raise FewtabError(f"port {port} is in use; {advice}")
