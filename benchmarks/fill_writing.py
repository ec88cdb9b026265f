"""CPU seconds to write a filled copy of a generated table of ten columns, with one absent cell a row.

python benchmarks/fill_writing.py
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from openpyxl import Workbook

from fewtab.tables.editing import Edit, fill_output, fillable, write_filled
from fewtab.tables.files import read_table


def main() -> None:
    with TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for count in (1250, 2500, 5000):
            header = ["品名", *(f"第{month}月" for month in range(1, 10))]
            rows = [[f"茶{y}", *(None if x == y % 9 else x * y for x in range(9))] for y in range(count)]
            book = Workbook()
            for row in (header, *rows):
                book.active.append(row)
            book.save(Path(scratch, "in.xlsx"))
            pd.DataFrame(rows, columns=header).to_csv(Path(scratch, "in.csv"), index=False)
            for source, out in (("in.xlsx", "out.xlsx"), ("in.csv", "out.csv"), ("in.csv", "out.xlsx")):
                table = read_table(Path(scratch, source))
                edits = [Edit(cell, "90", "a note") for cell in fillable(table)]
                start = time.process_time()
                write_filled(table, edits, fill_output(table, Path(scratch, out)))
                print(f"{len(edits):5} cells  {source:8} to {out:8}  {time.process_time() - start:5.2f} s")


if __name__ == "__main__":
    main()
