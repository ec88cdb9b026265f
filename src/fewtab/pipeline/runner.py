"""Serves the deployments in prefect.yaml, one run at a time."""

import asyncio
import sys
from pathlib import Path

from prefect import get_client
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.settings import get_current_settings

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.yaml_file import read_yaml


def deployments() -> list[RunnerDeployment]:
    sys.path.insert(0, str(paths.home()))
    return [
        RunnerDeployment.from_entrypoint(entry["entrypoint"], entry["name"], parameters=entry.get("parameters"))
        for entry in read_yaml(Path("prefect.yaml"))["deployments"]
    ]


def announce() -> tuple[str | None, list[str]]:
    """Creates the deployments without waiting for the runner. Returns the UI's address and their names."""
    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise FewtabError(f"the Prefect server at {client.api_url} does not answer")
    names = []
    for deployment in deployments():
        deployment.apply()
        names.append(f"{deployment.flow_name}/{deployment.name}")
    return get_current_settings().ui_url, names


async def serve() -> None:
    runner = Runner(name="fewtab", limit=1, query_seconds=2, pause_on_shutdown=False)
    for deployment in deployments():
        await runner.aadd_deployment(deployment)
    await runner.start()


if __name__ == "__main__":
    asyncio.run(serve())
