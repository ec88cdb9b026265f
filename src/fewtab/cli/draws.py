"""`fewtab draws`: export the benchmark for a model that runs elsewhere, and score its predictions."""

import argparse
import json
from pathlib import Path
from statistics import fmean, stdev

from fewtab import paths
from fewtab.cli.terminal import add_force, show
from fewtab.fewtud.settings import DRAWS
from fewtab.outputs import Output


def register(commands: argparse._SubParsersAction) -> None:
    draws = commands.add_parser("draws", help="export the benchmark's draws, or score outside predictions")
    actions = draws.add_subparsers(metavar="ACTION", required=True)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--benchmark", type=Path, default=paths.FEWTUD, metavar="DIR", help="default: %(default)s")

    export = actions.add_parser("export", parents=[common], help="write draws and query sets as examples files")
    export.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    export.add_argument("--sets", nargs="+", default=[], metavar="SET", help="default: all")
    export.add_argument("--shots", nargs="+", type=_positive, default=[], metavar="N", help="default: the task's")
    export.add_argument("--draws", type=int, choices=range(1, DRAWS + 1), default=DRAWS, metavar="COUNT")
    add_force(export)
    export.set_defaults(run=_export)

    score = actions.add_parser("score", parents=[common], help="score predictions for an exported query set")
    score.add_argument("set", metavar="SET")
    score.add_argument("files", nargs="+", type=Path, metavar="FILE", help="JSON lines; one file a draw")
    score.add_argument("--split", choices=("query", "dev"), default="query")
    score.add_argument("--json", action="store_true", help="print one JSON object")
    score.set_defaults(run=_score)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def _export(arguments: argparse.Namespace) -> None:
    from fewtab.fewtud.benchmark import Benchmark
    from fewtab.fewtud.exchange import export_set

    benchmark = Benchmark(arguments.benchmark)
    names = list(dict.fromkeys(arguments.sets or benchmark.names))
    with Output(arguments.folder, [arguments.benchmark], folder=True, force=arguments.force).writing() as folder:
        for name in names:
            export_set(benchmark, name, folder / name, arguments.shots, arguments.draws)
    for name in names:
        show(arguments.folder / name)


def _score(arguments: argparse.Namespace) -> None:
    from fewtab.fewtud.benchmark import Benchmark
    from fewtab.fewtud.exchange import score_files

    runs = score_files(Benchmark(arguments.benchmark)[arguments.set], arguments.split, arguments.files)
    scores = {metric: [run[metric] for run in runs] for metric in runs[0]}
    summary = {m: {"mean": fmean(s), "std": stdev(s) if s[1:] else 0.0, "scores": s} for m, s in scores.items()}
    if arguments.json:
        print(json.dumps(summary))
        return
    for metric, figures in summary.items():
        print(f"{metric}: {figures['mean']:.1f}" + (f" ± {figures['std']:.1f}" if runs[1:] else ""))
