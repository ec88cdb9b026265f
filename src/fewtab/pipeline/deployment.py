"""Runs DVC for a deployment, in a separate workspace that shares the user's cache, registry and code."""

import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from fewtab import paths
from fewtab.artifacts import write_json
from fewtab.errors import FewtabError
from fewtab.pipeline.flow_runs import PARENT_VARIABLE
from fewtab.pipeline.params import overridden, parse_params, read_sections
from fewtab.pipeline.processes import tethered

DVC = [sys.executable, "-m", "dvc"]
FOLDER = paths.STATE / "deployments"
DVC_CONFIG = """[core]
    no_scm = true
    analytics = false
    check_update = false
[cache]
    dir = "{cache}"
"""

type Log = Callable[[str], None]


def reproduce(target: str, overrides: Mapping[str, Any], flow_run: str, log: Log) -> Path:
    """Runs `dvc repro target` with the overrides, and returns the folder that holds the results."""
    home = paths.home()
    sections = overridden(read_sections(home / paths.PARAMS), overrides)
    parse_params(sections, "params.yaml with the overrides")
    folder = home / FOLDER
    env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT__")} | {
        paths.HOME_VARIABLE: str(home),
        PARENT_VARIABLE: flow_run,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PREFECT_LOGGING_LEVEL": "INFO",
    }

    def dvc(*arguments: str) -> None:
        run_logged([*DVC, *arguments], folder, env, log)

    with FileLock(folder.with_suffix(".lock")):  # runs that a worker or a second runner starts queue here
        share_cache(home, folder)
        write_json(folder / paths.PARAMS, sections)  # JSON is YAML
        for name in ("dvc.yaml", "stage.sh"):
            shutil.copyfile(home / name, folder / name)
        # Start from the user's results whenever they have changed. Otherwise carry on from the last deployment run,
        # which may have been killed halfway.
        users_lock, adopted = home / "dvc.lock", folder / "adopted.lock"
        locked = users_lock.read_bytes() if users_lock.is_file() else None
        if locked and not (adopted.is_file() and adopted.read_bytes() == locked):
            (folder / "dvc.lock").write_bytes(locked)
            dvc("checkout", "--force", "--allow-missing", "--quiet")
            adopted.write_bytes(locked)
        dvc("repro", target)
    return folder


def share_cache(home: Path, folder: Path) -> None:
    cache = subprocess.run([*DVC, "cache", "dir"], cwd=home, capture_output=True, text=True, check=True).stdout.strip()
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    (folder / ".dvc" / "config").write_text(DVC_CONFIG.format(cache=cache), "utf-8")


def run_logged(command: list[str], folder: Path, env: Mapping[str, str], log: Log) -> None:
    last_lines: deque[str] = deque(maxlen=15)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "errors": "replace"}
    with tethered(command, cwd=folder, env=env, **options) as process:
        for line in filter(str.strip, process.stdout or ()):
            last_lines.append(line)
            if line.startswith(("Running stage", "Stage ", "Data and pipelines")):  # the stages log for themselves
                log(line.strip().rstrip(":"))
        if process.wait():
            raise FewtabError(f"`dvc {command[len(DVC)]}` failed:\n{''.join(last_lines)}")
