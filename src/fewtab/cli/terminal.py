"""What the commands share: printing that keeps a user's text from controlling the terminal, and `--force`."""

import argparse
import json
import sys
from typing import Any

from fewtab.errors import printable


def show(text: object) -> None:
    print(printable(str(text)))


def show_json(value: Any) -> None:
    """Prints one line of JSON in UTF-8, whatever the console's encoding."""
    line = printable(json.dumps(value, ensure_ascii=False)) + "\n"
    if buffer := getattr(sys.stdout, "buffer", None):
        buffer.write(line.encode())
    else:  # a notebook's stream takes text only
        sys.stdout.write(line)


def warn(text: object) -> None:
    print(f"fewtab: {printable(str(text))}", file=sys.stderr)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace files of the same names, but never an input")
