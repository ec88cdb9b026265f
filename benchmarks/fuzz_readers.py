"""Feeds mutated and cut files of every format to the readers, and reports any that crash, hang or blow up.

python benchmarks/fuzz_readers.py [--minutes 30] [--seed 0]

Each file depends only on its seed, so `--seed N --minutes 0` repeats one case.
"""

import argparse
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # the tests hold the mutator

from tests.tables.hostile_files import is_read, mutant

MAX_SECONDS = 2  # of CPU time for one file
MAX_GROWTH_MB = 500


class Hang(BaseException):
    """Not an Exception, so that no reader takes it for bad input."""


def interrupt(*_: object) -> None:
    raise Hang


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def outcome(path: Path) -> str:
    before = peak_megabytes()
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    try:
        result = "read" if is_read(path) else "refused"
    except Exception, Hang:
        traceback.print_exc(-3)
        result = "failed"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "failed" if peak_megabytes() - before > MAX_GROWTH_MB else result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="of wall-clock time")
    parser.add_argument("--seed", type=int, default=0, help="of the first file")
    arguments = parser.parse_args()
    signal.signal(signal.SIGPROF, interrupt)
    outcomes, end = Counter[str](), time.monotonic() + 60 * arguments.minutes
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(arguments.seed):
            name, content = mutant(seed)
            (path := Path(folder, name)).write_bytes(content)
            outcomes[result := outcome(path)] += 1
            if result == "failed":
                print(f"seed {seed}: {name} failed, with a peak of {peak_megabytes()} MB", flush=True)
            if time.monotonic() >= end:
                break
    print(
        f"{outcomes.total():,} files in {time.process_time():.0f} CPU seconds, {peak_megabytes()} MB: {dict(outcomes)}"
    )
    return int(outcomes["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
