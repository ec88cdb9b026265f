"""Runs one stage's flow against a Prefect server. Each command in dvc.yaml does this."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from fewtab import paths
from fewtab.errors import FewtabError
from fewtab.hashing import source_hashes
from fewtab.pipeline import servers
from fewtab.pipeline.inputs import anchored
from fewtab.pipeline.params import load_params
from fewtab.pipeline.processes import exit_with_parent
from fewtab.pipeline.stamps import stages
from fewtab.pipeline.workspace import check_version, refuse_unmerged

# The flows that `fewtab stage` runs and dvc.yaml does not, with the sections of params.yaml that they read.
OUTSIDE_DVC = {
    "compare_learners": ["compare_learners", "pretrain"],
    "ablate_fewtpt": ["compare_learners", "pretrain"],
    "compare_fillers": ["compare_fillers", "mucef"],
}


def run_stage(name: str) -> None:
    check_version(paths.home())
    params = anchored(load_params())
    sys.path.insert(0, str(paths.home()))  # for flows/, tasks/ and the user's learners
    sections = {stage: entry.get("params", []) for stage, entry in stages().items()} | OUTSIDE_DVC
    if name not in sections:
        raise FewtabError(f"there is no stage {name!r}; there are {', '.join(sections)}")
    refuse_unmerged(source_hashes(f"flows.{name}", skip=["fewtab"]))
    if "DVC_STAGE" in os.environ:
        exit_with_parent()
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    with prefect_api() as wait_until_ready:
        # The flow's imports take about as long as a temporary server's start, so the two go side by side.
        flow = getattr(import_module(f"flows.{name}"), name)
        from fewtab.pipeline.cluster import task_runner
        from fewtab.pipeline.flow_runs import run_flow

        wait_until_ready()
        run_flow(flow.with_options(task_runner=task_runner(params.cluster)), params, sections[name])


@contextmanager
def prefect_api() -> Iterator[Callable[[], None]]:
    """Selects the user's shared server, that of `fewtab up` or a temporary one. Yields a function that waits for it."""
    port = servers.workspace_prefect_port()
    if port is None:
        yield lambda: None
    elif servers.is_up():
        servers.use_workspace_prefect(port)
        yield lambda: None
    else:
        os.environ["PREFECT_UI_URL"] = f"http://{servers.HOST}:{port}"  # where `fewtab up` will show this run
        temporary = servers.free_port()
        with servers.prefect_server(temporary, temporary=True) as server:
            yield lambda: server.wait_for(temporary)
