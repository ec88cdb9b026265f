"""The commands that use a model."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import fewtab
from fewtab import paths
from fewtab.cli.terminal import add_force, show, show_json, warn
from fewtab.errors import FewtabError

if TYPE_CHECKING:
    from fewtab.api import Model
    from fewtab.problems.example import Record

TASKS = ("qa", "verification", "selection", "schema", "classification", "fill")
_TABLE = "a CSV, TSV, XLSX, HTML, Parquet or JSON lines file"


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    def command(verb: str, summary: str, run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        parser = commands.add_parser(verb, help=summary, description=summary)
        parser.add_argument("--model", default=str(paths.MODELS), help="a folder or an MLflow URI (%(default)s)")
        parser.add_argument("--json", action="store_true", help="print JSON")
        parser.set_defaults(run=run, verb=verb)
        if run in (_on_a_table, _fill):
            parser.add_argument("table", type=Path, help=_TABLE + ", or a folder of them" * (verb == "ask"))
            parser.add_argument("--sheet", help="the sheet of a workbook")
        elif run != _search:
            parser.add_argument("task", choices=TASKS)
            parser.add_argument("examples", type=Path, help="JSON lines of table, text and label")
        return parser

    command("ask", "find the cell that answers a question", _on_a_table).add_argument("text")
    command("verify", "say whether a table bears a statement out", _on_a_table).add_argument("text")
    command("columns", "name the columns that a question is about", _on_a_table).add_argument("text")
    command("classify", "give a table its labels", _on_a_table)
    parser = command("search", "find the tables of a folder that fit a text", _search)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("text")
    parser.add_argument("--top", type=int, default=5, metavar="N", help="how many to print (%(default)s)")
    parser = command("fill", "write a copy of a table with empty cells filled from a text", _fill)
    text = parser.add_mutually_exclusive_group(required=True)
    text.add_argument("--text", help="the text itself")
    text.add_argument("--text-file", type=Path, metavar="FILE")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the new file")
    add_force(parser)
    parser.add_argument("--threshold", type=float, metavar="P", help="the least confidence; by default, the model's")
    parser = command("finetune", "train on a labelled examples file, if cross-validation shows a gain", _finetune)
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="DIR", help="the new model folder")
    add_force(parser)
    command("predict", "print the best guess for each line of an examples file", _predict)
    command("evaluate", "score a model on a labelled examples file", _evaluate)


def _load(arguments: argparse.Namespace) -> Model:
    model = fewtab.load(arguments.model)
    if any(card.get("generated_labels_only") for card in model.cards.values()):
        warn("this model learned from generated examples only, as the demo's does")
    return model


def _print(arguments: argparse.Namespace, record: Record, line: str) -> None:
    if "warning" in record and not arguments.json:
        warn(record["warning"])
    if arguments.json:
        show_json(record)
    else:
        show(line)


def _place(record: Record, *, with_file: bool = False) -> str:
    """As the user's spreadsheet names it: Sheet1!B3, 产地."""
    address = f"{record['sheet']}!" * bool(record["sheet"]) + f"{record['column']}{record['row']}"
    return ", ".join(filter(None, [record["file"] * with_file, address, record["header"]]))


def _on_a_table(arguments: argparse.Namespace) -> None:
    if not arguments.table.exists():  # before the seconds that loading takes
        raise FewtabError(f"{arguments.table}: no such file")
    text = [arguments.text] if "text" in arguments else []
    record = getattr(_load(arguments), arguments.verb)(arguments.table, *text, sheet=arguments.sheet)
    answer = record["prediction"]
    if answer is None:
        return _print(arguments, record, f"no answer  ({record['reason']})")
    said = (
        ", ".join(answer) if isinstance(answer, list) else str(answer).lower() if isinstance(answer, bool) else answer
    )
    place = f"{_place(record, with_file=arguments.table.is_dir())}, " if "cell" in record else ""
    return _print(arguments, record, f"{said or '(empty)'}  ({place}confidence {record['confidence']:.2f})")


def _search(arguments: argparse.Namespace) -> None:
    records = _load(arguments).search(arguments.folder, arguments.text, top=arguments.top)
    for record in records:
        sheet = f"  sheet {record['sheet']}" * bool(record["sheet"])
        _print(arguments, record, f"{record['confidence']:.2f}  {record['file']}{sheet}  {record['title']}")
    if not records:
        warn("no table shares a word with the text")


def _fill(arguments: argparse.Namespace) -> None:
    record = _load(arguments).fill(
        arguments.table,
        arguments.text_file or arguments.text,
        out=arguments.out,
        sheet=arguments.sheet,
        threshold=arguments.threshold,
        force=arguments.force,
    )
    filled = [cell for cell in record["cells"] if cell["filled"]]
    lines = [f"{c['value']}  ({_place(c)}, confidence {c['confidence']:.2f}, source {c['source']})" for c in filled]
    _print(
        arguments,
        record,
        "\n".join([*lines, f"{arguments.out}: filled {len(filled)} of {len(record['cells'])} empty cells"]),
    )


def _finetune(arguments: argparse.Namespace) -> None:
    record = _load(arguments).finetune(arguments.task, arguments.examples, arguments.out, force=arguments.force)
    lines = ["{metric} on {examples} examples, in {folds} folds by {split_by}, with 95% intervals".format(**record)]
    lines += [
        f"  {name:<10}" + "{score:5.1f}  ({low:.1f} to {high:.1f})".format(**record[name])
        for name in ("starting", "finetuned")
    ]
    _print(arguments, record, "\n".join([*lines, f"{arguments.out} holds the {record['kept']} model"]))


def _predict(arguments: argparse.Namespace) -> None:
    for record in _load(arguments).predict(arguments.task, arguments.examples):
        show_json(record)


def _evaluate(arguments: argparse.Namespace) -> None:
    scores = _load(arguments).evaluate(arguments.task, arguments.examples)
    _print(arguments, scores, "\n".join(f"{metric}  {value:.1f}" for metric, value in scores.items()))
