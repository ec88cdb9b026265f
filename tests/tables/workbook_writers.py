"""Writes the same sheets in every format that fewtab reads, for the tests and the fuzzer."""

import csv
import html
import io
import json
import quopri
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
import xlwt

from fewtab.tables.table import Region

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


class Number(NamedTuple):
    """A number with its format code, and the text that a spreadsheet shows for it."""

    value: float
    code: str
    shown: str


type Cell = str | int | float | date | Number


@dataclass
class SheetSpec:
    rows: Sequence[Sequence[Cell]]
    name: str = "明细"
    merges: Sequence[Region] = ()  # from 0; the covered cells of `rows` are ""
    hidden: bool = False
    extra: Mapping[tuple[int, int], Cell] = field(default_factory=dict)  # cells that lie far from `rows`

    def cells(self) -> list[tuple[int, int, str | Number]]:
        given = {(y, x): cell for y, row in enumerate(self.rows) for x, cell in enumerate(row)} | dict(self.extra)
        return [(y, x, _typed(cell)) for (y, x), cell in sorted(given.items()) if cell != ""]

    def spans(self, row: int, column: int) -> tuple[int, int]:
        """The height and width of the cell that starts here, or (0, 0) if it is covered."""
        for top, left, bottom, right in self.merges:
            if top <= row <= bottom and left <= column <= right:
                return (bottom - top + 1, right - left + 1) if (row, column) == (top, left) else (0, 0)
        return 1, 1


def _typed(cell: Cell) -> str | Number:
    if isinstance(cell, date):
        return Number((cell - date(1899, 12, 30)).days, "yyyy/m/d", cell.isoformat())
    return Number(cell, "General", f"{cell:.15g}") if isinstance(cell, int | float) else cell


def shown(cell: Cell) -> str:
    typed = _typed(cell)
    return typed.shown if isinstance(typed, Number) else typed


def zipped(parts: Mapping[str, str | bytes]) -> bytes:
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def xlsx(*sheets: SheetSpec, **options: bool) -> bytes:
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": not options, **options}) as book:
        book.set_properties({"created": datetime(2025, 1, 1)})
        codes = {cell.code for spec in sheets for *_, cell in spec.cells() if isinstance(cell, Number)}
        formats = {code: book.add_format({"num_format": code}) for code in sorted(codes)}
        for spec in sheets:
            sheet = book.add_worksheet(spec.name)
            for merge in spec.merges:
                sheet.merge_range(*merge, "")
            for y, x, cell in spec.cells():
                if isinstance(cell, Number):
                    sheet.write_number(y, x, cell.value, formats[cell.code])
                else:
                    sheet.write_string(y, x, cell)
            if spec.hidden:
                sheet.hide()
    return buffer.getvalue()


def strict_xlsx(*sheets: SheetSpec) -> bytes:
    strict = {_MAIN: "spreadsheetml/main", _OFFICE: "officeDocument/relationships"}
    parts = unzipped(xlsx(*sheets))
    for namespace, path in strict.items():
        new = f"http://purl.oclc.org/ooxml/{path}".encode()
        parts = {name: content.replace(namespace.encode(), new) for name, content in parts.items()}
    return zipped(parts)


def xls(*sheets: SheetSpec) -> bytes:
    book = xlwt.Workbook(style_compression=2)
    for spec in sheets:
        sheet = book.add_sheet(spec.name, cell_overwrite_ok=True)
        sheet.visibility = int(spec.hidden)
        for top, left, bottom, right in spec.merges:
            sheet.merge(top, bottom, left, right)
        for y, x, cell in spec.cells():
            if isinstance(cell, Number):
                sheet.write(y, x, cell.value, xlwt.easyxf(num_format_str=cell.code))
            else:
                sheet.write(y, x, cell)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def record(kind: int, body: bytes = b"") -> bytes:
    """One XLSB record."""

    def varint(number: int) -> bytes:
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    return varint(kind) + varint(len(body)) + body


