import subprocess
import sys

import pytest

CHILD = (
    "from fewtab.pipeline.processes import exit_with_parent as e; import time; e(); print(flush=True); time.sleep(600)"
)
PARENTS = {
    "tethered": "with tethered(['sh', '-c', 'sleep 600 & echo; wait']): time.sleep(600)",
    "exit_with_parent": f"subprocess.run([sys.executable, '-c', {CHILD!r}])",
}


@pytest.mark.parametrize("way", PARENTS)
def test_children_end_when_their_parent_is_killed(way):
    script = f"import subprocess, sys, time\nfrom fewtab.pipeline.processes import tethered\n{PARENTS[way]}"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # the pipe closes only when all who hold it are gone
