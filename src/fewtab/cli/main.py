"""The `fewtab` command. Each module adds its own subcommands and imports what is heavy only when one of them runs."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from fewtab import cli
from fewtab.cli.terminal import warn
from fewtab.errors import FewtabError, printable
from fewtab.usage_reporting import turn_off_usage_reporting


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fewtab", description="Few-shot table understanding, Chinese first.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in iter_modules(cli.__path__, "fewtab.cli."):
        if register := getattr(import_module(found.name), "register", None):
            register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    turn_off_usage_reporting()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a cell's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    if logging.lastResort:  # it prints the library's warnings
        logging.lastResort.setFormatter(_PrintableFormatter())
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()  # so that a closed pipe or a full disk is reported here
        return status
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (FewtabError, OSError) as error:
        warn(error)
        return 1
    except MemoryError:
        warn("out of memory")
        return 1
    except KeyboardInterrupt:
        return 130
