import io
import random
import re
import struct
from datetime import date, datetime
from zipfile import ZIP_BZIP2, ZipFile

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from fewtab.cli.main import main
from fewtab.errors import FewtabError
from fewtab.tables.files import read_grids, read_table, read_tables
from fewtab.tables.files.workbooks import xlsx
from fewtab.tables.files.workbooks.number_formats import EPOCH_1904, formatter
from fewtab.tables.units import column_units
from tests.tables import workbook_writers as writers
from tests.tables.workbook_writers import Number, SheetSpec, shown, unzipped, zipped

FRUIT = (("品名", "数量"), ("苹果", "3"), ("梨", "4"))
ORDERS = [
    ["产地", "日期", "占比", "区号", "预算", "报价", "工时"],
    ["浙江", date(2024, 5, 1), Number(0.125, "0.0%", "12.5%"), Number(571, "0000", "0571"),
     Number(41.5, '0.0"万元"', "41.5万元"), Number(120, '"$"0.00', "$120.00"), Number(1.5, "[h]:mm", "36:00")],
    ["", date(2024, 5, 2), Number(0.07, "0.00%", "7.00%"), Number(10, "000", "010"),
     Number(-8, '0.0"万元"', "-8.0万元"), Number(95, "[$€-407]0", "€95"), Number(0.25, "h:mm", "06:00")],
]  # fmt: skip
SHEET = "xl/worksheets/sheet1.xml"


def edited(content, part, old, new):
    parts = unzipped(content)
    assert old.encode() in parts[part]
    return zipped(parts | {part: parts[part].replace(old.encode(), new.encode())})


def with_cells(cells):
    """An XLSX file whose sheet has this XML as its rows."""
    return edited(writers.xlsx(SheetSpec([])), SHEET, "<sheetData/>", f"<sheetData>{cells}</sheetData>")


@pytest.mark.parametrize("name", [*writers.WORKBOOKS, "mhtml.xls", "html.xls"])
def test_cells_are_read_as_shown(saved, name):
    table = read_table(saved(writers.ALL[name](SheetSpec(ORDERS, merges=[(1, 0, 2, 0)])), name))
    assert table.rows == (
        ("浙江", "2024-05-01", "12.5%", "0571", "41.5万元", "$120.00", "36:00"),
        ("浙江", "2024-05-02", "7.00%", "010", "-8.0万元", "€95", "06:00"),
    )
    assert table.merges == ((1, 0, 2, 0),)
    assert column_units(table)[4] == "万元"


@pytest.mark.parametrize("name", writers.WORKBOOKS)
def test_sheets(saved, name):
    sheets = SheetSpec([["请见后页"]], "封面"), SheetSpec(ORDERS, "销量"), SheetSpec(FRUIT, "底稿", hidden=True)
    path = saved(writers.ALL[name](*sheets), name)
    assert [table.section for table in read_tables(path)] == ["封面", "销量"]
    assert read_table(path, "底稿").grid == FRUIT
    assert read_table(path) == read_table(path, 1) == read_table(path, "销量")
    with pytest.raises(FewtabError, match="no sheet '库存'; it has '封面', '销量'"):
        read_table(path, "库存")


def test_a_web_archive_names_its_sheets(saved):
    path = saved(writers.mhtml(SheetSpec(FRUIT, "一月"), SheetSpec(FRUIT, "二月")), "book.xls")
    assert [(table.section, table.grid) for table in read_tables(path)] == [("一月", FRUIT), ("二月", FRUIT)]
    assert read_table(saved(path.read_bytes(), "saved.mht")).grid == FRUIT


@pytest.mark.parametrize("name", writers.WORKBOOKS)
def test_a_far_cell_costs_nothing_and_keeps_its_position(saved, name):
    far = (65_535, 255) if name == "book.xls" else (1_048_575, 16_383)
    (grid,) = read_grids(saved(writers.ALL[name](SheetSpec(FRUIT, extra={far: "备用"})), name))
    assert (len(grid.grid), grid.width, grid.grid[4][2]) == (6, 3, "备用")
    assert grid.source_map.at(4, 2) == (far[0] + 1, far[1] + 1)


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls", "book.xlsb", "book.ods"])
def test_calamine_reads_the_same_values(saved, name):
    rng = random.Random(0)
    makers = (
        lambda: rng.randrange(-(10**9), 10**9),
        lambda: rng.randrange(10**6) / 1000,
        lambda: date.fromordinal(rng.randrange(700_000, 750_000)),
        lambda: "".join(rng.choices("茶叶<&>'a1😀", k=rng.randint(1, 9))),
    )
    path = saved(writers.ALL[name](SheetSpec([[rng.choice(makers)() for _ in range(6)] for _ in range(900)])), name)
    expected = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    texts = [tuple(f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row) for row in expected]
    assert list(read_grids(path)[0].grid[:-1]) == texts


