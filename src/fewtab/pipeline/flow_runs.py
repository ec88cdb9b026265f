"""A stage's flow run: named for the stage, and shown beneath the deployment run that started DVC, if one did."""

import logging
import os
from dataclasses import asdict
from typing import Any
from uuid import UUID

from prefect import Flow, Task, flow_engine, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker, PrefectConsoleHandler
from prefect.states import Crashed, Pending

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.pipeline.params import Params
from fewtab.pipeline.stamps import runnable

PARENT_VARIABLE = "FEWTAB_PARENT_FLOW_RUN"


def run_flow(flow: Flow[..., Any], params: Params) -> None:
    stage = flow.fn.__name__
    for handler in logging.getLogger().handlers:
        if isinstance(handler, PrefectConsoleHandler):
            handler.addFilter(is_news)
    try:
        with get_client(sync_client=True) as client:
            if client.api_healthcheck():
                raise FewtabError(f"the Prefect server at {client.api_url} does not answer")
            close_killed_runs(client, stage)
            # Prefect ties a subflow to its parent through a task run that stands for it there.
            parent = os.environ.get(PARENT_VARIABLE)
            link = client.create_task_run(Task(flow.fn), UUID(parent), stage, name=stage).id if parent else None
            shown = {"params": {section: asdict(getattr(params, section)) for section in runnable()[stage]}}
            run = client.create_flow_run(flow, stage, shown, {"place": paths.place()}, None, link, Pending())
        flow_engine.run_flow(flow.with_options(validate_parameters=False), run, {"params": params})
    finally:
        APILogWorker.drain_all()  # while a temporary server is still there to take them
        EventsWorker.drain_all()


def close_killed_runs(client: SyncPrefectClient, stage: str) -> None:
    """A killed process cannot say that it has ended, and would stay "Running" in the UI."""
    running = FlowRunFilter.model_validate({"name": {"any_": [stage]}, "state": {"type": {"any_": ["RUNNING"]}}})
    for run in client.read_flow_runs(flow_run_filter=running):
        if run.context.get("place") == paths.place():
            client.set_flow_run_state(run.id, Crashed(message="Its process was killed."), force=True)


def is_news(record: logging.LogRecord) -> bool:
    """The command prints a FewtabError once at its end. Prefect would repeat it four times, twice with a traceback."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, FewtabError) and FewtabError.__name__ not in record.getMessage()
