"""ToTTo with its highlighted cells blanked: the original format, and a linearised copy of its dev set."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from fewtab.datasets.copies import LocalDataset
from fewtab.errors import FewtabError
from fewtab.problems.fill import FillExample
from fewtab.tables.html import read_grids
from fewtab.tables.table import Table

type TrainAndQuery = tuple[list[FillExample], list[FillExample]]
LINEARISED_FILES = ("test_table.txt", "test_reference.txt")
LINEARISED_LINES = 7000
_SLOT = re.compile(r"__(.*?)__ :(.*)")


def read_original(copy: LocalDataset) -> TrainAndQuery:
    """Reads totto_data.zip or its files. The test set's highlights have no sentences, so dev is the query set."""
    train, dev = (list(filter(None, map(parse_original, _records(copy.root, part)))) for part in ("train", "dev"))
    return train, dev


def _records(folder: Path, part: str) -> Iterator[Any]:
    if files := sorted(folder.rglob(f"*{part}*.jsonl")):
        for file in files:
            with file.open("rb") as lines:
                yield from map(json.loads, filter(bytes.strip, lines))
        return
    with zipfile.ZipFile(folder / "totto_data.zip") as archive:
        name = next(name for name in archive.namelist() if name.endswith(f"/totto_{part}_data.jsonl"))
        yield from map(json.loads, archive.open(name))


def parse_original(record: dict[str, Any]) -> FillExample | None:
    """The record's example, or None if only headers are highlighted or the table is over the readers' limits."""
    rows = record["table"]
    # Highlights index each row's list of cells. Laying the indices out as HTML gives their positions under the spans.
    markup = "".join(
        "<tr>"
        + "".join(f"<td rowspan={c['row_span']:d} colspan={c['column_span']:d}>{y} {x}" for x, c in enumerate(row))
        for y, row in enumerate(rows)
    )
    try:
        numbered = read_grids(f"<table>{markup}</table>".encode())[0]
    except FewtabError:
        return None
    listed = {f"{y} {x}": cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    cells = [[listed.get(number, {"value": "", "is_header": True}) for number in row] for row in numbered.grid]
    header_rows = _leading(cells[:-1])
    table = Table(
        grid=tuple(tuple(cell["value"].strip() for cell in row) for row in cells),
        header_rows=header_rows,
        header_columns=_leading(list(zip(*cells[header_rows:], strict=True))[:-1], share=0.8),
        merges=numbered.merges,
        title=record["table_page_title"],
        section=record["table_section_title"],
    )
    highlighted = {f"{y} {x}" for y, x in record["highlighted_cells"]}
    hidden = {
        number: (y, x) for y, row in enumerate(numbered.grid) for x, number in enumerate(row) if number in highlighted
    }
    example = FillExample.blanking(table, hidden.values(), record["sentence_annotations"][0]["final_sentence"])
    return example if example.missing else None


def _leading(lines: Iterable[Any], share: float = 1.0) -> int:
    """How many of the first rows, or columns, are made of header cells."""
    return len(list(takewhile(lambda line: sum(c["is_header"] for c in line) >= share * len(line), lines)))


def read_linearised(copy: LocalDataset) -> TrainAndQuery:
    """Reads the linearised copy. The query set is the pages whose title's CRC-32 is divisible by 7."""
    tables, sentences = (copy.read(name).decode().split("\n")[:LINEARISED_LINES] for name in LINEARISED_FILES)
    splits: TrainAndQuery = [], []
    for line, sentence in zip(tables, sentences, strict=True):
        if line.strip():
            example = parse_linearised(line, sentence)
            splits[zlib.crc32(example.table.title.encode()) % 7 == 0].append(example)
    return splits


def parse_linearised(line: str, sentence: str) -> FillExample:
    """One row of missing cells under their headers. The copy adds a last cell as noise, which is dropped."""
    slots = [(found[1], found[2].strip()) for part in line.split("__EOS__") if (found := _SLOT.match(part.strip()))]
    (_, title), *cells, (_, section) = slots
    names, values = zip(*(cells[:-1] or cells), strict=True)
    table = Table.from_rows(["" if name == "None" else name.replace("_", " ") for name in names], [values])
    table = replace(table, title=title, section=section)
    return FillExample.blanking(table, [(1, column) for column in range(table.width)], sentence.strip())
