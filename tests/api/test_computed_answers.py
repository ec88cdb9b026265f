"""`ask` and `verify` with a program ranker. The tiny one is trained on the very texts that it is then asked."""

import json
import shutil
from dataclasses import replace

import pytest
from openpyxl import Workbook

import fewtab
from fewtab.cli.main import main
from fewtab.errors import FewtabError
from fewtab.fewtpt.ranking import training
from fewtab.fewtpt.ranking.ranker import ProgramRanker
from fewtab.fewtpt.ranking.settings import RankerSettings
from fewtab.programs.links import find_links
from fewtab.programs.relation import relation_of
from fewtab.programs.sketch import Use
from fewtab.synthesis.questions.examples import SketchExample
from fewtab.tables.files import from_json

SALES = {
    "header": ["品名", "区域", "金额（元）"],
    "rows": [["龙井", "华东", "120"], ["毛峰", "华东", "90.5"], ["普洱", "西南", "70"], ["合计", "", "280.5"]],
}
FILTER, CLAIM = Use("filter"), Use("claim", "=", 2)
TAUGHT = {
    "华东的金额一共是多少？": ({"operation": "sum", "target": 2}, [FILTER]),
    "What is the total amount of 华东?": ({"operation": "sum", "target": 2}, [FILTER]),
    "毛峰的金额是多少？": ({"operation": "select", "target": 2}, [FILTER]),
    "的毛峰金额是多少？": ({"operation": "select", "target": 2}, [FILTER]),
    "各区域的金额分别是多少？": ({"operation": "group", "target": 1, "measure": 2, "function": "sum"}, []),
    "西南的龙井金额是多少？": ({"operation": "select", "target": 2}, [FILTER, FILTER]),
    "祁红的金额是多少？": ({"operation": "missing"}, []),
    "毛峰的金额是95。": ({"operation": "holds"}, [FILTER, CLAIM]),
    "毛峰的金额是90.5。": ({"operation": "holds"}, [FILTER, CLAIM]),
    "祁红的金额是95。": ({"operation": "missing"}, []),
}


@pytest.fixture(scope="module")
def settings(tiny_backbone):
    return RankerSettings(str(tiny_backbone), 1, 32, 1, examples=300, steps=150, batch_size=10, learning_rate=1e-2)


@pytest.fixture(scope="module")
def folder(models, settings, tmp_path_factory):
    relation, examples = relation_of(from_json(SALES)), []
    for text, (slots, uses) in TAUGHT.items():
        links = find_links(text, relation)
        absent = ((0, 2),) * (slots["operation"] == "missing")
        choices = {slot: (value,) for slot, value in slots.items()}
        assert absent or len(links) == len(uses), text
        examples.append(SketchExample(relation, text, text.endswith("。"), links, choices, tuple(uses), absent))
    ranker = training.untrained_ranker(settings)
    training.train_ranker(ranker, training.encode_examples(ranker, examples))
    folder = shutil.copytree(models, tmp_path_factory.mktemp("computing") / "models")
    ranker.save(folder / "fewtpt/programs")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return fewtab.load(folder)


def test_a_sum_comes_with_its_unit_evidence_program_and_explanation(model):
    record = model.ask(SALES, "华东的金额一共是多少？")
    assert record | {"confidence": 1} == {
        "prediction": "210.5",
        "cell": None,
        "confidence": 1,
        "values": [[210.5]],
        "unit": "元",
        "evidence": [[0, 2], [1, 2]],
        "evidence_count": 2,
        "program": """SELECT SUM("金额（元）") FROM t WHERE "区域" = '华东'""",
        "explanation": "区域 = 华东 的 2 行，金额（元） 求和",
    }
    english = model.ask(SALES, "What is the total amount of 华东?")
    assert english["explanation"] == "sum of 金额（元）, in the 2 rows where 区域 = 华东"


def test_one_cell_keeps_its_place_and_has_no_program(model):
    record = model.ask(SALES, "毛峰的金额是多少？")
    assert [record[key] for key in ("prediction", "cell", "header", "program")] == ["90.5", [1, 2], "金额（元）", None]


def test_a_declined_question_names_what_the_table_lacks(model):
    assert model.ask(SALES, "祁红的金额是多少？")["reason"] == "表中没有“祁红”"
    assert model.ask(SALES, "西南的龙井金额是多少？")["reason"] == "表中没有 品名 = 龙井 且 区域 = 西南 的行"
    with pytest.raises(FewtabError, match="neither Chinese nor English"):
        model.ask(SALES, "Сколько стоит чай?")


def test_verify_is_true_false_or_cannot_tell(model):
    true, false, unknown = (model.verify(SALES, text) for text in list(TAUGHT)[-2:-4:-1] + list(TAUGHT)[-1:])
    assert (true["prediction"], false["prediction"], unknown["prediction"]) == (True, False, None)
    assert false["explanation"].endswith("表中是 90.5")


def test_served_requests_decline_as_the_verbs_do_and_predict_still_guesses(model):
    question, statement = ({"table": SALES, "text": text} for text in ("祁红的金额是多少？", "祁红的金额是95。"))
    assert model.predict_records("ask", [question])[0]["prediction"] is None
    assert model.predict_records("verify", [statement])[0]["prediction"] is None
    assert model.predict_records("qa", [question])[0]["prediction"] is not None
    assert model.predict_records("verification", [statement])[0]["prediction"] in (True, False)


def test_a_workbook_answers_from_the_named_sheet_and_declines_when_its_sheets_differ(model, tmp_path):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, amount in (("1月", "90.5"), ("2月", "80")):
        sheet = workbook.create_sheet(name)
        for row in [SALES["header"], SALES["rows"][0], ["毛峰", "华东", amount], SALES["rows"][2]]:
            sheet.append(row)
    workbook.save(tmp_path / "sales.xlsx")
    record = model.ask(tmp_path / "sales.xlsx", "二月的毛峰金额是多少？")
    assert (record["prediction"], record["sheet"]) == ("80", "2月")
    record = model.ask(tmp_path / "sales.xlsx", "毛峰的金额是多少？")
    assert (record["prediction"], [other["prediction"] for other in record["alternatives"]]) == (None, ["90.5", "80"])


def test_the_command_prints_several_rows_as_a_table(folder, tmp_path, capsys):
    (tmp_path / "sales.json").write_text(json.dumps(SALES))
    assert main(["ask", str(tmp_path / "sales.json"), "各区域的金额分别是多少？", "--model", str(folder)]) == 0
    first, *rest = capsys.readouterr().out.splitlines()
    assert first.startswith("2 rows in 元  (confidence ")
    assert rest == ["  全部 3 行，按 区域 分组，金额（元） 求和", "  华东  210.5", "  西南  70"]


def test_training_on_generated_questions_learns_and_sets_a_threshold(settings, records, tmp_path):
    ranker = training.untrained_ranker(replace(settings, steps=60))
    train, dev = training.generate_examples((record.table for record in records), ranker.settings)
    assert not {example.relation for example in train} & {example.relation for example in dev}
    losses = []
    training.train_ranker(
        ranker, training.encode_examples(ranker, train), log=lambda _, means: losses.append(means["loss"])
    )
    assert sum(losses[-10:]) < 0.7 * sum(losses[:10])
    scores = training.calibrate_ranker(ranker, dev)
    ranker.save(tmp_path / "ranker")
    loaded = ProgramRanker.load(tmp_path / "ranker")
    assert (loaded.dev_scores, loaded.threshold) == (scores, ranker.threshold)
    assert loaded.threshold >= 0.5
