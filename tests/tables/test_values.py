import random

import pytest

from fewtab.tables.text import cache_by_length
from fewtab.tables.values import cell_type, column_type, find_values, parse_date, parse_number

NUMBERS = {
    "3.5万": 35000, "1.2亿": 120000000, "1.1万": 11000, "1亿2000万": 120000000, "3万5": 35000, "2.5万亿": 2.5e12,
    "三百": 300, "三百五": 350, "三百零五": 305, "十五": 15, "两千零一十": 2010, "三点五万": 35000, "负三": -3,
    "壹万贰仟元整": 12000, "百分之三十": 30, "第三名": 3, "1,234.5": 1234.5, "12%": 12, "-0.5%": -0.5, "１２．５": 12.5,
    "180cm": 180, "5千克": 5, "约300万人": 3000000, "¥59.90": 59.9, "3200元/平方米": 3200, "1.5 million": 1500000,
    "3年": 3, "0": 0, "05": 5, "2024": 2024, "1.5E+3": 1500, "20多万": 200000, " 7 ": 7,
}  # fmt: skip
DATES = {
    "2024年5月1日": (2024, 5, 1), "二〇二四年五月二十一日": (2024, 5, 21), "2024-05-01": (2024, 5, 1),
    "2024/5/1 08:30": (2024, 5, 1), "2024.5.1": (2024, 5, 1), "2024年": (2024, None, None), "2024-05": (2024, 5, None),
    "5月1号": (None, 5, 1), "十二月": (None, 12, None), "公元前221年": (-221, None, None), "May 1, 2024": (2024, 5, 1),
    "1 September 2024": (2024, 9, 1), "Sep 2024": (2024, 9, None), "25/12/2024": (2024, 12, 25),
    "01/02/2024": (2024, None, None),
}  # fmt: skip


@pytest.mark.parametrize(("text", "number"), NUMBERS.items())
def test_numbers(text, number):
    assert (parse_number(text), parse_date(text), cell_type(text)) == (number, None, "number")


@pytest.mark.parametrize(("text", "date"), DATES.items())
def test_dates(text, date):
    assert (parse_date(text), parse_number(text), cell_type(text)) == (date, None, "date")


@pytest.mark.parametrize(
    "text", ["0571", "900000000000000123", "1,3", "NA", "万科", "三明", "三星", "五一", "3号线", "2023-02-30", "1.2.3"]
)
def test_codes_and_names_are_text(text):
    assert cell_type(text) == "text"


def test_column_type_ignores_placeholders():
    assert column_type(["3万", "--", "暂无", "12", ""]) == "number"
    assert column_type(["2024年5月", "2023-01-02", "待定"]) == "date"
    assert column_type(["3", "绿茶"]) == column_type([]) == "text"


def test_values_in_a_sentence():
    text = "哪一个三星店在2024年5月卖了3.5万台，一共三个人，增长-12%，排第二，高10-20米"
    assert [(text[v.start : v.end], v.value) for v in find_values(text)] == [
        ("2024年5月", (2024, 5, None)), ("3.5万", 35000), ("三", 3), ("-12%", -12), ("二", 2), ("10", 10), ("20", 20),
    ]  # fmt: skip


def spell(number):
    for power, name in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if number >= power:
            head, rest = divmod(number, power)
            return spell(head) + name + ("零" * (rest < power // 10) + spell(rest) if rest else "")
    return "零一二三四五六七八九"[number]


def test_every_spelled_number_reads_back():
    rng = random.Random(0)
    for _ in range(2000):
        number = int("".join(rng.choices("0001234567890", k=rng.randint(1, 12))))
        assert parse_number(spell(number)) == number, spell(number)


def test_any_text_gives_ordered_spans():
    rng = random.Random(0)
    pieces = [*"0123456789.,-/ 年月日万亿千百十三零点多负%１．e+", "May ", " million", "公元前"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 12)))
        edges = [edge for value in find_values(text) for edge in value[:2]]
        assert edges == sorted(edges)
        assert (cell_type(text) == "number") == (parse_number(text) is not None)


def test_a_cache_keeps_no_long_text():
    calls = []
    cached = cache_by_length(calls.append)
    for text in ("short", "long" * 200) * 2:
        cached(text)
    assert calls == ["short", "long" * 200, "long" * 200]
