import json

import pandas as pd
import pytest
import torch

import fewtab
from fewtab.cli.main import main
from fewtab.fewtpt.adaptation import FewTPTLearner
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.storage import load_model
from fewtab.problems.example import Example
from fewtab.problems.scoring import EvalSet

QUICK = AdaptSettings(min_steps=30, max_steps=30, learning_rate=3e-3)
TEAS = {"header": ["品名", "产地", "价格"], "rows": [["龙井", "杭州", "0571"], ["毛峰", "黄山", "90"]]}


def examples(samples, split, task):
    chosen = [sample for sample in samples if sample.split == split]
    if task == "classification":
        return [Example(sample.table, "", sample.domains) for sample in chosen]
    part = {"qa": "questions", "schema": "mentions", "verification": "statements"}[task]
    return [Example(sample.table, text, label) for sample in chosen for text, label in getattr(sample, part)]


def score(learner, samples, task, *, shots=True):
    labels = sorted({label for sample in samples for label in sample.domains})
    predictor = learner.fit(task, examples(samples, "train", task) if shots else [], labels, 0)
    eval_set = EvalSet(task, examples(samples, "query", task))
    return eval_set.score(eval_set.predict(predictor))


def test_the_pretrained_head_answers_without_any_example(pretrained, samples):
    assert score(FewTPTLearner(load_model(pretrained), QUICK), samples, "qa", shots=False)["accuracy"] > 60


@pytest.mark.parametrize(
    ("task", "metric"), [("qa", "accuracy"), ("schema", "micro_f1"), ("classification", "micro_f1")]
)
def test_tasks_are_learned_from_a_support_set(pretrained, samples, task, metric):
    assert score(FewTPTLearner(load_model(pretrained), QUICK), samples, task)[metric] > 70


def test_selection_ranks_the_right_table_first(pretrained, samples):
    def lists(split, wrong):
        chosen = [sample for sample in samples if sample.split == split]
        return [
            Example(chosen[index - shift].table, sample.questions[0][0], shift == 0, sample.id)
            for index, sample in enumerate(chosen)
            for shift in range(1 + wrong)
        ]

    eval_set = EvalSet("selection", lists("query", 9))
    predictor = FewTPTLearner(load_model(pretrained), QUICK).fit("selection", lists("train", 1), (), 0)
    assert eval_set.score(eval_set.predict(predictor))["r10_at_1"] > 80


@pytest.mark.parametrize("frozen_layers", [None, 1, 0])
def test_a_draw_leaves_the_pretrained_model_as_it_was(pretrained, samples, frozen_layers):
    learner = FewTPTLearner(load_model(pretrained), AdaptSettings(frozen_layers, min_steps=3, max_steps=3))
    before = {name: weight.clone() for name, weight in learner.pretrained.model.state_dict().items()}
    support, asked = examples(samples, "train", "verification"), examples(samples, "query", "verification")
    first, again = (learner.fit("verification", support, (), 0)(asked) for _ in range(2))
    assert first == again
    assert first != learner.fit("verification", [], (), 0)(asked)
    torch.testing.assert_close(learner.pretrained.model.state_dict(), before, rtol=0, atol=0)


def test_ask_takes_a_file_a_frame_or_a_record_and_answers_as_the_cell_is_written(pretrained, tmp_path):
    model, frame = fewtab.load(pretrained), pd.DataFrame(TEAS["rows"], columns=TEAS["header"])
    model.fewtpt.no_answer_threshold = -100
    frame.to_csv(tmp_path / "teas.csv", index=False, encoding="gbk")
    for table in (TEAS, frame, tmp_path / "teas.csv"):
        answer = model.ask(table, "龙井的价格是多少？")
        assert (answer["prediction"], answer["cell"]) == ("0571", [0, 2])
    model.fewtpt.no_answer_threshold = 100
    assert model.ask(TEAS, "龙井的价格是多少？")["prediction"] is None


def test_predict_and_evaluate_from_the_command_line(pretrained, tmp_path, capsys):
    lines = [{"table": TEAS, "text": "毛峰的产地是哪里", "label": label} for label in ("黄山", [0, 0])]
    (tmp_path / "qa.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert main(["predict", "qa", str(tmp_path / "qa.jsonl"), "--model", str(pretrained)]) == 0
    assert [json.loads(line)["cell"] for line in capsys.readouterr().out.splitlines()] == [[1, 1]] * 2
    assert main(["evaluate", "qa", str(tmp_path / "qa.jsonl"), "--model", str(pretrained), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"accuracy": 50.0}
