"""Typed values as cell text."""

import json
import re
from datetime import datetime, time

_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_unicode(text: str) -> str:
    """Join surrogate pairs and replace lone surrogates, such as half an emoji, with U+FFFD."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def float_text(value: float) -> str:
    """15 significant digits, as spreadsheets show them: 0.1 + 0.2 is 0.3. A whole number has no ".0"."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"


def cell_text(value: object) -> str:
    """A value as text. Missing values are empty, and dates are ISO, with no time at midnight."""
    if isinstance(value, str):
        return valid_unicode(value)
    if value is None or value != value:  # NaN and NaT differ from themselves
        return ""
    if isinstance(value, float):
        return float_text(value)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, list | dict):
        return valid_unicode(json.dumps(value, ensure_ascii=False, default=str))
    return value.decode(errors="replace") if isinstance(value, bytes) else valid_unicode(str(value))
