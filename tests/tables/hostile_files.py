"""Small files that describe huge tables, and a seeded mutator of valid files. The benchmarks use them too."""

import io
import json
import random
import re
from collections.abc import Callable
from datetime import date
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fewtab.errors import FewtabError
from fewtab.tables.files import read_tables, to_json
from fewtab.tables.roles import row_roles
from fewtab.tables.units import column_units
from tests.tables import workbook_writers as writers
from tests.tables.workbook_writers import Number, SheetSpec, unzipped, zipped

_LONG_TEXTS = SheetSpec([["茶" * 32_000]] * 5000)


def _diagonal(size: int) -> SheetSpec:
    return SheetSpec([], extra={(i, i): 1 for i in range(size)})


def _listed_30_times(size: int) -> bytes:
    parts = unzipped(writers.xlsx(_diagonal(size)))
    parts["xl/workbook.xml"] = re.sub(rb"<sheet .*?/>", lambda match: match[0] * 30, parts["xl/workbook.xml"])
    return zipped(parts)


def _xlsx_with(old: bytes, new: bytes) -> bytes:
    parts, sheet = unzipped(writers.xlsx(_diagonal(1000))), "xl/worksheets/sheet1.xml"
    return zipped(parts | {sheet: parts[sheet].replace(old, new, 1)})


def _ods_with(row: str, cell: str) -> bytes:
    cell = f"<table:table-cell {cell}><text:p>茶</text:p></table:table-cell>"
    table = f"<table:table><table:table-row {row}>{cell}</table:table-row></table:table>"
    return zipped({"content.xml": writers.ods_document(table)})


