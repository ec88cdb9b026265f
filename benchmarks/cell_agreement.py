"""Body cells against WikiTableQuestions' own CSV files, beside pandas.read_html, and the kinds of difference.

    python benchmarks/cell_agreement.py DATA

Cells are compared by position. A reader's header rows are put back on top and its rows are shifted to fit best, so none
loses by where it ends the header.
Runs of white space count as one space. pandas is scored as it comes, and with its conversions turned off.
"""

import argparse
import csv
import io
import re
import tarfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from fewtab.tables.files.cells import cell_text
from fewtab.tables.html import read_grids

Grid = Sequence[Sequence[str]]
MARKS = re.compile(r"\[[^\]]*\]|[\s\u00ad\u200b\u200e\ufeff]")


def pairs(archive: Path) -> Iterator[tuple[str, Grid]]:
    with tarfile.open(archive) as members:
        texts = {member.name: file.read().decode() for member in members if (file := members.extractfile(member))}
    for name, html in sorted(texts.items()):
        if name.endswith(".html"):
            lines = io.StringIO(texts[name.removesuffix("html") + "csv"], newline="")
            yield html, list(csv.reader(lines, escapechar="\\", doublequote=False))[1:]


def with_fewtab(html: str) -> Grid:
    return read_grids(html.encode(), "text/html; charset=utf-8")[0].grid


def with_pandas(html: str, **options: object) -> Grid:
    try:
        frame = pd.read_html(io.StringIO(html), flavor="lxml", **options)[0]
    except ValueError, IndexError:
        return []
    levels = [frame.columns.get_level_values(level) for level in range(frame.columns.nlevels)]
    return [[cell_text(value) for value in row] for row in (*levels, *frame.to_numpy(object))]


def with_pandas_as_text(html: str) -> Grid:
    width = max(map(len, with_pandas(html)), default=0)
    return with_pandas(html, keep_default_na=False, thousands=None, converters=dict.fromkeys(range(width), str))


def paired_cells(expected: Grid, found: Grid) -> list[tuple[str, str | None]]:
    theirs, ours = ([[" ".join(cell.split()) for cell in row] for row in grid] for grid in (expected, found))

    def shifted(shift: int) -> list[tuple[str, str | None]]:
        lines = (ours[index] if 0 <= index < len(ours) else [] for index in range(shift, shift + len(theirs)))
        return [pair for row, line in zip(theirs, lines, strict=True) for pair in zip_longest(row, line[: len(row)])]

    return max(map(shifted, range(-1, 5)), key=lambda cells: sum(a == b for a, b in cells))


def difference(theirs: str, ours: str | None, texts: set[str], same_width: bool) -> str:
    """`texts` are all the cells that fewtab read from the table."""
    if ours is not None and MARKS.sub("", theirs) == MARKS.sub("", ours):
        return "upstream keeps a reference mark, an invisible character or other spacing"
    if theirs in texts:
        return f"the text is in another {'row' if same_width else 'column'}: upstream removes or joins some"
    return "other text: upstream keeps what is hidden, or joins cells"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    tables = list(pairs(parser.parse_args().data / "en/wikitablequestions/tables.tar.xz"))
    readers = {"fewtab": with_fewtab, "pandas.read_html": with_pandas, "pandas.read_html, as text": with_pandas_as_text}
    kinds: Counter[str] = Counter()
    print(f"| reader | cells that agree | tables that agree whole, of {len(tables):,} |\n|---|---|---|")
    for name, reader in readers.items():
        right = cells = whole = 0
        for html, expected in tables:
            found = reader(html)
            compared = paired_cells(expected, found)
            wrong = [(theirs, ours) for theirs, ours in compared if theirs != ours]
            right, cells, whole = right + len(compared) - len(wrong), cells + len(compared), whole + (not wrong)
            if reader is with_fewtab:
                texts, same_width = {cell for row in found for cell in row}, len(found[0]) == len(expected[0])
                kinds.update(difference(theirs, ours, texts, same_width) for theirs, ours in wrong)
        print(f"| {name} | {right / cells:.2%} of {cells:,} | {whole:,} |", flush=True)
    print("\n| where fewtab differs | cells |\n|---|---|")
    for kind, count in kinds.most_common():
        print(f"| {kind} | {count:,} |")


if __name__ == "__main__":
    main()
