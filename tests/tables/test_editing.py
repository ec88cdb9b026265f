import csv
import io
import json
import re
import zipfile
from datetime import date, datetime
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from fewtab.errors import FewtabError
from fewtab.problems.example import cell_names
from fewtab.tables.editing import Edit, fill_output, fillable, write_filled
from fewtab.tables.files import read_table
from fewtab.tables.table import Table


def filled(source, values, name=None, sheet=None):
    table, out = read_table(source, sheet), source.with_name(name or f"out{source.suffix}")
    write_filled(
        table,
        [Edit(cell, value, "a note") for cell, value in zip(fillable(table), values, strict=True)],
        fill_output(table, out),
    )
    return out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_delimited_file_keeps_every_byte_but_the_filled_cells(tmp_path, encoding, separator):
    text = '茶叶价目\r\n\r\n品名|区号|编号|备注\r\n"龙井"|0571|900000000000000123|"1,3\n二"\r\n\r\n毛峰|{}|NA{}'
    source = tmp_path / "teas.csv"
    source.write_bytes(text.replace("|", separator).format("", "").encode(encoding))
    expected = text.format("0559", '|"说""好"", 香"').replace("|", separator)
    assert filled(source, ["0559", '说"好", 香']).read_bytes() == expected.encode(encoding)


def test_any_quoting_survives_filling(tmp_path):
    rng, source = Random(0), tmp_path / "table.csv"
    for _ in range(60):
        rows = [[f"茶{y}", *rng.choices(["", "a,b", 'say "hi"', "x\ny", "plain", "7"], k=3)] for y in range(4)]
        with source.open("w", newline="") as file:
            writer = csv.writer(
                file, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), lineterminator=rng.choice(["\n", "\r\n"])
            )
            writer.writerows([["名称", "备注", "说明", "内容"], *rows])
        out = filled(source, ["新,值"] * sum(row.count("") for row in rows))
        assert list(csv.reader(io.StringIO(out.read_bytes().decode(), newline="")))[1:] == [
            [cell or "新,值" for cell in row] for row in rows
        ]


@pytest.mark.parametrize("value", ["=1+1", "+cmd|a", "-2+3", "@SUM(A1)", "-B2", "＋1+sum(A1)", "-1e5*(2+A1)"])
def test_a_filled_value_never_becomes_a_formula(tmp_path, value):
    source = tmp_path / "teas.csv"
    source.write_text(f"品名,备注,差价\n{value},,\n毛峰,好,1\n")
    assert filled(source, [value, "-5"]).read_text().splitlines()[1] == f"{value},'{value},-5"
    assert filled(source, [value, "-5"], "out.tsv").read_text().splitlines()[1] == f"'{value}\t'{value}\t-5"
    row = load_workbook(filled(source, [value, "-5"], "out.xlsx")).active[2]
    assert [(cell.value, cell.data_type) for cell in row] == [(value, "s"), (value, "s"), (-5, "n")]


@pytest.fixture
def book(tmp_path):
    book = Workbook()
    book.active.title = "说明"
    book.active["A1"] = "=价目!D4*2"
    sheet = book.create_sheet("价目")
    sheet["B1"] = "茶叶价目"
    rows = [
        ["类别", "品名", "价格", "上市", "折扣", "区号"],
        ["绿茶", "龙井", 120.5, date(2024, 5, 1), 0.1, "0571"],
        [None, "毛峰", None, None, None, None],
        ["红茶", "祁红", 80, date(2023, 4, 2), 0.25, "0559"],
    ]
    for y, row in enumerate(rows, 3):
        for x, value in enumerate(row, 2):
            if value is not None:
                sheet.cell(y, x, value).number_format = {4: "0.00", 5: "yyyy-mm-dd", 6: "0%"}.get(x, "General")
    sheet.merge_cells("B4:B5")
    sheet["G5"].font = Font(bold=True)
    sheet.add_data_validation(DataValidation(type="decimal", sqref="D4:D6"))
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=4, min_row=4, max_row=6))
    sheet.add_chart(chart, "J2")
    book.save(tmp_path / "teas.xlsx")
    return tmp_path / "teas.xlsx"