def _parquet(column: pa.Array, **options: object) -> bytes:
    pq.write_table(pa.table({"a": column}), buffer := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return buffer.getvalue()


def _repeated(length: int, count: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays([0] * count, ["x" * length])


BOMBS: dict[str, Callable[[], bytes]] = {
    "long shared string.xlsx": lambda: writers.xlsx(_LONG_TEXTS),
    "long shared string.xlsb": lambda: writers.xlsb(_LONG_TEXTS),
    "long shared string.xls": lambda: writers.xls(_LONG_TEXTS),
    "diagonal.xlsx": lambda: writers.xlsx(_diagonal(4400)),
    "diagonal.xlsb": lambda: writers.xlsb(_diagonal(4400)),
    "diagonal.ods": lambda: writers.ods(_diagonal(4400)),
    "diagonal xml.xls": lambda: writers.xml2003(_diagonal(4400)),
    "diagonal listed 30 times.xlsx": lambda: _listed_30_times(4400),
    "smaller diagonal listed 30 times.xlsx": lambda: _listed_30_times(1000),
    "overlapping merges.xlsx": lambda: _xlsx_with(
        b"</sheetData>", b"</sheetData>" + b'<mergeCell ref="A1:ZZZ999"/>' * 999
    ),
    "endless row.xlsx": lambda: _xlsx_with(b"</row>", b"<c/>" * 5_000_000 + b"</row>"),
    "100 MB of spaces.xlsx": lambda: _xlsx_with(b"</row>", b"</row>" + b" " * 100_000_000),
    "empty records.xlsb": lambda: zipped(
        unzipped(writers.xlsb(SheetSpec([]))) | {"xl/worksheets/sheet0.bin": b"\x25\0" * 15_000_000}
    ),
    "repeat counts.ods": lambda: _ods_with(
        'table:number-rows-repeated="1048576"', 'table:number-columns-repeated="16384"'
    ),
    "long merged text mhtml.xls": lambda: writers.mhtml(
        *[SheetSpec([["x" * 10_000], *[[""]] * 999], merges=[(0, 0, 999, 0)])] * 4
    ).replace(b"<tr>", b"<tr><td>"),
    "long dictionary value.parquet": lambda: _parquet(_repeated(100_000, 5000)),
    "nested dictionary value.parquet": lambda: _parquet(pa.ListArray.from_arrays([0, 5000], _repeated(100_000, 5000))),
    "shared prefixes.parquet": lambda: _parquet(
        pa.array(["x" * 20_000] * 5000), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "10 million nulls.parquet": lambda: _parquet(pa.nulls(10_000_000, pa.int8())),
    "one merge over all.json": lambda: json.dumps(
        {"header": list(range(4400)), "rows": [[]] * 4400, "merges": [[0, 0, 4399, 4399]]}
    ).encode(),
    "a new key in each record.jsonl": lambda: "".join(f'{{"{i}":1}}\n' for i in range(4400)).encode(),
    "10 million newlines.csv": lambda: b"a,b" + b"\n" * 10_000_001,
    "30 million newlines.csv": lambda: b"a,b" + b"\n" * 30_000_000,
    "30 million commas.csv": lambda: b"a" + b"," * 30_000_000,
    "one wide line.csv": lambda: b"a," * 4400 + b"\n1" * 4400,
}

_SAMPLE = SheetSpec(
    [
        ["门店销售表"],
        ["单位：万元"],
        ["门店", "日期", "销售额", "占比", "工时", "备注"],
        ["东湖店", date(2025, 3, 4), Number(41.5, '0.0"万元"', "41.5万元"), Number(0.4, "0%", "40%"), 7, 'a,"b"'],
        ["", date(2025, 3, 5), -12.25, Number(0.6, "0%", "60%"), Number(1.5, "[h]:mm", "36:00"), "😀"],
        ["合计", "", 29.25, "", "", ""],
    ],
    merges=[(0, 0, 0, 5), (3, 0, 4, 0)],
)
_SPLINTERS = [
    *(b"", b"0", b"-1", b"1e999", b"nan", b"4294967295", b"9" * 30, b"1048577", b"XFD1048576", b"\\ud83d", b"_xD83D_"),
    *(b'"', b"\n", b"\r", b"\t", b",", b";", b"`", b"\0", b"\x80", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0" * 4),
    *(b"<", b"&", b"[", b"{", b"%", b"/>", b"</row>", b"<tr>", b"<table>", b"sep=", b"null", b"[]", b"[>1]", b"[h]"),
]


@cache
def _valid_file(name: str) -> bytes:
    if name == "inline.json":
        return json.dumps({"header": ["甲", "乙"], "rows": [["a", 1.5], [None, 2]], "merges": [[0, 0, 1, 0]]}).encode()
    return writers.ALL[name](_SAMPLE if name in writers.SHEETS else SheetSpec(_SAMPLE.rows[2:]))


def _mutated(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 1, 2, 4, 12))):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice((0, 1, 1, 2, 4, 30))
        match rng.randrange(10):
            case 0:
                return content[:start]
            case 1:
                new = content[start:stop] * rng.choice((2, 50))
            case 2 | 3 | 4 if values := list(re.finditer(rb'(?<=[">])[^"<>= ]+(?=["<])|\d+', content)):
                (start, stop), new = rng.choice(values).span(), rng.choice(_SPLINTERS[:11])
            case 5:
                new = rng.choice(_SPLINTERS)
            case 6 | 7:  # binary formats survive a change only if it moves nothing
                stop = start + len(new := rng.choice(_SPLINTERS))
            case _:
                stop = start + len(new := rng.randbytes(rng.choice((1, 1, 4))))
        content = content[:start] + new + content[stop:]
    return content


def mutant(seed: int) -> tuple[str, bytes]:
    """The name and content of a damaged file. Most damage to an archive is within one part, which stays unpackable."""
    rng = random.Random(seed)
    name = rng.choice([*writers.ALL, "inline.json"])
    content = _valid_file(name)
    if content.startswith(b"PK") and rng.random() < 0.85:
        parts = unzipped(content)
        part = rng.choice([part for part in parts if re.search("sheet|book|style|[sS]tring|content", part)])
        return name, zipped(parts | {part: _mutated(parts[part], rng)})
    return name, _mutated(content, rng)


def is_read(path: Path) -> bool:
    """Whether a file is read, and not refused. Any other outcome raises, as does text that UTF-8 cannot hold."""
    try:
        tables = read_tables(path)
    except FewtabError as error:
        assert str(path) in str(error)
        return False
    for table in tables:
        assert {len(row) for row in table.grid} <= {table.width}
        json.dumps([to_json(table), row_roles(table), column_units(table)], ensure_ascii=False).encode()
    return True
