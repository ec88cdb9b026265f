import json
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

import fewtab
from fewtab.errors import FewtabError
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.problems.examples_file import parse_example
from fewtab.tables.files import to_json
from tests.api.test_verbs import GAPS, TEAS, write_lines

V1 = Path(__file__).parents[1] / "release/v1"
QUESTION = "毛峰的价格是多少？"


@pytest.fixture
def model():
    """A tiny trained FewTPT and MuCeF."""
    return fewtab.load(V1 / "models")


def finetune(model, task, records, folder):
    """Returns the report and the new model."""
    folder.mkdir(exist_ok=True)
    report = model.finetune(task, write_lines(folder / "examples.jsonl", records), folder / "out")
    return report, fewtab.load(folder / "out")


def evaluate(model, task, records, folder):
    return model.evaluate(task, write_lines(folder / "unseen.jsonl", records))


def statements(samples):
    """For some cells of each table, a true statement and one with a value that the table lacks."""
    return [
        {"table": to_json(sample.table), "text": f"{row[0]}的{sample.table.header[1]}是{value}。", "label": label}
        for sample in samples
        for row in sample.table.rows[:2]
        for value, label in ((row[1], True), ("琥珀翡翠", False))
    ]


@pytest.fixture(scope="module")
def verifier(samples, tmp_path_factory):
    model = fewtab.load(V1 / "models")
    return finetune(model, "verification", statements(samples[:24]), tmp_path_factory.mktemp("verifier"))


def test_verify_accepts_true_statements_and_rejects_false_ones_about_unseen_tables(verifier, samples):
    unseen = statements(samples[24:40])
    verdicts = [verifier[1].verify(record["table"], record["text"])["prediction"] for record in unseen]
    assert np.mean([verdict is record["label"] for verdict, record in zip(verdicts, unseen, strict=True)]) >= 0.9


def test_the_other_verbs_give_exactly_what_they_gave(model, verifier):
    report, tuned = verifier
    assert report["kept"] == "finetuned"
    assert tuned.verify(TEAS, "毛峰的价格是90。") != model.verify(TEAS, "毛峰的价格是90。")
    request = [{"table": TEAS, "text": QUESTION}]
    for task in ("ask", "qa", "schema", "selection"):
        assert tuned.predict_records(task, request) == model.predict_records(task, request)
    assert tuned.fill(GAPS, "毛峰的价格是90。") == model.fill(GAPS, "毛峰的价格是90。")
    np.testing.assert_array_equal(tuned.embed(TEAS).rows, model.embed(TEAS).rows)


def test_classification_learns_new_labels_and_keeps_an_earlier_finetuning(verifier, samples, tmp_path):
    records = [
        {"table": to_json(sample.table), "label": [f"新{name}" for name in sample.domains]} for sample in samples[:50]
    ]
    report, tuned = finetune(verifier[1], "classification", records, tmp_path)
    scores = report["finetuned"]
    assert (report["kept"], report["split_by"]) == ("finetuned", "table")
    assert report["starting"]["high"] < scores["low"] <= scores["score"] <= scores["high"]
    assert set(tuned.classify(samples[0].table)["prediction"]) == {f"新{name}" for name in samples[0].domains}
    assert tuned.verify(TEAS, "毛峰的价格是90。") == verifier[1].verify(TEAS, "毛峰的价格是90。")


def labelled_tables(words, rng=None):
    """18 tables of two classes, each with its own header. With `rng`, the classes are random."""
    return [
        {
            "table": {"header": [words[i % 2]] * 2, "rows": [[words[i % 2], str(i)]]},
            "label": [rng.choice("甲乙丙丁") if rng else "甲乙"[i % 2]],
        }
        for i in range(18)
    ]


def test_a_language_is_added_to_the_finetuned_task_alone(model, tmp_path):
    records = labelled_tables(["camellia sinensis", "coffea arabica"])
    report, tuned = finetune(model, "classification", records, tmp_path)
    assert report["languages"] == ["en", "zh"]
    assert tuned.classify(records[0]["table"])["prediction"] == ["甲"]
    with pytest.raises(FewtabError, match="the text is English"):
        tuned.ask(TEAS, "What is the price of the tea?")


@pytest.mark.parametrize(
    "records",
    [labelled_tables(["camellia sinensis", "coffea arabica"], Random(0)), labelled_tables(["чай", "кофе"])],
    ids=["not learned", "not told apart from other languages"],
)
def test_a_language_is_not_added_unless_it_is_known_and_learned(model, tmp_path, records, caplog):
    report, tuned = finetune(model, "classification", records, tmp_path)
    assert (report["kept"], report["languages"]) == ("finetuned", ["zh"])
    assert "will still refuse" in caplog.text
    with pytest.raises(FewtabError, match="this FewTPT reads Chinese"):
        tuned.classify(records[0]["table"])


def questions(samples):
    return [{"table": to_json(s.table), "text": text, "label": label} for s in samples for text, label in s.questions]