def test_a_workbook_gets_typed_marked_values_and_keeps_its_other_parts(book):
    out = filled(book, ["90", "2024年6月2日", "7%", "0551"], sheet="价目")
    sheet = load_workbook(out)["价目"]
    assert [cell.value for cell in sheet[5]][1:] == [None, "毛峰", 90, datetime(2024, 6, 2), 0.07, "0551"]
    assert (sheet["D5"].number_format, sheet["G5"].font.bold) == ("0.00", True)
    assert [cell.coordinate for row in sheet for cell in row if cell.fill.patternType] == ["D5", "E5", "F5", "G5"]
    prompts = {str(rule.sqref): rule.prompt for rule in sheet.data_validations.dataValidation}
    assert prompts == {"D4:D6": None, "E5": "a note", "F5": "a note", "G5": "a note"}
    before, after = zipfile.ZipFile(book), zipfile.ZipFile(out)
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert sorted(changed) == ["xl/styles.xml", "xl/workbook.xml", "xl/worksheets/sheet2.xml"]


def test_a_formula_that_shows_nothing_is_not_missing(book, tmp_path):
    with zipfile.ZipFile(book) as source, zipfile.ZipFile(tmp_path / "formula.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(
                name, source.read(name).replace(b'<c r="G5"', b'<c r="F5" t="str"><f>""</f><v></v></c><c r="G5"')
            )
    assert fillable(read_table(tmp_path / "formula.xlsx", "价目")) == [(1, 2), (1, 3), (1, 5)]


def test_a_cell_is_named_as_its_file_names_it(book, tmp_path):
    names = cell_names(read_table(book, "价目"), (2, 2))
    assert (names["sheet"], names["row"], names["column"], names["header"]) == ("价目", 6, "D", "价格")
    form = tmp_path / "form.csv"
    form.write_text("员工登记表,,,\n姓名,张三,性别,男\n民族,汉族,籍贯,\n学历,本科,职务,经理\n")
    table = read_table(form)
    names = cell_names(table, (0, table.header.index("职务")))
    assert (names["row"], names["column"]) == (4, "D")
    assert filled(form, ["杭州"]).read_text() == form.read_text().replace("籍贯,", "籍贯,杭州")


def test_parquet_and_json_lines_keep_their_types(tmp_path):
    columns = {"品名": ["龙井", "毛峰"], "价格": [120, None], "上市": [date(2024, 5, 1), None]}
    pq.write_table(pa.table(columns), tmp_path / "teas.parquet")
    out = pq.read_table(filled(tmp_path / "teas.parquet", ["1,090", "2024年6月2日"]))
    assert out.to_pylist()[1] == {"品名": "毛峰", "价格": 1090, "上市": date(2024, 6, 2)}
    with pytest.raises(FewtabError, match="价格 is of type int64, which cannot hold '很贵'"):
        filled(tmp_path / "teas.parquet", ["很贵", "2024-06-02"], "refused.parquet")
    assert not (tmp_path / "refused.parquet").exists()
    (tmp_path / "teas.jsonl").write_text('{"品名":"龙井",  "价格":120}\n{"品名": "毛峰"}\n')
    first, second = filled(tmp_path / "teas.jsonl", ["90"]).read_text().splitlines()
    assert (first, json.loads(second)) == ('{"品名":"龙井",  "价格":120}', {"品名": "毛峰", "价格": 90})


@pytest.mark.parametrize(
    ("name", "cause"), [("teas.csv", "is an input"), ("out.pdf", r"as \.csv"), ("out.parquet", r"as \.csv")]
)
def test_a_destination_that_would_lose_something_is_refused(tmp_path, name, cause):
    (tmp_path / "teas.csv").write_text(text := "品名,产地\n龙井,杭州\n毛峰,\n")
    with pytest.raises(FewtabError, match=cause):
        filled(tmp_path / "teas.csv", ["黄山"], name)
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


