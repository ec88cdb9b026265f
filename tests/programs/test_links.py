import pytest

from fewtab.programs.links import find_links
from fewtab.programs.relation import relation_of
from fewtab.tables.periods import Period, find_periods, parse_period
from fewtab.tables.table import Table

ROWS = [
    ["PO-105", "南京恒达机械有限公司", "李明", "未付款", "Desk Lamp"],
    ["PO-10", "苏州瑞丰食品厂", "李明华", "已付款", "Kettle"],
    ["PO-7", "苏州瑞丰食品厂", "王芳", "已付款", "Kettle"],
]
RECORDS = relation_of(Table.from_rows(["单号", "客户", "业务员", "状态", "产品"], ROWS))


def linked(question, *kinds):
    return {
        (question[link.start : link.end], *(RECORDS.columns[link.column].values[code] for code in link.codes))
        for link in find_links(question, RECORDS)
        if link.kind in kinds
    }


@pytest.mark.parametrize(
    ("question", "kind", "expected"),
    [
        ("李明华签了几单", "whole", {("李明华", "李明华")}),
        ("ｐｏ-10是谁的", "whole", {("ｐｏ-10", "PO-10")}),
        ("PO-1是谁的", "whole", set()),
        ("How many kettles?", "whole", {("kettles", "Kettle")}),
        ("恒达机械买了什么", "part", {("恒达机械", "南京恒达机械有限公司")}),
        ("苏州瑞峰食品厂买了什么", "typo", {("苏州瑞峰食品厂", "苏州瑞丰食品厂")}),
        ("李明伟签了几单", "typo", set()),
        ("王芳丽的订单", "whole", set()),
        ("王芳平均每单多少", "whole", {("王芳", "王芳")}),
        ("还没给款的", "near", {("款", "未付款"), ("款", "已付款")}),
    ],
)
def test_spans_link_to_values(question, kind, expected):
    assert linked(question, kind) == expected


def test_a_value_is_found_in_the_last_of_many_rows():
    records = relation_of(Table.from_rows(["单号"], [[f"D{number}"] for number in range(50_000)]))
    (link,) = find_links("D49999呢", records)
    assert [records.columns[0].values[code] for code in link.codes] == ["D49999"]


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("超过3万的", [30_000]),
        ("一万二以上", [12_000]),
        ("3到5万之间", [30_000, 50_000]),
        ("top three", [3]),
        ("PO-105", []),
    ],
)
def test_numbers_are_linked_with_their_scale(question, values):
    assert [link.quantity.value for link in find_links(question, RECORDS) if link.kind == "number"] == values


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("3月5号", Period(305, 305)),
        ("2023年上半年", Period(20230101, 20230631)),
        ("Q3", Period(701, 931)),
        ("第四季度", Period(1001, 1231)),
        ("3到5月", Period(301, 531)),
        ("十一月份", Period(1101, 1131)),
        ("March 2024", Period(20240301, 20240331)),
        ("2024年3月", Period(20240301, 20240331)),
        ("2025E", Period(20250101, 20251231)),
    ],
)
def test_a_period_is_read_in_a_cell_and_in_a_sentence(text, period):
    assert parse_period(text) == period
    assert [span.period for span in find_periods(f"请问 {text} 的金额")] == [period]


def test_a_relative_period_counts_from_the_given_day():
    (last_month,), (last_march,) = find_periods("上个月"), find_periods("去年3月")
    assert last_month.period.resolved(20240115) == Period(20231201, 20231231)
    assert last_march.period.resolved(20240115) == Period(20230301, 20230331)
