"""How much a long-lived process grows over mixed calls on files, folders and notes that keep changing.

python benchmarks/memory_growth.py [--model DIR] [--calls 1000]

Every input is generated, and new to the process. Tables have 5 to 50 rows, but one call in 100 reads one of 20,000,
and one in 100 fills from a note of 100,000 characters. Growth is resident memory at the end, less that after the
first 100 calls.
"""

import argparse
import csv
import json
import os
import time
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

import fewtab
from fewtab.api import Model
from fewtab.synthesis.sample.entities import invent

HEADER = ["品名", "产地", "负责人", "价格", "上市日期"]
PATTERNS = ("{stem}{word}", "{place}", "{person}", "{10-999999}", "{date}")
VERBS = ("ask", "fill", "verify", "search", "columns", "fill a file", "classify", "ask a folder", "embed", "predict")
WARM_UP = 100


def generated_rows(count: int, rng: Random) -> list[list[str]]:
    return [[invent(pattern, rng) for pattern in PATTERNS] for _ in range(count)]


def save(path: Path, rows: list[list[str]]) -> Path:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    return path


def call(model: Model, verb: str, large: bool, scratch: Path, rng: Random) -> None:
    rows = generated_rows(20_000 if large and verb == "ask" else rng.randint(5, 50), rng)
    name, _, _, price, _ = rng.choice(rows)
    question, path = f"{name}的价格是多少？", scratch / f"{rng.randrange(40)}.csv"
    match verb:
        case "ask" | "columns" | "embed":
            getattr(model, verb)(save(path, rows), question)
        case "verify":
            model.verify({"header": HEADER, "rows": rows}, f"{name}的价格是{price}。")
        case "classify":
            model.classify(save(path, rows))
        case "search" | "ask a folder":
            folder = save(scratch / f"folder{rng.randrange(30)}" / f"{rng.randrange(10)}.csv", rows).parent
            getattr(model, verb.split()[0])(folder, question)
        case "predict":
            path.write_text(json.dumps({"table": {"header": HEADER, "rows": rows}, "text": question}))
            model.predict("qa", path)
        case _:
            facts = rows[:3] + generated_rows(3500 if large and verb == "fill" else rng.randint(0, 10), rng)
            note = "".join(f"{row[0]}产自{row[1]}，由{row[2]}负责，价格是{row[3]}元。" for row in facts)
            for row in rows[:3]:
                row[3] = ""
            model.fill(save(path, rows), note[:100_000], out=scratch / "filled.xlsx" if "file" in verb else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="models")
    parser.add_argument("--calls", type=int, default=1000)
    arguments = parser.parse_args()
    model, rng, process = fewtab.load(arguments.model), Random(0), psutil.Process()
    megabytes, growth_by_verb = [0.0], Counter[str]()
    with TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        for number in range(arguments.calls):
            verb = VERBS[number % len(VERBS)]
            call(model, verb, number % 100 < len(VERBS), Path(scratch), rng)
            megabytes.append(process.memory_info().rss / 1e6)
            if number >= WARM_UP:
                growth_by_verb[verb] += round(megabytes[-1] - megabytes[-2])
            if (number + 1) % WARM_UP == 0:
                print(f"{number + 1:5} calls  {megabytes[-1]:6.0f} MB  {time.process_time():5.0f} s of CPU", flush=True)
    start = megabytes[min(WARM_UP, arguments.calls)]
    print(f"growth after the first {WARM_UP}: {megabytes[-1] - start:.0f} MB, and {max(megabytes) - start:.0f} at most")
    print("by verb:", ", ".join(f"{verb} {size}" for verb, size in growth_by_verb.most_common()))


if __name__ == "__main__":
    main()
