import csv
import json
import random
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewtab.cli.main import main
from fewtab.errors import FewtabError
from fewtab.tables.arrow import TABLE_FIELDS, to_columns
from fewtab.tables.files import from_frame, from_json, read_grids, read_table, read_tables, to_json
from fewtab.tables.table import Table

FRUIT = (("品名", "数量"), ("苹果", "3"))


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16"])
def test_encodings(saved, encoding):
    table = read_table(saved("品名,数量\n苹果,3", encoding=encoding))
    assert (table.grid, table.header_rows) == (FRUIT, 1)


@pytest.mark.parametrize("count", [2000, 40_000])
def test_chinese_that_comes_late(saved, count):
    table = read_table(saved("id,name\n" + "1,green\n" * count + "2,茶叶\n", encoding="gbk"))
    assert (len(table.rows), table.rows[-1]) == (count + 1, ("2", "茶叶"))


@pytest.mark.parametrize(
    "text",
    [
        "品名;数量\r\n苹果;3\r\n",
        "品名\t数量\r苹果\t3",
        "品名，数量\n苹果，3",
        "sep=|\n品名|数量\n苹果|3",
        ',,\n,品名, "数量",\n,,\n,苹果 ,="3",\n\n',
        "销量表\n单位：箱\n品名,数量\n苹果,3\n品名,数量\n注：截至五月\n",
    ],
)
def test_csv_as_people_save_it(saved, text):
    assert read_table(saved(text)).grid == FRUIT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("货品,售价\n奶酪,€7.50\n火腿,€12", "gbk"),
        ("货品,售价€\n奶酪,7.50\n火腿,12", "gbk"),
        ("item,price\ncheese,€7.50\nham,€12", "gbk"),
        ("item,price\ncafé,€7.50\ncrème,€12", "cp1252"),
        ("货品,售价\n一级奶酪,€7.50\n火腿,€12", "utf-8"),
    ],
)
def test_the_euro_sign(saved, text, encoding):
    euro = b"\x80" if encoding == "gbk" else "€".encode(encoding)
    content = euro.join(part.encode(encoding) for part in text.split("€"))
    assert read_table(saved(content)).grid == tuple(tuple(line.split(",")) for line in text.split("\n"))


@pytest.mark.parametrize(
    "line",
    [
        "{}\t,{}\t,{}\t",
        "\t{},\t{},\t{}",
        '"{}"\t,"{}" ,"{}"\t,',
        '\t"{}",\t"{}",\t"{}"',
        '"\t{}","\t{}","\t{}"',
        "{}\t;{}\t;{}",
        "`{},`{},`{}",
        "{},`{},{}",
    ],
)
@pytest.mark.parametrize("header", ["商户,单号,金额", None])
def test_padded_and_marked_cells(saved, line, header):
    rows = (("商户", "单号", "金额"), ("面馆", "0042", "18.00"), ("书店", "0043", "52.50"), ("药房", "0044", "9.90"))
    lines = [line.format(*row) for row in rows]
    lines[0] = header.replace(",", ";" if ";" in line else ",") if header else lines[0]
    assert read_table(saved("\r\n".join(lines))).grid == rows


def test_backticks_and_tabs_that_are_content_stay(saved):
    rows = (("键", "说明"), ("`ls`", '列出"a"\t,b'), ("`", "反引号"), ("~", "波浪号"), ("!", "叹号"))
    text = '键,说明\n`ls`,"列出""a""\t,b"\n`,反引号\n~,波浪号\n!,叹号'
    assert read_grids(saved(text))[0].grid == rows


@pytest.mark.parametrize(
    "above", ["卡号,6222\n户名,示例\n", "卡号：6222,户名：示例\n", "提示：请核对，并妥善保管\n" * 30]
)
@pytest.mark.parametrize("separator", ",\t|")
def test_lines_above_a_statement_may_be_narrower_than_it(saved, above, separator):
    rows = (("日期", "摘要", "金额"), ("2025-05-03", "餐饮", "22.00"), ("2025-05-08", "出行", "1.50"))
    grid = read_grids(saved(above.replace(",", separator) + "\n".join(map(separator.join, rows))))[0].grid
    assert grid[-3:] == rows


def test_rows_keep_their_numbers_after_blank_lines(saved):
    table = read_table(saved("\n\n\n品名,数量\n\n\n\n苹果,3\n梨,4"))
    assert table.source_map.at(1, 1) == (8, 2)


def test_cells_stay_as_written(saved):
    table = read_table(saved('区号,证号,代码,站台\n0571,900000000000000123,NA,"1,3"\n'))
    assert table.rows == (("0571", "900000000000000123", "NA", "1,3"),)