def test_a_finetuned_model_gets_a_new_threshold_and_no_stale_dev_scores(model, samples, tmp_path, monkeypatch):
    monkeypatch.setattr("fewtab.api.tasks.AdaptSettings", lambda: AdaptSettings(epochs=0, min_steps=0))  # a tie
    model.fewtpt.no_answer_threshold = 100.0
    model.fewtpt.card = replace(model.fewtpt.card, dev={"dev_qa_accuracy": 12.0})
    records = questions(samples[:6])
    report, tuned = finetune(model, "qa", records, tmp_path)
    assert report["kept"] == "finetuned"
    assert sum(tuned.ask(record["table"], record["text"])["prediction"] is not None for record in records) >= 20
    assert "dev" not in tuned.cards["FewTPT for qa"]
    assert tuned.cards["FewTPT for qa"]["finetuned"][0]["examples"] == 24


def test_a_table_without_a_header_is_never_its_own_negative(model, samples, monkeypatch):
    supports = []
    monkeypatch.setattr("fewtab.api.tasks.adapt", lambda start, support, *_, **__: supports.append(support) or start)
    qa = model.task_model("qa")
    records = [r | {"table": {"header": [], "rows": r["table"]["rows"]}} for r in questions(samples[:2])] * 25
    examples = [parse_example(record, "qa") for record in records]
    qa.trained(examples, ())
    negatives = {(example.table, example.text) for example in supports[0]["qa"] if example.label is None}
    assert negatives
    assert not negatives & {(example.table, example.text) for example in examples}


def test_the_starting_model_is_kept_if_it_is_better(model, samples, tmp_path, monkeypatch):
    ruinous = AdaptSettings(min_steps=2, max_steps=2, learning_rate=1)
    monkeypatch.setattr("fewtab.api.tasks.AdaptSettings", lambda: ruinous)
    monkeypatch.setattr("fewtab.fewtpt.adaptation._FULL_RATE_STEPS", 1)
    records = questions(samples[:20])[::4]
    report, tuned = finetune(model, "qa", records, tmp_path)
    assert report["kept"] == "starting"
    assert tuned.predict_records("qa", records) == model.predict_records("qa", records)
    assert json.loads((tmp_path / "out/finetune.json").read_text())["kept"] == "starting"


def test_fill_learns_which_of_two_numbers_is_meant(model, tmp_path):
    def records(numbers):
        table = TEAS | {"rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", None]]}
        return [
            {"table": table | {"title": f"表{n}"}, "text": f"毛峰的价格是{n}，折后{n - 7}。", "label": [n - 7]}
            for n in numbers
        ]

    report, tuned = finetune(model, "fill", records(range(20, 60)), tmp_path)
    before, after = (evaluate(m, "fill", records(range(60, 70)), tmp_path)["exact_match"] for m in (model, tuned))
    assert report["kept"] == "finetuned"
    assert after >= before + 50


def test_selection_moves_towards_a_preference_that_the_words_do_not_show(model, samples, tmp_path):
    def records(chosen):
        return [
            {"table": to_json(table), "text": sample.questions[0][0], "label": label, "query_id": sample.id}
            for sample in chosen
            for table, label in ((replace(sample.table, title="最新"), True), (replace(sample.table, title=""), False))
        ]

    report, tuned = finetune(model, "selection", records(samples[:30]), tmp_path)
    unseen = write_lines(tmp_path / "unseen.jsonl", records(samples[30:50]))
    before, after = (np.array([line["score"] for line in m.predict("selection", unseen)]) for m in (model, tuned))
    assert report["kept"] == "finetuned"
    assert np.mean((after - before)[::2] > (after - before)[1::2]) >= 0.9


def test_a_folder_that_version_1_finetuned_can_be_finetuned_again(tmp_path):
    start = fewtab.load(V1 / "tuned")
    _, tuned = finetune(start, "classification", labelled_tables(["绿茶", "咖啡"]), tmp_path)
    assert len(tuned.cards["FewTPT for classification"]["finetuned"]) == 2
    assert tuned.ask(TEAS, QUESTION) == start.ask(TEAS, QUESTION)


def test_a_bad_examples_file_is_refused_by_line_before_training(model, tmp_path):
    good = {"table": GAPS, "text": "毛峰的价格是90。", "label": ["90", "70"]}
    with pytest.raises(FewtabError, match=r"(?s)line 2: label: it has 1 values.*line 4: text is missing"):
        finetune(model, "fill", [good, good | {"label": ["90"]}, good, {"table": GAPS}], tmp_path)
    assert not (tmp_path / "out").exists()


def test_only_an_earlier_result_is_replaced(model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FewtabError, match="already holds something else"):
        model.finetune("qa", tmp_path / "qa.jsonl", tmp_path / "missing" / "..")
    assert (tmp_path / "notes.txt").read_text() == "mine"
