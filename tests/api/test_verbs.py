import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import fewtab
from fewtab.api import index
from fewtab.api.answers import Decline, NoAnswer, answer_record, first_answer
from fewtab.cli.main import main
from fewtab.errors import FewtabError

TEAS = {
    "header": ["品名", "产地", "价格"],
    "rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"], ["祁红", "祁门", "70"]],
}
GAPS = TEAS | {"rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", None], ["祁红", "", None]]}


@pytest.fixture(scope="module")
def model(models):
    model = fewtab.load(models)
    model.fewtpt.no_answer_threshold = -100
    return model


def write_lines(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    return path


def test_help_imports_no_heavy_library():
    code = "import sys; from fewtab.cli.main import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "pandas", "mlflow", "prefect", "pyarrow"} & set(loaded)


def test_an_answer_names_its_cell_as_the_file_does(model, tmp_path):
    (tmp_path / "teas.csv").write_text("茶叶价目;;\n\n品名;产地;价格\n龙井;杭州;120\n\n毛峰;黄山;90\n", "gbk")
    answer = model.ask(tmp_path / "teas.csv", "毛峰的价格是多少？")
    assert [answer[key] for key in ("prediction", "cell", "row", "column", "header")] == ["90", [1, 2], 6, "C", "价格"]
    frame = pd.DataFrame(TEAS["rows"], columns=TEAS["header"], index=[7, 9, 11])
    assert model.ask(frame, "毛峰的价格是多少？")["row"] == 9


def test_a_changed_file_is_read_again(model, tmp_path):
    for price in ("90", "95"):
        (tmp_path / "teas.csv").write_text(f"品名,价格\n龙井,120\n毛峰,{price}\n" + "\n" * int(price))
        assert model.ask(tmp_path / "teas.csv", "毛峰的价格是多少？")["prediction"] == price


def test_ask_refuses_a_sum_and_predict_still_guesses(model):
    question = {"table": TEAS, "text": "价格总共是多少？"}
    assert "arithmetic" in model.ask(TEAS, question["text"])["reason"]
    assert model.predict_records("ask", [question])[0]["prediction"] is None
    assert model.predict_records("qa", [question])[0]["prediction"] is not None


def test_another_language_is_refused_by_a_verb_and_flagged_by_predict(model):
    with pytest.raises(FewtabError, match="the text is English, and this FewTPT reads Chinese"):
        model.ask(TEAS, "What is the price of the tea?")
    with pytest.raises(FewtabError, match="this MuCeF reads Chinese"):
        model.fill(GAPS, "The price of the tea is 90.")
    assert "English" in model.predict_records("qa", [{"table": TEAS, "text": "What is the price?"}])[0]["warning"]


def test_embeddings_have_a_vector_for_each_row_and_column_of_any_table(model):
    small = model.embed(TEAS)
    assert (small.table.shape, small.rows.shape, small.columns.shape) == ((32,), (3, 32), (3, 32))
    np.testing.assert_allclose(model.embed(TEAS | {"rows": TEAS["rows"][::-1]}).rows[::-1], small.rows, atol=2e-2)
    large = model.embed({"header": [f"列{x}" for x in range(70)], "rows": [[f"茶{y}"] * 70 for y in range(9)]})
    assert (len(large.rows), len(large.columns)) == (9, 70)
    assert np.linalg.norm(large.rows, axis=1).min() > 0 < np.linalg.norm(large.columns, axis=1).min()


@pytest.fixture
def folder(tmp_path, samples):
    folder = tmp_path / "表格"
    (folder / "inner").mkdir(parents=True)
    for sample in samples[:20]:
        pd.DataFrame(sample.table.rows, columns=sample.table.header).to_csv(
            folder / f"{sample.id[-3:]}.csv".replace("/", ""), index=False
        )
    book = Workbook()
    sheet = book.create_sheet("价目")
    for row in ([], TEAS["header"], *TEAS["rows"]):
        sheet.append(row)
    book.save(folder / "inner/teas.xlsx")
    (folder / "broken.xlsx").write_bytes(b"PK\x03\x04cut")
    write_lines(folder / "labels.jsonl", [{"table": "a.csv", "text": "祁红的产地是哪里？", "label": "祁门"}])
    return folder


def test_a_folder_answers_with_file_sheet_and_cell_and_names_what_it_left_out(model, folder, caplog):
    answer = model.ask(folder, "祁红的产地是哪里？")
    assert [answer[key] for key in ("prediction", "file", "sheet", "column", "row")] == [
        "祁门",
        str(folder / "inner/teas.xlsx"),
        "价目",
        "B",
        5,
    ]
    assert "broken.xlsx: not a readable XLSX" in caplog.text


def test_a_folder_is_indexed_once_and_follows_its_files(models, folder, monkeypatch):
    assert fewtab.load(models).search(folder, "祁红的产地", top=2)[0]["sheet"] == "价目"
    read, reading = [], index.read_tables
    monkeypatch.setattr(index, "read_tables", lambda path, on_error: read.append(path.name) or reading(path))
    (folder / "inner/teas.xlsx").unlink()
    (folder / "new.csv").write_text("品名,产地\n祁红,安徽\n龙井,浙江\n")
    hits = fewtab.load(models).search(folder, "祁红的产地")
    assert (read, hits[0]["file"]) == (["new.csv"], str(folder / "new.csv"))
    assert not [hit for hit in hits if "teas" in hit["file"]]


def test_fill_writes_what_it_is_sure_of_and_lists_it(models, tmp_path, capsys):
    (tmp_path / "teas.csv").write_text(text := "品名,产地,价格\n龙井,杭州,120\n毛峰,黄山,\n祁红,,70\n")
    arguments = ["fill", str(tmp_path / "teas.csv"), "--text", "毛峰的价格是90。", "-o", str(tmp_path / "out.csv")]
    assert main([*arguments, "--model", str(models), "--threshold", "0.5"]) == 0
    assert (tmp_path / "out.csv").read_text() == text.replace("黄山,", "黄山,90")
    (mark,) = json.loads((tmp_path / "out.csv.filled.json").read_text())
    assert [mark[key] for key in ("row", "column", "value", "source", "span")] == [3, "C", "90", "text", [6, 8]]
    assert "filled 1 of 2 empty cells" in capsys.readouterr().out


def test_fill_gives_a_frame_back_with_its_types(model):
    frame = pd.DataFrame({"品名": ["龙井", "毛峰"], "价格": [120, None]}, index=[7, 9])
    assert model.fill(frame, "毛峰的价格是90。", threshold=0.3)["frame"]["价格"].to_dict() == {7: 120, 9: 90}
    assert frame["价格"].isna().any()


def test_predict_and_evaluate_fill_take_the_null_cells_and_answer_them_all(model, tmp_path):
    path = write_lines(tmp_path / "fill.jsonl", [{"table": GAPS, "text": "毛峰的价格是90。", "label": ["90", "55"]}])
    (record,) = model.predict("fill", path)
    assert [cell["cell"] for cell in record["cells"]] == [[1, 2], [2, 2]]
    assert record["prediction"][0] == "90"
    assert all(record["prediction"])
    assert model.evaluate("fill", path)["exact_match"] == 50


@pytest.mark.parametrize(
    ("task", "change", "fault"),
    [
        ("qa", {"text": "毛峰" * 2000}, "longer than the limit"),
        ("verification", {"table": {"header": [], "rows": []}}, "the table has no cells"),
        ("fill", {"text": "茶" * 200_001}, "past the limit"),
    ],
)
def test_predict_names_the_line_that_is_past_a_limit(model, tmp_path, task, change, fault):
    good = {"table": GAPS, "text": "毛峰的价格是90。"}
    with pytest.raises(FewtabError, match=f"lines.jsonl, line 2: .*{fault}"):
        model.predict(task, write_lines(tmp_path / "lines.jsonl", [good, good | change, good]))


def test_the_cache_of_files_is_bounded_in_bytes(models, tmp_path, monkeypatch):
    monkeypatch.setattr("fewtab.api.model.FILE_CACHE_BYTES", 150_000)
    model, paths = fewtab.load(models), [tmp_path / f"{name}.csv" for name in ("small", "first", "second")]
    for path, rows in zip(paths, (2, 500, 500), strict=True):
        path.write_text("品名,价格\n" + "".join(f"茶{row},{row}\n" for row in range(rows)))
    small, first = model.table(paths[0]), model.table(paths[1])
    assert model.table(paths[1]) is first
    assert model.table(paths[0]) is small
    model.table(paths[2])
    assert model.table(paths[0]) is small
    assert model.table(paths[1]) is not first


def test_a_folder_declines_for_the_reason_of_its_best_table_unless_that_lacks_the_answer():
    answer, absent = {"prediction": "90", "confidence": 0.8}, NoAnswer(Decline.NOT_IN_TABLE)
    assert first_answer([absent, answer], [0.7, 0.25]) == {"prediction": "90", "confidence": 0.2}
    assert first_answer([NoAnswer(Decline.ARITHMETIC), answer], [0.7, 0.25]).why is Decline.ARITHMETIC
    assert answer_record(first_answer([absent], [1.0]))["reason"] == "no table in the folder holds it"


def test_search_and_embeddings_work_in_bf16(models, folder, monkeypatch):
    monkeypatch.setattr("fewtab.nn.hardware.has_bf16", lambda kind: True)
    model = fewtab.load(models)
    assert model.search(folder, "祁红的产地")[0]["sheet"] == "价目"
    assert np.isfinite(model.embed(TEAS).rows).all()
