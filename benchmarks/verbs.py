"""Seconds for each verb through the command line, Python and HTTP, on a small and a large generated input.

python benchmarks/verbs.py [VERB ...]        in a workspace that has registered both models

The command line starts a process and reads the file each time. Python has its model loaded, and is timed on its first
call with the file and on a second with another text. HTTP is `mlflow models serve`, warm, with the table inline.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import requests

import fewtab
from fewtab.pipeline import servers
from fewtab.pipeline.tracking.store import tracking_uri
from fewtab.reports.markdown import markdown_table
from fewtab.synthesis.sample.entities import invent

HEADER = ["品名", "产地", "负责人", "价格", "上市日期"]
TASKS = {"ask": "ask", "verify": "verification", "columns": "schema", "classify": "classification"}


@dataclass
class Case:
    verb: str
    size: str
    arguments: list[Any]  # alike for the command and the method
    again: list[Any] | None = None
    flags: dict[str, Any] = field(default_factory=dict)  # the same as options of the command
    requests: list[dict[str, Any]] = field(default_factory=list)


def generated_rows(count: int, rng: Random) -> list[list[Any]]:
    return [
        [invent(pattern, rng) for pattern in ("{stem}{word}", "{place}", "{person}", "{10-9999}", "{date}")]
        for _ in range(count)
    ]


def saved(path: Path, rows: list[list[Any]]) -> Path:
    path.parent.mkdir(exist_ok=True)
    frame = pd.DataFrame(rows, columns=HEADER)
    frame.to_excel(path, index=False) if path.suffix == ".xlsx" else frame.to_csv(path, index=False)
    return path


def cases(scratch: Path, rng: Random) -> Iterator[Case]:
    for count in (10, 100_000):
        rows = generated_rows(count, rng)
        path = saved(scratch / f"{count}.csv", rows)
        for verb, task in TASKS.items():
            form = "{0}的价格是{3}" if verb == "verify" else "{0}的价格是多少？"
            first, second = ([] if verb == "classify" else [form.format(*rows[at])] for at in (-1, count // 2))
            request = {"task": task, "table": {"header": HEADER, "rows": rows}, "text": "".join(first)}
            yield Case(verb, f"{count:,} rows", [path, *first], [path, *second], requests=[request])
    for count in (20, 500):
        tables = [generated_rows(20, rng) for _ in range(count)]
        for number, rows in enumerate(tables):
            saved(scratch / f"folder{count}" / f"{number}.{'xlsx' if number % 2 else 'csv'}", rows)
        first, second = ([scratch / f"folder{count}", f"{rows[3][0]}的产地是哪里？"] for rows in tables[:2])
        yield Case("search", f"{count} files, not yet indexed", first, second)
        yield Case("ask", f"{count} files, indexed", first, second)
    for count in (2, 640):
        rows = generated_rows(count + 5, rng)
        text = "".join(f"{row[0]}的价格是{row[3]}元。" for row in rows[:count])
        for row in rows[:count]:
            row[3] = None
        request = {"task": "fill", "table": {"header": HEADER, "rows": rows}, "text": text}
        flags = {"text": text, "out": scratch / "filled.xlsx"}
        yield Case(
            "fill", f"{count} cells", [saved(scratch / f"gaps{count}.xlsx", rows)], flags=flags, requests=[request]
        )
    for verb, counts in {"predict": (10, 200), "evaluate": (10, 200), "finetune": (50, 100)}.items():
        for count in counts:
            tables = [generated_rows(10, rng) for _ in range(count)]
            lines = [
                {"table": {"header": HEADER, "rows": r}, "text": f"{r[4][0]}是谁管的？", "label": [4, 2]}
                for r in tables
            ]
            path = scratch / f"{verb}{count}.jsonl"
            path.write_text("\n".join(map(json.dumps, lines)))
            asked = [{"task": "qa", "table": line["table"], "text": line["text"]} for line in lines] * (
                verb == "predict"
            )
            yield Case(
                verb,
                f"{count:,} examples",
                ["qa", path],
                None,
                {"out": scratch / "tuned"} if verb == "finetune" else {},
                asked,
            )


@contextmanager
def served(name: str) -> Iterator[Callable[[list[dict[str, Any]]], None]]:
    port = servers.free_port()
    command = ["mlflow", "models", "serve", "-m", f"models:/{name}@champion", "--env-manager", "local", "-p", str(port)]
    with servers.service(f"serve-{name}", command, {"MLFLOW_TRACKING_URI": tracking_uri()}) as server:
        server.wait_for(port)

        def post(records: list[dict[str, Any]]) -> None:
            requests.post(
                f"http://{servers.HOST}:{port}/invocations", json={"dataframe_records": records}
            ).raise_for_status()

        post(
            [
                {
                    "task": "fill" if name == "MuCeF" else "qa",
                    "table": {"header": HEADER, "rows": [["甲", None]]},
                    "text": "乙地",
                }
            ]
        )
        yield post


def seconds(call: Callable[..., Any], *arguments: Any) -> str:
    start = time.perf_counter()
    call(*arguments)
    return f"{time.perf_counter() - start:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("verbs", nargs="*")
    chosen = parser.parse_args().verbs
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    rows = [["--help", "", seconds(run, [sys.executable, "-m", "fewtab", "--help"]), "", "", ""]]
    with ExitStack() as stack:
        scratch, model = Path(stack.enter_context(TemporaryDirectory())), fewtab.load()
        post = {name: stack.enter_context(served(name)) for name in model.models}
        model.ask(warm := {"header": HEADER, "rows": [["甲", None]]}, "乙地")
        model.fill(warm, "乙地")
        for case in (case for case in cases(scratch, Random(0)) if case.verb in (chosen or [case.verb])):
            flags = [part for name, value in case.flags.items() for part in (f"--{name}", value)]
            os.environ["XDG_CACHE_HOME"] = str(scratch / "cache of the command")
            command = seconds(run, [sys.executable, "-m", "fewtab", case.verb, *case.arguments, *flags])
            os.environ["XDG_CACHE_HOME"] = str(scratch / "cache of the method")
            method = partial(getattr(model, case.verb), **case.flags)
            first, again = (seconds(method, *own) if own else "" for own in (case.arguments, case.again))
            http = seconds(post["MuCeF" if case.verb == "fill" else "FewTPT"], case.requests) if case.requests else ""
            rows.append([case.verb, case.size, command, first, again, http])
            print(*rows[-1], file=sys.stderr)
    print(markdown_table(["verb", "input", "command", "Python", "Python, again", "HTTP"], rows))


if __name__ == "__main__":
    main()