@pytest.mark.parametrize("inline", [False, True])
def test_the_quick_path_agrees_with_the_xml_parser(saved, monkeypatch, inline):
    rng = random.Random(1)
    cells = ["", 7, 0.5, date(2024, 5, 1), "a&b<c>", "两\n行", "_x0041_", "\x01x", "</row>", "😀", *ORDERS[1]]
    rows = [[rng.choice([*cells, f"第{y}项"]) for _ in range(8)] for y in range(4000)]
    rows[2000][0] = "私\uf8f0用"
    path = saved(writers.xlsx(SheetSpec(rows), constant_memory=inline), "book.xlsx")
    quick, outcomes = xlsx._plain_groups, []
    monkeypatch.setattr(xlsx, "_plain_groups", lambda *given: outcomes.append(quick(*given)) or outcomes[-1])
    (grid,) = read_grids(path)
    assert sum(map(bool, outcomes)) > 10
    assert grid.grid[:-1] == tuple(tuple(map(shown, row)) for row in rows)
    monkeypatch.setattr(xlsx, "_plain_groups", lambda *_: None)
    assert read_grids(path) == [grid]


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("#,##0.0", 1234.56, "1234.56"),
        ("0.00", 0.00001, "0.00001"),
        ('0"%"', 85, "85%"),
        ("0%", 1, "100%"),
        ("0%", 0, "0%"),
        ('General"件"', 12, "12件"),
        ('0.0\\ "kg"', 3, "3.0 kg"),
        ('"¥"#,##0.00;"¥"\\-#,##0.00', -5, "-¥5.00"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', -1200, "-$1200.00"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 0, "$0.00"),
        ("0.00_ ;[Red]0.00", -2, "-2.00"),
        ("▲0.0%;▼0.0%", -0.05, "-5.0%"),
        ('"增"0;"减"0', -3, "减3"),
        ('0\\.0,"万元"', 123456, "12.3456万元"),
        ('0"."0000"万"', 120000, "12.0000万"),
        ('0.0,,"M"', 2500000, "2.5M"),
        ('[>=10000]0!.0,"万";0', 50000, "5.0万"),
        ('[>=10000]0!.0,"万";0', 500, "500"),
        ('[=1]"男";[=0]"女"', 0, "女"),
        ("000\\-0000\\-0000", 13800000104, "138-0000-0104"),
        ('"NO."0000', 12, "NO.0012"),
        ("0.00E+00", 12345, "12345"),
        ("# ?/?", 0.5, "0.5"),
        (";;;", 5, "5"),
        ('yyyy"年"m"月"d"日";@', 45413, "2024-05-01"),
        ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", 45413, "2024-05-01"),
        ("yyyy-mm-dd hh:mm:ss", 45413.99999999, "2024-05-02"),
        ("yyyy-mm-dd", 1, "1900-01-01"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
        ("h:mm", 0.2708333333, "06:30"),
        ("h:mm:ss AM/PM", 0.60283567, "14:28:05"),
        ("h:mm", 45413.5, "2024-05-01 12:00:00"),
        ("mm:ss.00", 83.456 / 86400, "00:01:23.46"),
        ("[h]:mm:ss", 7.0208333333, "168:30:00"),
        ("[h]:mm", -0.0625, "-01:30"),
    ],
)
def test_number_formats(code, value, text):
    assert formatter(code)(float(value)) == text


def test_the_1904_date_system(saved):
    assert formatter("d-mmm", EPOCH_1904)(43951.0) == "2024-05-01"
    path = saved(writers.xlsx(SheetSpec([[Number(43951, "d-mmm", "")]]), date_1904=True), "book.xlsx")
    assert read_grids(path)[0].grid[0] == ("2024-05-01",)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<c><f>1+1</f><v/></c>", "=1+1"),
        ("<c><f>1+1</f><v>2</v></c>", "2"),
        ('<c t="str"><f>IF(1,"")</f><v/></c>', ""),
        ('<c t="str"><f>_xlfn.DISPIMG("ID_7",1)</f><v>=DISPIMG("ID_7",1)</v></c>', ""),
        ('<c t="e"><f>_xlfn.DISPIMG("ID_7",1)</f><v>#NAME?</v></c>', ""),
        ('<c t="e"><v>#DIV/0!</v></c>', "#DIV/0!"),
        ('<c t="b"><v>1</v></c>', "TRUE"),
        ('<c t="d"><v>2025-09-10T08:30:00Z</v></c>', "2025-09-10 08:30:00"),
        ("<c><v>900000000000000123</v></c>", "900000000000000123"),
        ('<c s="99"><v>N/A</v></c>', "N/A"),
        ('<c t="inlineStr"><is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウ</t></rPh></is></c>', "東京"),
        ('<c t="inlineStr"><is><t>_xD83D__xDE00_ _xD83D_</t></is></c>', "😀 \ufffd"),
    ],
)
def test_kinds_of_xlsx_cell(saved, cell, text):
    path = saved(with_cells(f"<row><c><v>1</v></c>{cell}</row><row><c><v>1</v></c><c><v>2</v></c></row>"), "book.xlsx")
    assert read_grids(path)[0].grid[0] == ("1", text)


