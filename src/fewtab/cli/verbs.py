"""The commands that use a model. Each calls the method of its name, and prints the record as text or as JSON."""

import re
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import fewtab
from fewtab import paths
from fewtab.cli.terminal import add_force, show, show_json, warn
from fewtab.errors import FewtabError
from fewtab.problems import TASKS

if TYPE_CHECKING:
    from fewtab.api import Model
    from fewtab.problems.example import Record

_SHOWN_ROWS = 20


def register(commands: _SubParsersAction[ArgumentParser]) -> None:
    def command(verb: str, summary: str, run: Callable[[Namespace], None]) -> ArgumentParser:
        parser = commands.add_parser(verb, help=summary, description=summary)
        parser.add_argument("--model", default=str(paths.MODELS), help="a folder or an MLflow URI (%(default)s)")
        parser.add_argument("--json", action="store_true", help="print JSON")
        parser.set_defaults(run=run, verb=verb)
        return parser

    def table_command(verb: str, summary: str, run: Callable[[Namespace], None] = _answer) -> ArgumentParser:
        parser = command(verb, summary, run)
        parser.add_argument("table", type=Path, help="a workbook, or a CSV, TSV, HTML, Parquet or JSON lines file")
        parser.add_argument("--sheet", help="the sheet of a workbook")
        return parser

    def examples_command(verb: str, summary: str, run: Callable[[Namespace], None]) -> ArgumentParser:
        parser = command(verb, summary, run)
        parser.add_argument("task", choices=TASKS)
        parser.add_argument("examples", type=Path, help="JSON lines of table, text and label")
        return parser

    table_command("ask", "answer a question from a table, or from a folder of tables").add_argument("text")
    table_command("verify", "say whether a statement about a table is true").add_argument("text")
    table_command("columns", "name the columns that a question is about").add_argument("text")
    table_command("classify", "give a table its labels")

    search = command("search", "find the tables of a folder that match a text", _search)
    search.add_argument("folder", type=Path, metavar="DIR")
    search.add_argument("text")
    search.add_argument("--top", type=int, default=5, metavar="N", help="how many to print (%(default)s)")

    fill = table_command("fill", "write a copy of a table with empty cells filled from a text", _fill)
    text = fill.add_mutually_exclusive_group(required=True)
    text.add_argument("--text", help="the text itself")
    text.add_argument("--text-file", type=Path, metavar="FILE")
    fill.add_argument("-o", "--out", type=Path, required=True, help="the new file")
    fill.add_argument("--threshold", type=float, metavar="P", help="the least confidence; by default, the model's")
    add_force(fill)

    finetune = examples_command("finetune", "train on labelled examples, if cross-validation shows a gain", _finetune)
    finetune.add_argument("-o", "--out", type=Path, required=True, metavar="DIR", help="the new model folder")
    add_force(finetune)

    examples_command("predict", "print the best guess for each line of an examples file", _predict)
    examples_command("evaluate", "score a model on a labelled examples file", _evaluate)


def _load(arguments: Namespace) -> Model:
    """Loading takes seconds, so the arguments are checked first."""
    if "table" in arguments and not arguments.table.exists():
        raise FewtabError(f"{arguments.table}: no such file")
    if re.search(r"[\ud800-\udfff]", getattr(arguments, "text", None) or ""):  # Python's stand-ins for bad bytes
        raise FewtabError(f"the text is not valid {sys.getfilesystemencoding()}; check the terminal's encoding")
    model = fewtab.load(arguments.model)
    if any(card.get("generated_labels_only") for card in model.cards.values()):
        warn("this model learned from generated examples only, as the demo's does")
    return model


def _print(arguments: Namespace, record: Record, *lines: str) -> None:
    if arguments.json:
        show_json(record)
        return
    if "warning" in record:
        warn(record["warning"])
    show("\n".join(lines))


def _location(record: Record) -> str:
    """A cell as a spreadsheet names it, with its header: Sheet1!B3, 产地."""
    sheet = f"{record['sheet']}!" if record["sheet"] else ""
    return ", ".join(filter(None, [f"{sheet}{record['column']}{record['row']}", record["header"]]))


