"""Creates a stage's flow run in Prefect. If a deployment started DVC, the run appears beneath that deployment's."""

import json
import logging
import os
from collections.abc import Sequence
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

PARENT_VARIABLE = "FEWTAB_PARENT_FLOW_RUN"


def run_flow(flow: Flow[..., Any], params: Params, sections: Sequence[str]) -> None:
    stage = flow.fn.__name__
    for handler in logging.getLogger().handlers:
        if isinstance(handler, PrefectConsoleHandler):
            handler.addFilter(is_not_fewtab_error)
    try:
        with get_client(sync_client=True) as client:
            if client.api_healthcheck():
                raise FewtabError(f"the Prefect server at {client.api_url} does not answer")
            close_killed_runs(client, stage)
            # Prefect ties a subflow to its parent through a task run that stands for it there.
            parent = os.environ.get(PARENT_VARIABLE)
            link = client.create_task_run(Task(flow.fn), UUID(parent), stage, name=stage).id if parent else None
            shown = {"params": {section: abridged(asdict(getattr(params, section))) for section in sections}}
            run = client.create_flow_run(flow, stage, shown, {"place": paths.place()}, None, link, Pending())
        flow_engine.run_flow(flow.with_options(validate_parameters=False), run, {"params": params})
    finally:
        APILogWorker.drain_all()  # while a temporary server is still there to take them
        EventsWorker.drain_all()


def abridged(value: Any) -> Any:
    """Shortens long lists, such as a crawl's seeds, for the UI: Prefect refuses parameters of over 512 KB."""
    if isinstance(value, dict):
        return {key: abridged(item) for key, item in value.items()}
    return value if len(text := json.dumps(value, ensure_ascii=False)) <= 2000 else f"{text[:2000]}..."


def close_killed_runs(client: SyncPrefectClient, stage: str) -> None:
    """Marks this stage's earlier runs in this folder as crashed. Otherwise a killed run stays "Running" in the UI."""
    running = FlowRunFilter.model_validate({"name": {"any_": [stage]}, "state": {"type": {"any_": ["RUNNING"]}}})
    for run in client.read_flow_runs(flow_run_filter=running):
        if run.context.get("place") == paths.place():
            client.set_flow_run_state(run.id, Crashed(message="Its process was killed."), force=True)


def is_not_fewtab_error(record: logging.LogRecord) -> bool:
    """A log filter. The command prints a FewtabError once; Prefect would print it four more times."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, FewtabError) and FewtabError.__name__ not in record.getMessage()
