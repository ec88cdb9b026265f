from random import Random

import pytest

from fewtab.datasets.sql import one_table_label

HEADERS = {"茶叶": ("茶叶id", "品名", "产地", "单价(元)", "GDP"), "门店": ("门店id", "茶叶id", "品名", "城市")}


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        ("select 品名 from 茶叶 where 产地 = '品名' order by gdp desc limit 1", ("品名", "产地", "GDP")),
        ("SELECT AVG(\"单价(元)\") FROM \"茶叶\" WHERE \"产地\" IN ('安吉', 'it''s from 门店');", ("产地", "单价(元)")),
        ("select 品名 from 茶叶 group by 产地 having sum(GDP) > 2", ("品名",)),
        (
            "select 品名 from 茶叶 where GDP > 30% and 产地 != 3号 and 茶叶id > 08:30:00",
            ("茶叶id", "品名", "产地", "GDP"),
        ),
        ("select count(*) from 茶叶 group by 产地", ("产地",)),
        ("select T1.品名 from 茶叶 AS T1 where T1.GDP > ( select avg ( GDP ) from 茶叶 )", ("品名", "GDP")),
        ('SELECT "品名" FROM (SELECT * FROM "茶叶" ORDER BY "GDP") AS top ORDER BY "产地"', ("品名", "产地", "GDP")),
        ("select 茶叶.品名 from 茶叶 where TIME_NOW - 茶叶.GDP == 3.5", ("品名", "GDP")),
    ],
)
def test_labels_are_the_select_where_and_order_columns(sql, columns):
    assert one_table_label(sql, HEADERS) == ("茶叶", columns)


@pytest.mark.parametrize(
    "sql",
    [
        "select * from 茶叶",
        "select t1.品名 from 茶叶 as t1 join 门店 as t2 on t1.茶叶id = t2.茶叶id",
        "select 品名 from 茶叶 union select 品名 from 门店",
        "select 产地 from 茶叶 where 茶叶id in (select a.茶叶id from 门店 as a join 茶叶 as b on a.品名 = b.品名)",
        "select 品名 from 仓库",
        "",
    ],
)
def test_other_queries_have_no_label(sql):
    assert one_table_label(sql, HEADERS) is None


def test_any_run_of_words_gives_nothing_or_columns_of_one_table():
    rng = Random(0)
    words = ["select", "from", "where", "(", ")", "as", "join", "'", '"', ".", "t1", *HEADERS, *HEADERS["门店"]]
    labels = [one_table_label("select " + " ".join(rng.choices(words, k=9)), HEADERS) for _ in range(3000)]
    assert any(labels)
    assert all(set(columns) <= set(HEADERS[table]) for table, columns in filter(None, labels))