def _wide(text: str) -> bytes:
    encoded = text.encode("utf-16-le", "surrogatepass")
    return struct.pack("<I", len(encoded) // 2) + encoded


def _links(*links: tuple[str, str]) -> str:
    items = (
        f'<Relationship Id="rId{i}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for i, (kind, target) in enumerate(links)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(items)}</Relationships>'


def xlsb(*sheets: SheetSpec) -> bytes:
    strings: dict[str, int] = {}
    codes = {"General": 0}
    parts: dict[str, str | bytes] = {"_rels/.rels": _links(("officeDocument", "xl/workbook.bin"))}
    entries = []
    for i, spec in enumerate(sheets):
        records, last_row = [record(129), record(148, bytes(16)), record(145)], None
        for y, x, cell in spec.cells():
            if y != last_row:
                records.append(record(0, struct.pack("<I21x", last_row := y)))
            if isinstance(cell, str):
                records.append(record(7, struct.pack("<III", x, 0, strings.setdefault(cell, len(strings)))))
                continue
            place = struct.pack("<II", x, codes.setdefault(cell.code, len(codes)))
            if isinstance(cell.value, int) and abs(cell.value) < 1 << 29:
                records.append(record(2, place + struct.pack("<i", cell.value << 2 | 2)))
            else:
                records.append(record(5, place + struct.pack("<d", cell.value)))
        merges = [record(176, struct.pack("<4I", top, bottom, left, right)) for top, left, bottom, right in spec.merges]
        parts[f"xl/worksheets/sheet{i}.bin"] = b"".join([*records, record(146), *merges, record(130)])
        entries.append(record(156, struct.pack("<II", spec.hidden, i + 1) + _wide(f"rId{i}") + _wide(spec.name)))
    parts["xl/workbook.bin"] = b"".join([record(131), record(143), *entries, record(144), record(157), record(132)])
    parts["xl/_rels/workbook.bin.rels"] = _links(
        *(("worksheet", f"worksheets/sheet{i}.bin") for i in range(len(sheets))),
        ("styles", "styles.bin"),
        ("sharedStrings", "sharedStrings.bin"),
    )
    items = [record(19, b"\0" + _wide(text)) for text in strings]
    parts["xl/sharedStrings.bin"] = b"".join([record(159, struct.pack("<II", *[len(items)] * 2)), *items, record(160)])
    count = struct.pack("<I", len(codes))
    formats = [record(44, struct.pack("<H", 164 + i) + _wide(code)) for code, i in codes.items()]
    styles = [record(47, struct.pack("<HH12x", 0, 164 + i)) for i in codes.values()]
    parts["xl/styles.bin"] = b"".join([record(615, count), *formats, record(616), record(617, count), *styles])
    return zipped(parts)


def ods_document(tables: str, root: str = "document-content") -> str:
    names = ("office", "table", "text", "style")
    namespaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    return (
        f'<?xml version="1.0"?><office:{root} {namespaces}><office:automatic-styles><style:style style:name="off">'
        '<style:table-properties table:display="false"/></style:style></office:automatic-styles>'
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:{root}>"
    )


def _ods_tables(sheets: Sequence[SheetSpec]) -> str:
    xml = []
    for spec in sheets:
        xml.append(f'<table:table table:name="{spec.name}" table:style-name="{"off" if spec.hidden else "on"}">')
        rows: dict[int, dict[int, str | Number]] = {}
        for y, x, cell in spec.cells():
            rows.setdefault(y, {})[x] = cell
        next_row = 0
        for y, cells in rows.items():
            if y > next_row:
                xml.append(f'<table:table-row table:number-rows-repeated="{y - next_row}"/>')
            xml.append("<table:table-row>")
            next_row, next_column = y + 1, 0
            for x, cell in cells.items():
                if x > next_column:
                    xml.append(f'<table:table-cell table:number-columns-repeated="{x - next_column}"/>')
                next_column, value = x + 1, 'office:value-type="string"'
                if isinstance(cell, Number) and "y" in cell.code:
                    value = f'office:value-type="date" office:date-value="{cell.shown}"'
                elif isinstance(cell, Number):
                    kind = "percentage" if "%" in cell.code else "time" if ":" in cell.code else "float"
                    value = f'office:value-type="{kind}" office:value="{cell.value}"'
                spans = 'table:number-rows-spanned="{}" table:number-columns-spanned="{}"'.format(*spec.spans(y, x))
                text = "".join(f"<text:p>{html.escape(line)}</text:p>" for line in shown(cell).split("\n"))
                xml.append(f"<table:table-cell {value} {spans}>{text}</table:table-cell>")
            xml.append("</table:table-row>")
        xml.append("</table:table>")
    return "".join(xml)


def ods(*sheets: SheetSpec) -> bytes:
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    content = ods_document(_ods_tables(sheets))
    return zipped({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def flat_ods(*sheets: SheetSpec) -> bytes:
    return ods_document(_ods_tables(sheets), "document").encode()


def xml2003(*sheets: SheetSpec) -> bytes:
    codes: dict[str, int] = {}
    xml = []
    for spec in sheets:
        rows: dict[int, list[str]] = {}
        for y, x, cell in spec.cells():
            height, width = spec.spans(y, x)
            style, kind, text = "", "String", cell
            if isinstance(cell, Number):
                style = f' ss:StyleID="s{codes.setdefault(cell.code, len(codes))}"'
                kind, text = ("DateTime", f"{cell.shown}T00:00:00.000") if "y" in cell.code else ("Number", cell.value)
            rows.setdefault(y, []).append(
                f'<Cell ss:Index="{x + 1}" ss:MergeDown="{height - 1}" ss:MergeAcross="{width - 1}"{style}>'
                f'<Data ss:Type="{kind}">{html.escape(str(text))}</Data></Cell>'
            )
        table = "".join(f'<Row ss:Index="{y + 1}">{"".join(cells)}</Row>' for y, cells in rows.items())
        options = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>" * spec.hidden
        xml.append(f'<Worksheet ss:Name="{spec.name}"><Table>{table}</Table>{options}</Worksheet>')
    styles = (f'<Style ss:ID="s{i}"><NumberFormat ss:Format="{html.escape(c)}"/></Style>' for c, i in codes.items())
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    root = f'<?xml version="1.0"?>\n<Workbook xmlns="{namespace}" xmlns:ss="{namespace}">'
    return f"{root}<Styles>{''.join(styles)}</Styles>{''.join(xml)}</Workbook>".encode()


def page(spec: SheetSpec) -> bytes:
    xml = ['<html><head><meta charset="utf-8"></head><body><table>']
    for y, row in enumerate(spec.rows):
        xml.append("<tr>")
        for x, cell in enumerate(row):
            if any(spans := spec.spans(y, x)):
                xml.append(f"<td rowspan={spans[0]} colspan={spans[1]}>{html.escape(shown(cell))}</td>")
    return "".join([*xml, "</table></body></html>"]).encode()


def mhtml(*sheets: SheetSpec) -> bytes:
    """As Excel saves a single-file web page: a list of the sheets, a page for each, and a strip of tabs."""
    entries = (f'<x:Name>{s.name}</x:Name>\n<x:WorksheetSource HRef="b_files/s{i}.htm"/>' for i, s in enumerate(sheets))
    parts = {
        "b.htm": f"<html><!--[if gte mso 9]><xml>{''.join(entries)}</xml><![endif]--></html>".encode(),
        **{f"b_files/s{i}.htm": page(spec) for i, spec in enumerate(sheets)},
        "b_files/tabstrip.htm": page(SheetSpec([[spec.name for spec in sheets]])),
    }
    content = b'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="next"\r\n\r\n'
    for name, body in parts.items():
        content += (
            f"--next\r\nContent-Location: file:///C:/{name}\r\nContent-Transfer-Encoding: quoted-printable\r\n"
            'Content-Type: text/html; charset="utf-8"\r\n\r\n'
        ).encode()
        content += quopri.encodestring(body) + b"\r\n"
    return content + b"--next--\r\n"


def delimited(spec: SheetSpec, separator: str = ",", encoding: str = "utf-8") -> bytes:
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(map(shown, row) for row in spec.rows)
    return text.getvalue().encode(encoding)


def _records(spec: SheetSpec) -> list[dict[str, str]]:
    return [dict(zip(map(shown, spec.rows[0]), map(shown, row), strict=True)) for row in spec.rows[1:]]


def json_lines(spec: SheetSpec) -> bytes:
    return "\n".join(map(json.dumps, _records(spec))).encode()


def parquet(spec: SheetSpec) -> bytes:
    pq.write_table(pa.Table.from_pylist(_records(spec)), buffer := io.BytesIO())
    return buffer.getvalue()


type Writer = Callable[..., bytes]

# By file name. These formats have typed cells, hidden sheets and cells at any position.
WORKBOOKS: dict[str, Writer] = {
    "book.xlsx": xlsx,
    "strict.xlsx": strict_xlsx,
    "book.xls": xls,
    "book.xlsb": xlsb,
    "book.ods": ods,
    "book.fods": flat_ods,
    "xml.xls": xml2003,
}
# These can hold a title and notes around the table.
SHEETS: dict[str, Writer] = WORKBOOKS | {
    "mhtml.xls": mhtml,
    "html.xls": page,
    "table.csv": delimited,
    "gbk.csv": lambda spec: delimited(spec, ";", "gb18030"),
    "utf16.xls": lambda spec: delimited(spec, "\t", "utf-16"),
}
ALL: dict[str, Writer] = SHEETS | {"table.jsonl": json_lines, "table.parquet": parquet, "page.html": page}
