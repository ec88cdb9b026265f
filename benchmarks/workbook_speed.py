"""CPU time and peak memory of reading a generated XLSX workbook of ten columns, beside pandas.read_excel.

python benchmarks/workbook_speed.py [--rows 100000] [--repeats 3] [--readers fewtab calamine openpyxl]

Each reading runs in a new process, after its imports. The best of the repeats is reported.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from functools import partial
from importlib import import_module
from pathlib import Path

import xlsxwriter

HEADER = ("订单号", "日期", "客户", "地区", "品名", "数量", "单价", "折扣", "金额", "状态")


def write(path: Path, rows: int) -> None:
    """Shared strings, as Excel saves them: one column of distinct ones, four that repeat, dates and four of numbers."""
    rng = random.Random(0)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(6, 6, None, book.add_format({"num_format": "#,##0.00"}))
        sheet.set_column(7, 7, None, book.add_format({"num_format": "0%"}))
        sheet.write_row(0, 0, HEADER)
        for row in range(1, rows + 1):
            count, price = rng.randrange(1, 500), rng.randrange(100, 99_999) / 100
            names = f"客户{rng.randrange(5000)}", rng.choice(["华东", "华南", "华北"]), f"商品{rng.randrange(800)}"
            numbers = count, price, rng.randrange(30) / 100, count * price
            day = date.fromordinal(739_000 + rng.randrange(700))
            sheet.write_row(row, 0, (f"SO{row:08}", day, *names, *numbers, rng.choice(["已发货", "待付款"])))


def measure(reader: str, path: Path) -> tuple[float, int, int]:
    """CPU seconds, peak megabytes and the number of rows read."""
    library = "fewtab.tables.files" if reader == "fewtab" else "pandas"
    module = import_module(library)
    import_module({"fewtab": f"{library}.workbooks.xlsx", "calamine": "python_calamine"}.get(reader, reader))
    read = module.read_table if reader == "fewtab" else partial(module.read_excel, engine=reader)
    start = time.process_time()
    result = read(path)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak >> (20 if sys.platform == "darwin" else 10), len(result.rows if reader == "fewtab" else result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--readers", nargs="+", default=["fewtab", "calamine", "openpyxl"])
    parser.add_argument("--keep", metavar="FILE", type=Path, help="keep the workbook here, and reuse it if it exists")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        path = arguments.keep or Path(folder, "orders.xlsx")
        if not path.exists():
            pool.submit(write, path, arguments.rows).result()
        print("| reader | rows | CPU seconds | MB |\n|---|---|---|---|")
        for reader in arguments.readers:
            seconds, megabytes, rows = min(
                pool.submit(measure, reader, path).result() for _ in range(arguments.repeats)
            )
            print(f"| {reader} | {rows:,} | {seconds:.2f} | {megabytes} |", flush=True)


if __name__ == "__main__":
    main()
