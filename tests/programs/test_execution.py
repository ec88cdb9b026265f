from random import Random

import pandas as pd
import pytest

from fewtab.programs import language as ast
from fewtab.programs.execution import NoResult, execute
from fewtab.programs.relation import relation_of
from fewtab.programs.sql import to_sql
from fewtab.tables.periods import Period
from fewtab.tables.table import Table

HEADER = ["单号", "日期", "区域", "产品", "数量", "金额（元）"]
ID, DATE, REGION, PRODUCT, COUNT, AMOUNT = range(6)


def ledger(rng, rows):
    return [
        [
            f"D{number:04}",
            f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            rng.choice(["东区", "西区", "南区"]),
            rng.choice(["台灯", "水杯", "雨伞", "毛巾"]),
            str(rng.randint(1, 9)),
            rng.choice([f"{rng.uniform(1, 900):.2f}"] * 9 + [""]),
        ]
        for number in range(rows)
    ]


def relation(header, rows, **more):
    return relation_of(Table.from_rows(header, rows, **more))


def equal_to(records, column, *values):
    return ast.Filter(column, "=", ast.OneOf(tuple(map(records.columns[column].values.index, values))))


def sampled_filters(rng, records, frame):
    """Random filters, and the rows of the frame that pandas finds for them."""
    filters, mask = [], pd.Series(True, frame.index)
    if rng.random() < 0.6:
        value = rng.choice(list(frame["区域"]))
        filters.append(equal_to(records, REGION, value))
        mask &= frame["区域"] == value
    if rng.random() < 0.5:
        comparison, bound = rng.choice([">", ">=", "<", "<=", "!="]), rng.randint(3, 7)
        filters.append(ast.Filter(COUNT, comparison, ast.Number(bound)))
        mask &= frame.eval(f"数量 {comparison} {bound}")
    if rng.random() < 0.5:
        first = rng.randint(1, 6)
        filters.append(ast.Filter(DATE, "=", Period.of_months(rng.choice([0, 2024]), first, first + 6)))
        mask &= frame["日期"].dt.month.between(first, first + 6)
    return tuple(filters), frame[mask]


