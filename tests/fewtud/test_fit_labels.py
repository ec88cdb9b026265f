from random import Random

from fewtab.fewtud.fitting import training_labels
from fewtab.synthesis.replay import ask_which
from fewtab.tables.table import Table


def test_the_registered_model_learns_from_training_tables_only(sample):
    support = training_labels(sample, Random(0))
    held_out = {example.table for dataset in sample.sets.values() for example in (*dataset.dev, *dataset.query)}
    for task, examples in support.items():
        assert set(sample[task].train) <= set(examples)
        assert not held_out & {example.table for example in examples}
    assert support["classification"] == list(sample["classification"].train)
    replayed = support["verification"][len(sample["verification"].train) :]
    assert {(example.origin, example.label) for example in replayed} == {("generated", True), ("generated", False)}


def test_a_question_for_a_row_is_answered_by_the_name_in_the_row_that_has_the_value():
    table = Table.from_rows(["茶", "产地"], [["龙井", "杭州"], ["毛峰", "黄山"]])
    rng = Random(0)
    for question in (ask_which(table, rng) for _ in range(100)):
        row, column = question.label
        assert question.table.rows[row][column] == ("龙井" if "杭州" in question.text else "毛峰")
