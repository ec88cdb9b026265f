import re
from random import Random

import pytest

from fewtab.synthesis.arrangements import excerpt, rearranged, under_contrasts, without_answer
from fewtab.synthesis.sample import labelled_sample
from fewtab.synthesis.zh.mentions import as_relation, mention_columns
from fewtab.synthesis.zh.questions import ask_about, identify
from fewtab.synthesis.zh.statements import state_about
from fewtab.tables.table import Table


@pytest.fixture(scope="module")
def tables():
    return [sample.table for sample in labelled_sample(seed=0, tables=32)]


def answer(example):
    return example.table.rows[example.label[0]][example.label[1]]


def test_every_arrangement_keeps_the_answer_and_whole_merges(tables):
    rng, shapes = Random(0), set()
    for table in tables * 20:
        source = rng.choice([table, under_contrasts(table, rng), excerpt(table, rng, 1, 8)])
        question = ask_about(source, rng)
        moved = rearranged(question, rng)
        assert answer(moved) == answer(question)
        assert moved.origin == "generated"
        grid = moved.table.grid
        assert len({len(row) for row in grid}) == 1
        for top, left, bottom, right in moved.table.merges:
            assert len({cell for row in grid[top : bottom + 1] for cell in row[left : right + 1]}) == 1
        shapes.add((moved.table.header_rows, bool(moved.table.merges)))
    assert len(shapes) >= 4


def test_the_keys_of_a_row_fit_no_other_row():
    rng = Random(1)
    for _ in range(300):
        table = Table.from_rows(
            list("甲乙丙丁"), [[rng.choice("红绿蓝") + name for name in "一二三四"] for _ in range(5)]
        )
        if keys := identify(table, 2, 3, rng):
            assert 3 not in keys
            assert [row for row in range(5) if all(table.rows[row][k] == table.rows[2][k] for k in keys)] == [2]


def test_a_question_without_answer_lacks_the_row_or_the_column(tables):
    rng = Random(2)
    for table in tables:
        question = ask_about(table, rng)
        lacking = without_answer(question, rng)
        row, column = question.label
        assert lacking.label is None
        assert table.rows[row] not in lacking.table.rows
        assert len(lacking.table.rows) < len(table.rows) or table.header[column] not in lacking.table.header


def test_statements_are_true_exactly_when_the_table_says_so():
    rng, table = Random(3), Table.from_rows(["产地"], [["杭州"]], title="龙井")
    statements = [state_about(table, rng, {"产地": ["黄山"]}) for _ in range(300)]
    about_places = [s for s in statements if s and ("杭州" in s.text or "黄山" in s.text)]
    assert len(about_places) > 100
    for statement in about_places:
        denies = any(word in statement.text for word in ("不是", "无关", "没有", "从未"))
        assert statement.label == (("杭州" in statement.text) != denies), statement.text


def test_requests_name_columns_of_their_table(tables):
    rng = Random(4)
    for table in tables * 5:
        relation = as_relation(table, rng)
        request = mention_columns(relation, rng)
        assert request.label
        assert set(request.label) <= set(relation.header)


@pytest.mark.parametrize("generate", [ask_about, state_about, mention_columns])
def test_odd_tables_give_an_example_or_none(generate):
    rng, made = Random(5), 0
    for _ in range(400):
        cells = ["", " ", "—", "（）", "0", "{}", "a|b", "，", "1e400", "2024年", "茶"]
        grid = [[rng.choice(cells) for _ in range(3)] for _ in range(rng.randint(1, 4))]
        if example := generate(Table.from_rows(grid[0], grid[1:]), rng):
            assert example.text
            made += 1
    assert made


def test_a_ranking_compares_amounts_in_one_unit():
    table = Table.from_rows(["品名", "重量"], [["绿茶", "500克"], ["红茶", "2千克"]])
    examples = filter(None, (state_about(table, Random(seed)) for seed in range(1500)))
    rankings = [e for e in examples if re.search("重量最[高大多]", e.text) and ("绿茶" in e.text) != ("红茶" in e.text)]
    assert rankings
    assert all(example.label == ("红茶" in example.text) for example in rankings)


@pytest.mark.parametrize("cell", ["无", "没有", "无。"])
def test_a_cell_that_says_none_lists_no_items(cell):
    rng, table = Random(6), Table.from_rows(["副作用"], [[cell]], title="此药")
    labels = {(example.text, example.label) for _ in range(3000) if (example := state_about(table, rng))}
    for claim, truth in {"没有副作用": True, "有副作用": False, "只有一个副作用": False}.items():
        assert {label for text, label in labels if text.rstrip("。") == f"此药{claim}"} == {truth}
