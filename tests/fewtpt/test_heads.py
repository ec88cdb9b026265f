from pathlib import Path
from random import Random

import pytest
import torch

from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.heads.qa import QAHead
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.storage import load_model
from fewtab.problems.example import Example
from fewtab.tables.table import Table

TALL = Table.from_rows(["品名", "价格"], [[f"茶{row}", str(1000 + row)] for row in range(400)])


@pytest.fixture
def model():
    return load_model(Path(__file__).parents[1] / "release/v1/models/fewtpt")


@pytest.mark.parametrize("label", [(399, 0), "茶399"])
def test_an_answer_outside_the_cut_is_skipped_and_not_taught_as_no_answer(model, label, caplog):
    question = Example(TALL, "哪个最贵", label)
    assert 400 not in model.encoder(TALL, question.text).cells.rows
    adapted = adapt(model, {"qa": [question]}, (), AdaptSettings(min_steps=2, max_steps=2, batch_size=1), 0)
    torch.testing.assert_close(adapted.model.heads["qa"].state_dict(), model.model.heads["qa"].state_dict())
    assert "skipped 1 training examples" in caplog.text


def test_only_a_question_without_a_label_is_taught_as_no_answer(model):
    encoded = model.encoder(TALL, "茶7的价格")
    assert QAHead.target(Example(TALL, "茶7的价格"), encoded).nonzero()[0].tolist() == [0]
    (option,) = QAHead.target(Example(TALL, "茶7的价格", (7, 1)), encoded).nonzero()[0]
    assert encoded.cells.texts[option - 1] == "1007"


def test_a_no_answer_negative_is_never_the_table_that_has_the_answer():
    grids = [[["龙井", "杭州"], ["毛峰", "黄山"]], [["苹果", "五元"], ["香蕉", "三元"]]]
    tables = [Table.from_rows([], grid) for grid in grids]
    questions = [Example(table, f"{table.rows[0][0]}如何", (0, 1)) for table in tables] * 50
    negatives = QAHead.finetuning_examples(questions, Random(0))
    assert negatives
    assert all(example.label is None and example.table.rows[0][0] not in example.text for example in negatives)


def test_new_classes_replace_the_calibration_of_classification_alone(model):
    adapted = adapt(model, {"classification": [Example(TALL, "", ("茶",))]}, ["茶", "酒"], AdaptSettings(), 0)
    assert adapted.labels("classification") == ("茶", "酒") != model.labels("classification")
    assert model.calibration.keys() - adapted.calibration.keys() == {"classification"}