@pytest.mark.parametrize("seed", range(25))
def test_a_sampled_program_agrees_with_pandas_in_any_order_of_rows(seed):
    rng = Random(seed)
    rows = ledger(rng, 200)
    frame = pd.DataFrame(rows, columns=HEADER).astype({"数量": int, "日期": "datetime64[ns]"})
    frame["金额"] = pd.to_numeric(frame["金额（元）"])
    total = ["合计", "", "", "", str(frame["数量"].sum()), f"{frame['金额'].sum():.2f}"]
    records = relation(HEADER, [*rows, total])
    filters, kept = sampled_filters(rng, records, frame)
    sums = ast.Group(PRODUCT, "value", ast.Aggregate("sum", AMOUNT, filters))
    months = ast.Group(DATE, "month", ast.Aggregate("count", None, filters))
    by_product = kept.dropna().groupby("产品")["金额"].sum()

    for shown in (records, relation(HEADER, [*rng.sample(rows, len(rows)), total])):
        for function in ("sum", "mean", "max", "min"):
            assert execute(ast.Aggregate(function, AMOUNT, filters), shown).number == pytest.approx(
                kept["金额"].agg(function)
            )
        assert execute(ast.Aggregate("count", None, filters), shown).number == len(kept)
        assert execute(ast.Aggregate("distinct", PRODUCT, filters), shown).number == kept["产品"].nunique()
        assert sorted(row[0] for row in execute(ast.Select((ID,), filters), shown).rows) == sorted(kept["单号"])
        assert dict(execute(sums, shown).rows) == pytest.approx(by_product.to_dict())
        assert [row[0] for row in execute(ast.Rank(sums, True, 1, 2), shown).rows] == list(by_product.nlargest(2).index)
        counts = {period.first // 100 % 100: count for period, count in execute(months, shown).rows}
        assert counts == kept["日期"].dt.month.value_counts().to_dict()


def test_subtotals_are_not_counted_twice_and_a_stated_total_is_preferred():
    rows = [
        ["东区", "台灯", "10"],
        ["东区", "水杯", "20"],
        ["小计", "", "30"],
        ["西区", "台灯", "5"],
        ["合计", "", "35.01"],
    ]
    records = relation(["区域", "产品", "金额"], rows)
    assert execute(ast.Aggregate("mean", 2, ()), records).number == pytest.approx(35 / 3)
    assert execute(ast.Aggregate("max", 2, ()), records).rows == [["20"]]
    assert execute(ast.Aggregate("sum", 2, (equal_to(records, 1, "台灯"),)), records).number == 15
    stated = execute(ast.Aggregate("sum", 2, ()), records)
    assert (stated.rows, stated.cell) == ([["35.01"]], (4, 2))


def test_a_merged_amount_counts_once():
    rows = [["D1", "台灯", "100"], ["D1", "水杯", "100"], ["D2", "雨伞", "7"]]
    records = relation(["单号", "产品", "运费"], rows, merges=[(0, 0, 1, 0), (0, 2, 1, 2)])
    assert execute(ast.Aggregate("sum", 2, ()), records).number == 107


def test_units_convert_or_the_sum_is_refused():
    weights = relation(["品名", "净重"], [["米", "2千克"], ["面", "500克"], ["油", "3千克"]])
    total = execute(ast.Aggregate("sum", 1, ()), weights)
    assert (total.number, total.unit) == (5.5, "千克")
    with pytest.raises(NoResult, match="mixed units"):
        execute(ast.Aggregate("sum", 1, ()), relation(["品名", "价格"], [["米", "$5"], ["面", "30元"]]))


def test_months_as_columns_take_the_same_programs():
    rows = [["台灯", "1", "2", "4", "7"], ["水杯", "10", "20", "40", "70"], ["合计", "11", "22", "44", "77"]]
    records = relation(["产品", "1月", "2月", "3月", "合计"], rows)
    lamp, february = equal_to(records, 0, "台灯"), ast.Filter(1, "=", Period.of_months(0, 2, 2))
    assert execute(ast.Select((2,), (lamp, february)), records).cell == (0, 2)
    assert execute(ast.Aggregate("sum", 2, (lamp, ast.Filter(1, "<", Period.of_months(0, 3, 3)))), records).number == 3
    for filters, cell in {(lamp,): (0, 4), (february,): (2, 2), (): (2, 4)}.items():
        assert execute(ast.Aggregate("sum", 2, filters), records).cell == cell
    assert execute(ast.Aggregate("max", 2, ()), records).rows == [["40"]]


def test_a_ranking_shows_all_that_tie_and_a_shared_name_shows_whose_each_value_is():
    records = relation(["姓名", "年龄"], [["李明", "30"], ["李明华", "41"], ["王芳", "41"]])
    oldest = ast.Rank(ast.Group(0, "value", ast.Aggregate("cell", 1, ())), descending=True)
    assert {row[0] for row in execute(oldest, records).rows} == {"李明华", "王芳"}
    both = ast.Select((1,), (equal_to(records, 0, "李明", "李明华"),))
    assert execute(both, records).rows == [["30", "李明"], ["41", "李明华"]]


def test_a_statement_about_no_record_has_no_verdict_and_a_false_one_says_what_the_table_has():
    records = relation(["姓名", "部门"], [["李明", "法务部"], ["王芳", "市场部"]])
    li, marketing = equal_to(records, 0, "李明"), equal_to(records, 1, "市场部")
    result = execute(ast.Statement(ast.Holds((li,), (marketing,), "some")), records)
    assert (result.truth, result.rows) == (False, [["法务部"]])
    assert execute(ast.Statement(ast.Holds((li,), (marketing,), "some"), negated=True), records).truth
    with pytest.raises(NoResult):
        execute(ast.Statement(ast.Holds((li, marketing), (marketing,), "some")), records)


def test_text_in_a_cell_or_header_stays_text():
    hostile = "x'; DROP TABLE t; --"
    records = relation(['名"称', "数量"], [[hostile, "1"], ["y", "2"], [hostile, "4"]])
    program = ast.Aggregate("sum", 1, (equal_to(records, 0, hostile),))
    assert execute(program, records).number == 5
    assert to_sql(program, records) == """SELECT SUM("数量") FROM t WHERE "名""称" = 'x''; DROP TABLE t; --'"""
