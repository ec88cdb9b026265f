"""Quantities, and the units and row roles of tables that were not read from a sheet."""

from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from fewtab.tables.quantities import Quantity, find_quantities, parse_quantity, parse_unit
from fewtab.tables.roles import row_roles
from fewtab.tables.table import Table
from fewtab.tables.units import column_units


def table_of(text: str, **fields) -> Table:
    header, *rows = (line.split("|") for line in text.split("\n"))
    return replace(Table.from_rows(header, rows), **fields)


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("5k", 5e3, "k"),
        ("$5M", 5e6, "$M"),
        ("€1.2bn", 1.2e9, "€bn"),
        ("5m", 5, "m"),
        ("$5m", 5e6, "$m"),
        ("65W", 65, "W"),
        ("1.5w", 15000, "w"),
        ("2千克", 2, "千克"),
        ("3.5万元", 35000, "万元"),
        ("一万二", 12000, "万"),
        ("（120）", -120, ""),
        ("($1,200.50)", -1200.5, "$"),
        ("(12.5%)", -12.5, "%"),
        ("-¥30", -30, "¥"),
        ("¥-30", -30, "¥"),
        ("120.00-", -120, ""),
        ("百分之十", 10, "%"),
        ("１２％", 12, "%"),
        ("8元/斤", 8, "元/斤"),
        ("90㎡", 90, "㎡"),
        ("USD 40", 40, "USD"),
        ("2 million", 2e6, "million"),
        ("300dpi", 300, "dpi"),
    ],
)
def test_a_cell_keeps_its_unit_and_scale(cell, value, unit):
    quantity = parse_quantity(cell)
    assert (quantity.value, quantity.written_unit) == (value, unit)
    assert parse_unit(unit) or unit == "dpi"


@pytest.mark.parametrize(
    "cell", ["", "0571", "三星", "2024-05-01", "138-0000-0104", "12AB", "3号线", "A12", "5 Main St"]
)
def test_codes_and_names_are_not_quantities(cell):
    assert parse_quantity(cell) is None


@pytest.mark.parametrize(
    ("cell", "unit", "value"),
    [
        ("500克", "千克", 0.5),
        ("3斤", "kg", 1.5),
        ("35000元", "万元", 3.5),
        ("300万", "万元", 300),
        ("300", "万元", 300),
        ("1.1万", "元", 11000),
        ("$5M", "thousands of USD", 5000),
        ("5‰", "%", 0.5),
        ("8元/斤", "元/kg", 16),
        ("8元", "元/件", 8),
        ("90分钟", "小时", 1.5),
        ("5kg", "元", None),
        ("$5", "元", None),
    ],
)
def test_conversion(cell, unit, value):
    assert parse_quantity(cell).to(unit) == value


def test_conversion_there_and_back():
    rng = Random(0)
    for _ in range(300):
        first, second = rng.sample(rng.choice([["克", "斤", "lb", "万吨"], ["元", "亿元", "¥", "RMB'000"]]), 2)
        value = round(rng.uniform(-1e4, 1e4), 2)
        assert Quantity(Quantity(value, first).to(second), second).to(first) == pytest.approx(value)


def test_quantities_in_a_sentence():
    text = "2024年5月1日卖了3.5万元，重2千克，占百分之十，costs $5M or 5k, 3 orders of 12 kg at 8元/斤"
    assert [(text[start:end], quantity.value, quantity.unit) for start, end, quantity in find_quantities(text)] == [
        ("3.5万元", 35000, "元"),
        ("2千克", 2, "千克"),
        ("百分之十", 10, "%"),
        ("$5M", 5e6, "$"),
        ("5k", 5e3, ""),
        ("3", 3, ""),
        ("12 kg", 12, "kg"),
        ("8元/斤", 8, "元/斤"),
    ]


def test_any_text_is_parsed_without_error():
    rng = Random(0)
    pieces = [*"0159.,-()（）%$¥万亿千克元斤/每kMmW 十三点负²", "百分之", " million", "USD"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        if quantity := parse_quantity(text):
            assert quantity.to(quantity.unit) == quantity.value
        spans = find_quantities(text)
        assert all(before.end <= after.start for before, after in pairwise(spans))


def test_units_come_from_names_cells_and_remarks():
    table = table_of(
        "序号|门店(个)|收入|人数|增长率|重量（kg）|单价|Cost ($M)|报价|销量\n"
        "1|甲|30|4|0.1|2|8元|3|$4|8000\n2|乙|45|6|0.2|3|9元|4|€5|1.2万",
        remarks=("编制单位：甲公司", "金额单位：万元"),
    )
    assert column_units(table) == ("", "", "万元", "", "", "kg", "元", "$M", "", "")
    assert (
        column_units(table_of("Item|2023\nCash|4", title="Balance sheet (in thousands of USD)"))[1]
        == "thousands of USD"
    )
    assert column_units(table_of("地区|产值|人数|增速\n甲|3|4|5", remarks=("单位：亿元、人、%",))) == (
        "",
        "亿元",
        "人",
        "%",
    )


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("区|店|额\n东|甲|1\n东|乙|2\n东|小计|3\n西|丙|4\n西区小计||4\n合 计||7", "ddsdst"),
        ("Item|2024\nAssets|\nCash|5\nStock|6\nTotal assets|11\nDebts|\nLoans|2\nTax|1\nTotal debts|3", "hddshdds"),
        ("Firm|Sales\nShell|5\nBP|6\nTotal Energies|9", "ddd"),
        ("省|人口\n全国|30\n甲|10\n乙|20", "tdd"),
        ("品名|数量\n茶|3\n米|4\n|7", "ddt"),
        ("姓名|部门|电话\n张三||\n李四|财务|123\n王五||", "ddd"),
        ("项目|本期|上期\n一、收入||\n销售|5|4\n累计折旧|2|1\n平均|3.5|2.5", "hddt"),
    ],
)
def test_row_roles(text, roles):
    names = {"d": "data", "h": "section", "s": "subtotal", "t": "total"}
    assert row_roles(table_of(text)) == tuple(names[letter] for letter in roles)


def test_roles_and_units_follow_a_selection():
    table = table_of(
        "品名|重量\n茶|3\n米|4\n合计|7", row_roles=("data", "data", "total"), units=("", "kg"), notes=("注",)
    )
    part = table.with_cells({(0, 1): "2"}).selected([0, 1, 3], [1])
    assert (part.row_roles, part.units, part.notes) == (("data", "total"), ("kg",), ("注",))


def test_blanks_count_a_merged_region_once_and_stop_at_the_limit():
    table = Table.from_rows(["a", "b", "c"], [["", "", "x"], ["", "", ""], ["", "y", ""]], merges=[(0, 0, 1, 1)])
    assert table.blanks() == [(0, 0), (1, 2), (2, 0), (2, 2)]
    assert table.blanks(2) == [(0, 0), (1, 2)]
