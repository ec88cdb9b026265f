"""The Python names and the Learner interface that version 0.1's docs show, called as those docs call them."""

import json
from pathlib import Path

import pandas as pd
import pytest

import fewtab
from fewtab.corpus.store import read_corpus
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.example import Prediction, import_learner
from fewtab.fewtud.grid import execute, plan
from fewtab.fewtud.settings import GridSettings
from fewtab.tables import values
from fewtab.tables.files import from_frame, read_table, read_tables
from fewtab.tables.html import read_page
from tests.release.calls import TEAS

V1 = Path(__file__).parent / "v1"
QUESTION = "毛峰的价格是多少？"
MY_MODELS = '''
from collections import Counter

from fewtab.fewtud.example import Prediction


class Majority:
    def fit(self, task, support, labels, seed):
        """`support` is empty at N = 0. `labels` names the classes of a classification set."""
        answer = Counter(example.label for example in support).most_common(1)[0][0] if support else True
        return lambda examples: [Prediction(answer, confidence=0.5) for _ in examples]
'''


@pytest.fixture(scope="module")
def model():
    return fewtab.load(folder=str(V1 / "models"))


@pytest.fixture
def book(tmp_path):
    with pd.ExcelWriter(tmp_path / "teas.xlsx") as writer:
        pd.DataFrame({"甲": [1, 2], "乙": [3, 4]}).to_excel(writer, sheet_name="其他", index=False)
        frame = pd.DataFrame(TEAS["rows"], columns=TEAS["header"])
        frame.to_excel(writer, sheet_name="价目", index=False)
        frame.replace("黄山", None).to_excel(writer, sheet_name="待填", index=False)
    return tmp_path / "teas.xlsx"


def test_the_verbs_take_their_keywords(model, book, tmp_path):
    answer = model.ask(table=book, question=QUESTION, sheet="价目")
    found = [answer[key] for key in ("prediction", "cell", "header", "file", "sheet", "row", "column")]
    assert found == ["90", [1, 2], "价格", str(book), "价目", 3, "C"]
    assert 0 < model.verify(table=book, statement="毛峰的价格是90。", sheet="价目")["confidence"] <= 1
    assert "价格" in model.columns(table=book, question=QUESTION, sheet="价目")["prediction"]
    assert model.classify(table=book, sheet="价目")["prediction"]
    (hit,) = model.search(folder=V1 / "sheets", text="毛峰的价格", top=1)
    assert Path(hit["file"]).name == "teas.csv"
    vectors = model.embed(table=book, text="毛峰", sheet="价目")
    assert (vectors.table.ndim, len(vectors.rows), len(vectors.columns)) == (1, 3, 3)
    assert model.ask(model.table(source=book, sheet="价目"), QUESTION) == answer

    out = tmp_path / "filled.xlsx"
    record = model.fill(table=book, text="毛峰的产地是黄山。", out=out, sheet="待填", threshold=0)
    assert record["prediction"] == [read_table(out, "待填").rows[1][1]] == ["黄山"]
    (mark,) = json.loads((tmp_path / "filled.xlsx.filled.json").read_text("utf-8"))
    assert {"value", "confidence", "source", "span"} <= mark.keys()


def test_the_file_verbs_take_their_keywords(model, tmp_path):
    path = V1 / "examples/classification.jsonl"
    assert {"prediction", "confidence"} <= model.predict(task="classification", examples=path)[0].keys()
    assert model.evaluate(task="classification", examples=str(path)).keys() == {"macro_f1", "micro_f1"}
    lines = [{"table": {"header": ["甲乙"[i % 2]], "rows": [[i]]}, "label": ["甲乙"[i % 2]]} for i in range(12)]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = model.finetune(task="classification", examples=tmp_path / "labels.jsonl", out=tmp_path / "tuned")
    assert {"starting", "finetuned", "kept"} <= report.keys()
    assert fewtab.load(tmp_path / "tuned").classify(lines[1]["table"])["prediction"] == ["乙"]


def test_the_readers_give_tables(book):
    assert len(read_tables(book)) == 3
    frame = pd.DataFrame(TEAS["rows"], columns=TEAS["header"])
    (on_page,) = read_page(frame.to_html(index=False).encode()).tables
    for table in (read_table(path=book, sheet="价目"), from_frame(frame=frame), on_page.table):
        assert (list(table.header), list(map(list, table.rows))) == (TEAS["header"], TEAS["rows"])
    assert (values.cell_type("3.5万"), values.parse_number("3.5万")) == ("number", 35000)
    assert (values.column_type(["2020年3月5日"]), len(values.find_values("售价120元"))) == ("date", 1)


def test_a_corpus_record_has_its_fields():
    record = next(iter(read_corpus(V1 / "tpc")))
    assert len(record.row_relevance) == len(record.table.rows)
    assert isinstance(record.source, str)
    assert isinstance(record.is_local, bool)
    assert all(isinstance(text, str) for text in (*record.table.header, *record.snippets))


def test_the_documented_learner_runs_in_the_grid(tmp_path, monkeypatch):
    (tmp_path / "my_models.py").write_text(MY_MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    benchmark = Benchmark(V1 / "fewtud")
    runs = plan(benchmark, {"majority": ""}, GridSettings(sets=("verification",), shots=(0,)))
    (result,) = execute(runs, benchmark, import_learner("my_models:Majority", tmp_path), tmp_path / "runs")
    query = benchmark["verification"].query
    assert result.scores["accuracy"] == pytest.approx(100 * sum(example.label for example in query) / len(query))


@pytest.mark.parametrize(
    ("task", "label_type"),
    [("qa", tuple), ("verification", bool), ("selection", bool), ("schema", tuple), ("classification", tuple)],
)
def test_a_learner_gets_and_gives_plain_labels(task, label_type, tmp_path):
    class First:
        def fit(self, task, support, labels, seed):
            assert all(type(e.label) is label_type and isinstance(e.text, str) and e.table.grid for e in support)
            assert (bool(labels), seed) == (task == "classification", 0)
            label = json.loads(json.dumps(support[0].label))
            return lambda examples: [Prediction(label, confidence=0.5, score=len(e.table.rows)) for e in examples]

    benchmark = Benchmark(V1 / "fewtud")
    runs = plan(benchmark, {"first": ""}, GridSettings(sets=(task,), shots=(1,), draws=1))
    (result,) = execute(runs, benchmark, First, tmp_path)
    assert result.task == task
    assert all(0 <= score <= 100 for score in result.scores.values())