def test_a_built_in_chinese_date_format(saved):
    book = openpyxl.Workbook()
    book.active.append([45413, datetime(2024, 5, 2, 8, 30)])
    book.active["A1"]._style = openpyxl.styles.cell_style.StyleArray([0, 0, 0, 31, 0, 0, 0, 0, 0])
    book.save(buffer := io.BytesIO())
    assert read_grids(saved(buffer.getvalue(), "book.xlsx"))[0].grid[0] == ("2024-05-01", "2024-05-02 08:30:00")


def _prefixed(content):
    parts = unzipped(content)
    sheet = re.sub(rb"<(/?)(?=[a-z])", rb"<\1x:", parts[SHEET]).replace(b"xmlns=", b"xmlns:x=")
    return zipped(parts | {SHEET: sheet})


@pytest.mark.parametrize(
    "change",
    [
        lambda content: edited(content, "xl/styles.xml", "</fills>", "<fill/></fills>"),
        lambda content: edited(content, "xl/styles.xml", "</fill>", "<extLst><ext/></extLst></fill>"),
        lambda content: zipped({name.replace("/", "\\"): part for name, part in unzipped(content).items()}),
        lambda content: zipped({name.upper(): part for name, part in unzipped(content).items()}),
        lambda content: edited(content, "xl/_rels/workbook.xml.rels", '"worksheets/', '"/xl/worksheets/'),
        lambda content: edited(content, SHEET, '<dimension ref="A1:B3"/>', '<dimension ref="A1"/>'),
        _prefixed,
    ],
)
def test_workbooks_that_excel_opens(saved, change):
    assert read_table(saved(change(writers.xlsx(SheetSpec(FRUIT))), "book.xlsx")).grid == FRUIT


@pytest.mark.parametrize(
    ("attributes", "display", "text"),
    [
        ('office:value-type="currency" office:value="1234.567"', "1.234,57 €", "1234.567 €"),
        ('office:value-type="currency" office:value="-1200"', "($1,200)", "-$1200"),
        ('office:value-type="float" office:value="123456"', "12.3万", "12.3万"),
        ('office:value-type="float" office:value="123456"', "1.23E+05", "123456"),
        ('office:value-type="float" office:value="2.5"', "###", "2.5"),
        ('office:value-type="percentage" office:value="0.1234"', "12%", "12.34%"),
        ('office:value-type="string"', 'a<text:s text:c="2"/><text:span>b</text:span>', "a  b"),
    ],
)
def test_kinds_of_ods_cell(saved, attributes, display, text):
    comment = "<office:annotation><text:p>批注</text:p></office:annotation>"
    cell = f'<table:table-cell table:number-columns-repeated="2" {attributes}>{comment}<text:p>{display}</text:p>'
    table = f'<table:table><table:table-row table:number-rows-repeated="2">{cell}</table:table-cell></table:table-row>'
    path = saved(zipped({"content.xml": writers.ods_document(table + "</table:table>")}), "book.ods")
    assert read_grids(path)[0].grid[:2] == ((text, text), (text, text))


def test_kinds_of_xlsb_cell(saved):
    cells = [
        writers.record(0, bytes(25)),
        writers.record(2, struct.pack("<IIi", 0, 0, 1234 << 2 | 3)),
        writers.record(13, bytes(4) + struct.pack("<d", -2.5)[4:]),
        writers.record(8, struct.pack("<III", 2, 0, 1) + "茶".encode("utf-16-le") + bytes(6)),
        writers.record(4, struct.pack("<IIB", 3, 0, 1)),
        writers.record(11, struct.pack("<IIB", 4, 0, 7)),
        writers.record(146),
    ]
    parts = unzipped(writers.xlsb(SheetSpec([]))) | {"xl/worksheets/sheet0.bin": b"".join(cells)}
    assert read_grids(saved(zipped(parts), "book.xlsb"))[0].grid[0] == ("12.34", "-2.5", "茶", "TRUE", "#DIV/0!")


