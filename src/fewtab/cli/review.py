"""`fewtab review`: build a benchmark from your own corpus, with people checking what generators propose."""

import argparse
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from fewtab import paths
from fewtab.authoring.settings import WRITER, DraftSettings, WriterSettings
from fewtab.cli.terminal import add_force, show, show_json
from fewtab.errors import FewtabError

_DEFAULT = "default: %(default)s"


def register(commands: argparse._SubParsersAction) -> None:
    review = commands.add_parser("review", help="build a benchmark from your own corpus")
    actions = review.add_subparsers(metavar="ACTION", required=True)

    train = actions.add_parser("train", help="fine-tune a T5-type model to write questions")
    train.add_argument("files", nargs="+", type=Path, metavar="FILE", help="SQuAD, CMRC 2018 or DuReader JSON")
    train.add_argument("-o", "--out", type=Path, default=WRITER, metavar="DIR", help=_DEFAULT)
    _add_options(train, WriterSettings())
    add_force(train)
    train.set_defaults(run=_train)

    draft = actions.add_parser(
        "draft",
        help="write candidates to a review sheet",
        description="--questions, --statements and --mentions count candidates for each table.",
    )
    draft.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    draft.add_argument("--corpus", type=Path, default=paths.TPC, metavar="DIR", help=_DEFAULT)
    draft.add_argument("--writer", type=Path, metavar="DIR", help="a model from `review train`; default: templates")
    _add_options(draft, DraftSettings())
    draft.set_defaults(run=_draft)

    collect = actions.add_parser("collect", help="turn the reviewers' sheets into examples files")
    collect.add_argument("folder", type=Path, metavar="DIR", help="the draft's folder")
    collect.add_argument("sheets", nargs="*", type=Path, metavar="FILE", help="one a reviewer; default: DIR/returned")
    collect.add_argument("--json", action="store_true", help="print one JSON object")
    add_force(collect)
    collect.set_defaults(run=_collect)


def _add_options[Section: (DraftSettings, WriterSettings)](parser: argparse.ArgumentParser, defaults: Section) -> None:
    for name, default in asdict(defaults).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help=_DEFAULT)


def _settings[Section: (DraftSettings, WriterSettings)](
    section: type[Section], arguments: argparse.Namespace
) -> Section:
    try:
        return section(**{field.name: getattr(arguments, field.name) for field in fields(section)})
    except ValueError as error:
        raise FewtabError(str(error)) from error


def _train(arguments: argparse.Namespace) -> None:
    settings = _settings(WriterSettings, arguments)
    from fewtab.authoring.writer import train_writer

    results = train_writer(arguments.files, arguments.out, settings, force=arguments.force)
    show(f"{arguments.out}: dev loss {results['dev_loss_before']:.2f} before, {results['dev_loss']:.2f} after")


def _draft(arguments: argparse.Namespace) -> None:
    from fewtab.authoring.review import RETURNED, SHEET, draft

    folder = arguments.folder
    counts = draft(arguments.corpus, folder, _settings(DraftSettings, arguments), arguments.writer)
    show(f"{folder / SHEET}: {', '.join(f'{count} {task}' for task, count in counts.items())}")
    show(f"Put each reviewer's copy in {folder / RETURNED}, then run `fewtab review collect`.")


def _collect(arguments: argparse.Namespace) -> None:
    from fewtab.authoring.review import EXAMPLES, OUTCOMES, collect

    report = collect(arguments.folder, arguments.sheets, force=arguments.force)
    if arguments.json:
        show_json(report)
        return
    for name, count in report["reviewers"].items():
        show(f"{name}: {count} verdicts")
    print(" " * 12, *(f"{name:>10}" for name in (*OUTCOMES, "kappa")))
    for task, figures in report["tasks"].items():
        print(f"{task:12}", *(f"{figures[name]:10}" for name in OUTCOMES), f"{_kappa(figures):>10}")
    show(f"Fleiss' kappa: {_kappa(report)}. The examples files are in {arguments.folder / EXAMPLES}.")


def _kappa(figures: dict[str, Any]) -> str:
    return "undefined" if figures["kappa"] is None else f"{figures['kappa']:.3f}"
