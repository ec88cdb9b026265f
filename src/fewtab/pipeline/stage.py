"""Running one stage's flow, as each command in dvc.yaml does."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.pipeline import servers
from fewtab.pipeline.inputs import anchored
from fewtab.pipeline.params import load_params
from fewtab.pipeline.processes import exit_with_parent
from fewtab.pipeline.stamps import runnable


def run_stage(name: str) -> None:
    params = anchored(load_params())
    sys.path.insert(0, str(paths.home()))  # for flows/, tasks/ and the user's own learners
    if name not in runnable():
        raise FewtabError(f"there is no stage {name!r}; there are {', '.join(runnable())}")
    if "DVC_STAGE" in os.environ:
        exit_with_parent()
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    with prefect_api() as wait_until_ready:
        # The flow's imports take about as long as a temporary server's start, so the two go side by side.
        flow = getattr(import_module(f"flows.{name}"), name)
        from fewtab.pipeline.cluster import task_runner
        from fewtab.pipeline.flow_runs import run_flow

        wait_until_ready()
        run_flow(flow.with_options(task_runner=task_runner(params.cluster)), params)


@contextmanager
def prefect_api() -> Iterator[Callable[[], None]]:
    """Use the shared server that the user named, or the one of `fewtab up`, or else start a temporary one."""
    port = servers.own_prefect_port()
    if port is None:
        yield lambda: None
    elif servers.is_up():
        servers.use_own_prefect(port)
        yield lambda: None
    else:
        os.environ["PREFECT_UI_URL"] = f"http://{servers.HOST}:{port}"  # where `fewtab up` will show this run
        temporary = servers.free_port()
        with servers.prefect_server(temporary, temporary=True) as server:
            yield lambda: server.wait_for(temporary)