TEXTS = [
    "-3℃",
    "--",
    "-1e5",
    "-3.5万",
    "+",
    "@张三",
    "-5kg(约)",
    "-3~-5℃",
    "==",
    "0571",
    "1.50",
    "1" * 18,
    "a,b",
    '说"好"',
]


@pytest.mark.parametrize("name", ["out.tsv", "out.xlsx"])
def test_an_export_alters_no_other_value(tmp_path, name):
    source = tmp_path / "t.csv"
    texts = [*TEXTS, "+86-571-8888-0000", "120", "-0.5", "1\ufffe2", "_x0041_", "茶" * 32_767]
    with source.open("w", newline="") as file:
        csv.writer(file).writerows([["品名", "备注"], *([f"茶{n}", text] for n, text in enumerate([*texts, ""]))])
    assert read_table(filled(source, ["好"], name)).rows[:-1] == read_table(source).rows[:-1]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["茶" * 40_000, ""]], "A1 has 40,000"),
        ([["", "🍵" * 20_000]], "B1 has 40,000"),
        ([["茶"] * 17_001], "16,384 columns, and the table has 17,001"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused_before_any_work(tmp_path, rows, cause):
    with pytest.raises(FewtabError, match=cause):
        fill_output(Table.from_rows([], rows), tmp_path / "out.xlsx")


def test_json_lines_keep_every_byte_but_the_filled_values(tmp_path):
    text = '{"品名":"\\u9f99井","额":12345678901234567.89,"大":1e400, "内":{"价":null},"价" :%s }\r\n\n'
    text += '{"品名":"毛峰","额":1,"大":2,"内":3,"价":7}'
    (source := tmp_path / "teas.jsonl").write_bytes((text % "null").encode("utf-8-sig"))
    assert filled(source, ["1,090.50"]).read_bytes() == (text % "1090.50").encode("utf-8-sig")


def test_parquet_copies_the_other_values_of_a_filled_column(tmp_path):
    columns = {
        "品名": pa.array(["龙井", None]).dictionary_encode(),
        "时刻": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns")),
        "金额": pa.array([Decimal("12345678901234567.89"), None]),
    }
    pq.write_table(stored := pa.table(columns), tmp_path / "t.parquet")
    out = pq.read_table(filled(tmp_path / "t.parquet", ["毛峰", "2024年6月2日", "1,090.50"]))
    assert (out.schema, out.to_pylist()[0]) == (stored.schema, stored.to_pylist()[0])
    assert out.to_pylist()[1] == {"品名": "毛峰", "时刻": datetime(2024, 6, 2), "金额": Decimal("1090.50")}


def test_a_format_that_cannot_be_copied_names_those_that_can_be_written(tmp_path):
    (source := tmp_path / "teas.xls").write_text(
        "<table><tr><th>品名<th>价格<tr><td>龙井<td>120<tr><td>毛峰<td></table>"
    )
    with pytest.raises(FewtabError, match=r"out\.xls: this table can be written as \.csv, \.tsv or \.xlsx"):
        fill_output(read_table(source), tmp_path / "out.xls")
    assert read_table(filled(source, ["90"], "out.xlsx")).rows == (("龙井", "120"), ("毛峰", "90"))


def test_a_file_that_changed_during_the_work_is_not_filled(tmp_path):
    (source := tmp_path / "t.csv").write_text("品名,价格\n龙井,120\n毛峰,\n")
    table = read_table(source)
    output = fill_output(table, tmp_path / "out.csv")
    source.write_text("品名,价格\n龙井,120\n祁红,70\n毛峰,\n")
    with pytest.raises(FewtabError, match="changed while this command ran"):
        write_filled(table, [Edit((1, 1), "90", "")], output)
    assert list(tmp_path.iterdir()) == [source]


def test_a_number_with_its_formats_unit_is_stored_as_a_number(tmp_path):
    book = Workbook()
    for row in (["品名", "重量"], ["龙井", 120], ["毛峰"], ["祁红"]):
        book.active.append(row)
    book.active["B2"].number_format = '0"克"'
    book.save(tmp_path / "t.xlsx")
    sheet = load_workbook(filled(tmp_path / "t.xlsx", ["90克", "2千克"])).active
    assert [sheet["B3"].value, sheet["B4"].value] == [90, "2千克"]


def random_rows(rng, cells):
    width = rng.randint(2, 6)
    body = [[f"茶{y}", *rng.choices(cells, k=width - 1)] for y in range(rng.randint(3, 8))]
    return [["名称", "备注", "说明", "内容", "数量", "金额"][:width], *body]


def fill_some(source, rng, values):
    """The filled copy, and the value written at each of the file's positions."""
    table, out = read_table(source), source.with_stem("out")
    edits = [Edit(cell, rng.choice(values), "a note") for cell in fillable(table) if rng.random() < 0.7]
    write_filled(table, edits, fill_output(table, out))
    return out, {edit.place(table): edit.value for edit in edits}


def test_a_filled_csv_differs_from_its_input_in_the_written_cells_alone(tmp_path):
    rng, source, count = Random(0), tmp_path / "table.csv", 0
    for _ in range(150):
        separator, ending = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
        encoding = rng.choice(["utf-8", "utf-8-sig", "gb18030", "utf-16"])
        padded = [] if separator == "\t" else ["7\t", '"6,5;0"\t', "\t", ' "x,y;z"']
        quoted = ['"' + text.replace('"', '""') + '"' for text in [*TEXTS, "x\ny", ""]]
        rows = [[]] * rng.randint(0, 2) + random_rows(rng, [*[""] * 8, *TEXTS[:-2], *quoted, *padded])

        def encoded(written, rows=rows, separator=separator, ending=ending, encoding=encoding):
            lines = ([written.get((y, x), cell) for x, cell in enumerate(row, 1)] for y, row in enumerate(rows, 1))
            return ending.join(map(separator.join, lines)).encode(encoding)

        source.write_bytes(encoded({}))
        out, written = fill_some(source, rng, ["新", "90", "-3℃"])
        assert all(rows[y - 1][x - 1].strip('"\t') == "" for y, x in written)
        expected = {(y, x): f'"{value}"' if rows[y - 1][x - 1] == '""' else value for (y, x), value in written.items()}
        assert out.read_bytes() == encoded(expected)
        count += len(written)
    assert count > 200


def test_a_filled_workbook_differs_from_its_input_in_the_written_cells_alone(tmp_path):
    def cells(path):
        return {
            (sheet.title, cell.row, cell.column): (cell.value, cell.number_format, cell.font.b, cell.fill.fgColor.rgb)
            for sheet in load_workbook(path)
            for row in sheet["A1:L14"]
            for cell in row
        }

    rng, source, count = Random(0), tmp_path / "table.xlsx", 0
    for _ in range(30):
        book, top, left = Workbook(), rng.randint(1, 3), rng.randint(1, 3)
        book.create_sheet("其他")["A1"] = "=Sheet!B3*2"
        for y, row in enumerate(random_rows(rng, [*[None] * 8, *TEXTS[:4], 7, 0.1 + 0.2, date(2024, 5, 1), "=1+1"])):
            for x, value in enumerate(row):
                if value is not None or rng.random() < 0.3:  # an empty cell may be absent, or hold a style
                    book.active.cell(top + y, left + x, value).font = Font(bold=rng.random() < 0.3)
        book.save(source)
        out, written = fill_some(source, rng, ["新", " =1+1", "<&>\n"])
        expected = cells(source)
        for place, value in written.items():
            before, number_format, bold, _ = expected["Sheet", *place]
            assert before is None
            expected["Sheet", *place] = (value, number_format, bold, "FFFFF2CC")
        assert cells(out) == expected
        order = re.findall(rb'<c [^>]*r="([A-Z])(\d+)"', zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml"))
        assert order == sorted(order, key=lambda place: (int(place[1]), place[0]))
        count += len(written)
    assert count > 50