def test_any_cells_survive_any_separator(tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        cells = ("".join(rng.choices('茶叶a1,;"\t\n ', k=rng.randint(0, 5))) for _ in range(99))
        rows = [("名称", "产地", "备注"), *((f"甲{next(cells)}乙", f"丙{next(cells)}丁", "戊") for _ in range(5))]
        with (tmp_path / "table.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=rng.choice(",;\t")).writerows(rows)
        assert read_table(tmp_path / "table.csv").grid == tuple(rows)


@pytest.mark.parametrize("above", ["销量表\n\n", "销量表,\n,\n", "销量表\n"])
def test_a_title_row_is_the_title(saved, above):
    table = read_table(saved(above + "品名,数量\n苹果,3"))
    assert (table.title, table.grid) == ("销量表", FRUIT)


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("月份,气温,\n,最高,最低\n五月,28,17", ("月份", "气温/最高", "气温/最低"), 1),
        ("商品,,销售\n品名,产地,数量\n苹果,山东,3", ("商品/品名", "商品/产地", "销售/数量"), 1),
        ("品名,重量\n,kg\n苹果,3", ("品名", "重量/kg"), 1),
        (",数量\n苹果,3\n梨,4", ("", "数量"), 2),
        ("品名,,数量\n苹果,山东,3\n梨,河北,4", ("品名", "", "数量"), 2),
        ("地区,2023,2024\n杭州,5,6", ("地区", "2023", "2024"), 1),
        ("苹果,3.5\n香蕉,4\n橙子,12", (), 3),
        ("姓名,王小山,李大海\n年龄,31,28\n城市,青岛,广州\n身高,198cm,205cm", ("姓名", "年龄", "城市", "身高"), 2),
        ("品名\n苹果\n梨", ("品名",), 2),
    ],
)
def test_headers(saved, text, header, rows):
    table = read_table(saved(text))
    assert (table.header, len(table.rows)) == (header, rows)


def test_two_tables_on_a_sheet(saved):
    tables = read_tables(saved("品名,数量\n苹果,3\n\n梨,4\n\n员工\n姓名,年龄,职务\n王小山,31,会计\n"))
    assert [(table.title, table.width, len(table.rows)) for table in tables] == [("table", 2, 2), ("员工", 3, 1)]


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame({"品名": ["苹果", None], "数量": [3, None], "日期": [date(2024, 5, 1), None]}, index=[7, 9])
    frame["占比"] = pd.Series([0.1, None], index=[7, 9], dtype="float32")
    expected = (("品名", "数量", "日期", "占比"), ("苹果", "3", "2024-05-01", "0.1"), ("", "", "", ""))
    for variant in (frame, frame.set_index("品名"), frame.convert_dtypes()):
        variant.to_parquet(tmp_path / "table.parquet")
        assert from_frame(variant).grid == read_table(tmp_path / "table.parquet").grid == expected
    assert from_frame(pd.DataFrame([[1, 2]])) == Table((("1", "2"),))


def test_stored_tables_read_back(tmp_path):
    table = Table((("甲", "甲"), ("乙", "丙")), 1, 1, ((0, 0, 0, 1),), "题", "节")
    pq.write_table(pa.table(to_columns([table]), schema=pa.schema(TABLE_FIELDS)), tmp_path / "shard.parquet")
    assert read_tables(tmp_path / "shard.parquet") == [table]


def test_json_records(saved):
    table = read_table(saved('{"品名": "苹果", "单价": 1.50}\n\n{"品名": null, "号": 900000000000000123}', "t.jsonl"))
    assert table.grid == (("品名", "单价", "号"), ("苹果", "1.50", ""), ("", "", "900000000000000123"))


def test_inline_tables():
    table = from_json({"header": ["产地", "数量"], "rows": [["浙江", 3], [None]], "merges": [[0, 0, 1, 0]]})
    assert table.rows == (("浙江", "3"), ("浙江", ""))
    assert from_json(to_json(table)) == table
    for bad in ([], {"rows": ["a"]}, {"header": ["a"], "rows": [[1, 2]]}, {"rows": [[1]], "merges": [[0, 0, 1, 0]]}):
        with pytest.raises(FewtabError):
            from_json(bad)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "品名,数量\n苹果,3\n梨,1,200\n桃,5", "line 3 has 3 cells"),
        ("t.csv", '品名,数量\n"苹果,3\n梨,4', "line 2: a quotation mark"),
        ("t.csv", "name,address\nBob,1 Main St, Leeds\nAnn,2 High St, York", "line 2 has 3 cells"),
        ("t.csv", b"", "empty"),
        ("t.csv", bytes(range(256)) * 4, "not text"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "not a readable XLS workbook"),
        ("t.xlsx", b"PK\x03\x04", "not a readable XLSX"),
        ("t.parquet", "a", "not a readable Parquet"),
        ("t.jsonl", '{"a": 1}\n{', "line 2"),
        ("t.html", "<p>没有表格", "holds no table"),
    ],
)
def test_bad_files_are_refused_by_name_and_cause(saved, name, content, cause):
    with pytest.raises(FewtabError, match=f"{name}: .*{cause}"):
        read_table(saved(content, name))


def test_extract_goes_on_past_a_bad_file(saved, capsys):
    page = saved("<title>竹椅</title><table><tr><th>材质<td>竹<tr><th>产地<td>安吉</table>", "no-suffix")
    assert main(["extract", "missing.csv", str(page)]) == 1
    out, err = capsys.readouterr()
    record = json.loads(out)
    assert (record["title"], record["header"], record["rows"]) == ("竹椅", ["材质", "产地"], [["竹", "安吉"]])
    assert err == "fewtab: missing.csv: no such file\n"


def test_extract_prints_what_lies_around_the_cells_and_reads_it_back(saved, capsys):
    path = saved("销售表\n单位：万元\n门店,收入\n东湖店,30\n西溪店,12\n合计,42\n注：未经审计\n")
    assert main(["extract", str(path)]) == 0
    line = capsys.readouterr().out
    record = json.loads(line)
    assert (record["remarks"], record["notes"]) == (["单位：万元"], ["注：未经审计"])
    assert (record["row_roles"], record["units"]) == (["data", "data", "total"], ["", "万元"])
    assert to_json(read_table(saved(line, "t.jsonl"))) | {"file": str(path)} == record
