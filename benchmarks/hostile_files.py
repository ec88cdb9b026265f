"""CPU time and peak memory of `fewtab extract` on small files that describe huge tables.

python benchmarks/hostile_files.py
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # the tests hold the files' recipes


def write_files(folder: Path) -> None:
    from tests.tables.hostile_files import BOMBS

    (folder / "(start-up).csv").write_text("a,b\n1,2")
    for name, make in BOMBS.items():
        (folder / name).write_bytes(make())


def main() -> None:
    print("| file | bytes | result | CPU seconds | MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory would include this process's
            pool.submit(write_files, Path(folder)).result()
        for path in sorted(Path(folder).iterdir()):
            command = [sys.executable, "-m", "fewtab", "extract", path.name]
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
                message = process.stderr.read().decode().partition(f"{path.name}: ")[2].strip()
                _, _, usage = os.wait4(process.pid, 0)
            seconds, megabytes = (
                usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10),
            )
            print(f"| {path.name} | {path.stat().st_size:,} | {message or 'read'} | {seconds:.2f} | {megabytes} |")


if __name__ == "__main__":
    main()
