"""The error type that is shown to users, and the escaping that makes their text safe to print."""

import re

# C0 and C1 controls but for tab and newline, the marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""`text` with control characters written as `\u001b`. A terminal shows them, and JSON reads them back."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class FewtabError(Exception):
    """Bad input or settings. The message names the file or key and the cause, and is shown without a traceback."""

    def __str__(self) -> str:
        return printable(super().__str__())