def _answer(arguments: Namespace) -> None:
    text = [arguments.text] if "text" in arguments else []
    record = getattr(_load(arguments), arguments.verb)(arguments.table, *text, sheet=arguments.sheet)
    lines = _answer_lines(record, with_file=arguments.table.is_dir())
    for other in record.get("alternatives", ()):
        lines.append(
            f"  {other['sheet'] or other['file']}: {_answer_lines(other, with_file=arguments.table.is_dir())[0]}"
        )
    _print(arguments, record, *lines)


def _answer_lines(record: Record, *, with_file: bool) -> list[str]:
    """The answer with its unit and place; how it was computed; and its rows, if it has several."""
    rows, unit = record.get("values", ()), record.get("unit") or ""
    match record["prediction"]:
        case None:
            return [f"no answer  ({record['reason']})"]
        case bool(verdict):
            answer, rows = str(verdict).lower(), ()
        case list(names):
            answer = ", ".join(names)
        case value if len(rows) > 1:
            answer = f"{len(rows)} rows" + f" in {unit}" * bool(unit) if len(rows[0]) > 1 or len(rows) > 5 else value
            rows = rows if answer != value else ()
        case value:
            answer, rows = f"{value} {unit}" if unit and value[-1:].isdigit() else value, ()
    details = [record["file"]] if with_file else []
    if record.get("cell"):
        details.append(_location(record))
    details.append(f"confidence {record['confidence']:.2f}")
    explanation = [f"  {record['explanation']}"] if record.get("program") else []
    return [f"{answer or '(empty)'}  ({', '.join(details)})", *explanation, *_aligned(rows)]


def _aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """The first 20 rows in columns. A Chinese character is two cells of a terminal wide."""
    cells = [[" ".join(str(value).split()) for value in row] for row in rows[:_SHOWN_ROWS]]
    widths = [[sum(1 + (east_asian_width(c) in "WF") for c in cell) for cell in row] for row in cells]
    widest = [max(column) for column in zip(*widths, strict=True)]
    lines = [
        "  " + "  ".join(cell + " " * (most - width) for cell, width, most in zip(*pair, widest, strict=True)).rstrip()
        for pair in zip(cells, widths, strict=True)
    ]
    return lines + [f"  and {len(rows) - _SHOWN_ROWS} more, which --json lists"] * (len(rows) > _SHOWN_ROWS)


def _search(arguments: Namespace) -> None:
    records = _load(arguments).search(arguments.folder, arguments.text, top=arguments.top)
    for record in records:
        sheet = f"  sheet {record['sheet']}" if record["sheet"] else ""
        _print(arguments, record, f"{record['confidence']:.2f}  {record['file']}{sheet}  {record['title']}")
    if not records:
        warn("no table shares a word with the text")


def _fill(arguments: Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("out", "sheet", "threshold", "force")}
    record = _load(arguments).fill(arguments.table, arguments.text_file or arguments.text, **options)
    lines = [
        f"{cell['value']}  ({_location(cell)}, confidence {cell['confidence']:.2f}, source {cell['source']})"
        for cell in record["cells"]
        if cell["filled"]
    ]
    _print(arguments, record, *lines, f"{arguments.out}: filled {len(lines)} of {len(record['cells'])} empty cells")


def _finetune(arguments: Namespace) -> None:
    record = _load(arguments).finetune(arguments.task, arguments.examples, arguments.out, force=arguments.force)
    method = "{metric} on {examples} examples, in {folds} folds by {split_by}, with 95% intervals".format(**record)
    scores = (
        "  {:<10}{score:5.1f}  ({low:.1f} to {high:.1f})".format(name, **record[name])
        for name in ("starting", "finetuned")
    )
    _print(arguments, record, method, *scores, f"{arguments.out} holds the {record['kept']} model")


def _predict(arguments: Namespace) -> None:
    for record in _load(arguments).predict(arguments.task, arguments.examples):
        show_json(record)


def _evaluate(arguments: Namespace) -> None:
    scores = _load(arguments).evaluate(arguments.task, arguments.examples)
    _print(arguments, scores, *(f"{metric}  {value:.1f}" for metric, value in scores.items()))
