"""Header orientation with the shipped weights: on held-out well-formed tables, IM-TQA and T2Dv2.

    python benchmarks/header_accuracy.py DATA
    python benchmarks/header_accuracy.py DATA --train src/fewtab/tables/headers/weights.json

The second command trains the shipped weights first: on the other schemas of the same pages, and on IM-TQA's training
tables less the near-duplicates of its dev and test tables.
"""

import argparse
import gzip
import json
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from extraction_speed import ARCHIVES, pages_in

from fewtab.datasets.readers.imtqa import _regions, _table
from fewtab.tables.headers import HeaderClassifier, default_classifier
from fewtab.tables.headers.training import accuracy, has_header_row, hold_out, schema_hash, train, training_tables
from fewtab.tables.html import read_page
from fewtab.tables.table import Table


def headed(table: Table, by_row: bool) -> Table:
    return replace(table, header_rows=int(by_row), header_columns=int(not by_row))


def im_tqa(folder: Path, *splits: str) -> Iterator[Table]:
    for split in splits:
        for record in json.loads(gzip.decompress((folder / f"{split}_tables.json.gz").read_bytes())):
            if record["table_type"] in ("vertical", "horizontal"):
                yield headed(_table(record, _regions(record)), record["table_type"] == "vertical")


def unlike(tables: Sequence[Table], others: Sequence[Table]) -> list[Table]:
    """Those whose cells have a Jaccard similarity under 0.8 with each of the others'."""
    ours, theirs = ([{cell for row in table.grid for cell in row} for table in group] for group in (tables, others))
    return [t for t, a in zip(tables, ours, strict=True) if all(len(a & b) < 0.8 * len(a | b) for b in theirs)]


def t2dv2(archive: Path) -> Iterator[tuple[Table, dict[str, str]]]:
    with tarfile.open(archive) as members:
        for member in members:
            if member.name.endswith(".json") and (file := members.extractfile(member)):
                record = json.loads(file.read().decode(errors="replace"))
                yield Table.from_rows((), record["relation"]).transposed(), record


def print_row(name: str, classifier: HeaderClassifier, tables: Sequence[Table]) -> None:
    classes = [[table for table in tables if has_header_row(table) == side] for side in (True, False)]
    scores = [accuracy(classifier, members) for members in classes]
    overall = sum(score * len(members) for score, members in zip(scores, classes, strict=True)) / len(tables)
    cells = [f"{score:.1%} of {len(members):,}" for score, members in zip(scores, classes, strict=True)]
    print(f"| {name} | {' | '.join(cells)} | {sum(scores) / 2:.1%} | {overall:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--train", metavar="FILE", type=Path, help="train new weights, save them here and score them")
    arguments = parser.parse_args()
    data = arguments.data
    pages = (read_page(page, with_text=False) for name in ARCHIVES.values() for page in pages_in(data / name))
    tagged, held_out = hold_out(training_tables(t.table for page in pages for t in page.tables if t.well_formed))
    reports = list(im_tqa(data / "zh/im-tqa", "dev", "test"))
    labelled = training_tables(unlike(list(im_tqa(data / "zh/im-tqa", "train")), reports))
    classifier = default_classifier()
    if arguments.train:
        classifier = train(tagged + labelled)
        classifier.save(arguments.train)
    print("| tables | header row | header column | balanced | all |\n|---|---|---|---|---|")
    print_row("held-out well-formed", classifier, held_out)
    print_row("IM-TQA dev and test, vertical and horizontal", classifier, reports)
    known = set(map(schema_hash, labelled))
    print_row("those of a schema not in training", classifier, [t for t in reports if schema_hash(t) not in known])
    web = list(t2dv2(data / "en/t2dv2/T2Dv2.tar.xz"))
    for field, row, column in (
        ("headerPosition", "FIRST_ROW", "FIRST_COLUMN"),
        ("tableOrientation", "HORIZONTAL", "VERTICAL"),
    ):
        tables = [headed(table, record[field] == row) for table, record in web if record[field] in (row, column)]
        print_row(f"T2Dv2, by {field}", classifier, tables)


if __name__ == "__main__":
    main()