@pytest.mark.parametrize(("name", "part"), [("book.xlsx", SHEET), ("book.xlsb", "xl/worksheets/sheet0.bin")])
def test_an_unreadable_sheet_is_named_and_the_rest_are_printed(saved, capsys, name, part):
    parts = unzipped(writers.ALL[name](SheetSpec(FRUIT, "一月"), SheetSpec(FRUIT, "二月")))
    path = saved(zipped(parts | {part: parts[part][: len(parts[part]) // 2]}), name)
    with pytest.raises(FewtabError, match=f"{name}: sheet '一月': not a readable sheet"):
        read_tables(path)
    assert read_table(path, "二月").grid == FRUIT
    assert main(["extract", str(path)]) == 1
    out, err = capsys.readouterr()
    assert "二月" in out
    assert f"{name}: sheet '一月'" in err


def _with_flag(content, offset, value):
    """The archive with one 16-bit field changed in every entry of its directory."""
    changed = bytearray(content)
    for entry in re.finditer(b"PK\x01\x02", content):
        struct.pack_into("<H", changed, entry.start() + offset, value)
    return bytes(changed)


def test_archives_that_cannot_be_read_give_the_cause(saved):
    content = writers.xlsx(SheetSpec(FRUIT))
    encrypted = writers.xls(SheetSpec(FRUIT)).replace(
        "Workbook".encode("utf-16-le").ljust(64, b"\0") + b"\x12",
        "EncryptedPackage".encode("utf-16-le").ljust(64, b"\0") + b"\x22",
    )
    with ZipFile(bzipped := io.BytesIO(), "w", ZIP_BZIP2) as archive:
        archive.writestr("content.xml", "<a/>")
    for bad, cause in [
        (_with_flag(content, 8, 1), "password"),
        (encrypted, "password"),
        (zipped({"content.xml": "?", "META-INF/manifest.xml": "<m><encryption-data/></m>"}), "password"),
        (_with_flag(content, 10, 9), "not zipped with Deflate"),
        (bzipped.getvalue(), "not zipped with Deflate"),
        (zipped({"photo.jpg": "?"}), "holds no workbook"),
        (content[:-30], "not a readable XLSX"),
        (b"<html><frameset></frameset></html>", "no sheet with cells"),
    ]:
        with pytest.raises(FewtabError, match=f"book.xlsx: .*{cause}"):
            read_tables(saved(bad, "book.xlsx"))


def _random_table(rng):
    """A header and rows: a column of names, and two to five others of different kinds."""
    columns = {
        "日期": lambda: date.fromordinal(rng.randrange(738_000, 740_000)),
        "数量": lambda: rng.randrange(1, 900),
        "金额": lambda: Number(value := rng.randrange(100, 99_999) / 100, '"¥"0.00', f"¥{value:.2f}"),
        "完成率": lambda: Number((value := rng.randrange(1, 99)) / 100, "0%", f"{value}%"),
        "编号": lambda: f"0{rng.randrange(10**17, 10**18)}",
        "备注": lambda: rng.choice(["", "加急", "已开票, 待寄出", '规格 5"', "R&D <样品>"]),
    }
    header = ["客户", *rng.sample(sorted(columns), rng.randint(3, 5))]
    names = (rng.choice("赵钱孙李周吴") + "".join(rng.choices("明华建国芳敏", k=2)) for _ in range(rng.randint(3, 12)))
    return [header, *([name, *(columns[key]() for key in header[1:])] for name in names)]


@pytest.mark.parametrize("name", writers.SHEETS)
def test_a_table_survives_any_title_preamble_footer_and_format(saved, name):
    rng = random.Random(name)
    remarks = [["户名：青禾商行"], ["账号：6222 0000", "币种：人民币"], ["单位：元"], ["导出时间：2025-06-01 10:00"]]
    notes = [["注：数据未经审计"], ["制表人：林小满", "审核人：何清"], ["打印时间：2025-06-02"]]
    for _ in range(15):
        table = _random_table(rng)
        above = [["客户往来明细表"]] * rng.randint(0, 1) + rng.sample(remarks, rng.randint(0, 4))
        above += [[]] * rng.randint(0, 2)
        below = [[]] * rng.randint(0, 1) + rng.sample(notes, rng.randint(0, 3))
        found = read_table(saved(writers.ALL[name](SheetSpec([*above, *table, *below])), name))
        assert found.grid == tuple(tuple(map(shown, row)) for row in table), (above, below)
        assert found.header_rows == 1
