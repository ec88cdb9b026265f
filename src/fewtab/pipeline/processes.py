"""Ties child processes to their parent, so that they end even when it is killed outright."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

# The command runs in the shell's place. A watcher beside it reads a pipe that only our process writes to, so the read
# returns when we are gone, however we went, and the watcher then ends the whole process group.
TETHER = 'exec 3<&0; (read -r _ <&3; kill -TERM 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'
SECONDS_TO_STOP = 15


@contextmanager
def tethered(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Runs `command` for the length of the block. It and all that it started are stopped afterwards."""
    arguments = ["sh", "-c", TETHER, "sh", *command]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended
                try:
                    os.killpg(process.pid, signal.SIGTERM)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(SECONDS_TO_STOP)
                finally:
                    os.killpg(process.pid, signal.SIGKILL)


def exit_with_parent() -> None:
    """Ends this process when its parent ends. A killed DVC would otherwise leave its stage running."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
