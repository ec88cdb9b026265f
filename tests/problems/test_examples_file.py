import json
from dataclasses import replace
from random import Random

import openpyxl
import pytest

from fewtab.datasets.dataset import SPLITS
from fewtab.datasets.settings import DatasetSettings, OwnSet
from fewtab.datasets.user_set import read_own_set
from fewtab.errors import FewtabError
from fewtab.problems import tasks_of
from fewtab.problems.example import tables_of
from fewtab.problems.examples_file import parse_example, read_examples, table_files, write_examples

GOOD = {"table": {"header": ["品名", "单价"], "rows": [["绿茶", 3]]}, "text": "绿茶多少", "label": [0, 1]}


def save(path, *records):
    lines = (record if isinstance(record, str) else json.dumps(record, ensure_ascii=False) for record in records)
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    return path


@pytest.mark.parametrize("task", tasks_of("FewTPT"))
def test_examples_come_back_as_written(sample, tmp_path, task):
    examples = sample[task].dev
    write_examples(tmp_path / "e.jsonl", examples)
    read = read_examples(tmp_path / "e.jsonl", task)
    assert read == examples
    assert len({id(example.table) for example in read}) == len(tables_of(examples))
    assert read_examples(tmp_path / "e.jsonl", task, labelled=False) == [replace(e, label=None) for e in examples]


def test_tables_may_be_files_beside_the_examples(tmp_path):
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "绿茶"), (book.create_sheet("二月"), "红茶")):
        for row in (["品名", "单价"], [name, 3], ["白茶", 5]):
            sheet.append(row)
    book.save(tmp_path / "茶.xlsx")
    (tmp_path / "#1.csv").write_text("品名,单价\n黑茶,3\n白茶,5\n", encoding="utf-8")
    tables = ["茶.xlsx", "茶.xlsx#二月", {"path": "茶.xlsx", "sheet": "二月"}, "#1.csv"]
    path = save(tmp_path / "e.jsonl", *(GOOD | {"table": table} for table in tables))
    assert [example.table.rows[0][0] for example in read_examples(path, "qa")] == ["绿茶", "红茶", "红茶", "黑茶"]
    assert table_files(path) == [tmp_path / "茶.xlsx", tmp_path / "#1.csv"]
    with pytest.raises(FewtabError, match="must be an object"):
        parse_example(GOOD | {"table": str(tmp_path / "#1.csv")}, "qa")


def test_every_bad_line_is_refused_by_number(tmp_path):
    faults = {
        '{"table": ': "not one whole JSON object",
        "[1]": "not a JSON object",
        json.dumps(GOOD | {"label": [1, 0]}): "outside the 1 rows",
        json.dumps(GOOD | {"label": "红茶"}): "no cell below the header equals",
        json.dumps(GOOD | {"label": True}): "expected [row, column]",
        json.dumps(GOOD | {"label": None}): "label is missing",
        json.dumps(GOOD | {"text": 5}): "text must be words",
        json.dumps(GOOD | {"text": "\ud800"}): "surrogate",
        json.dumps(GOOD | {"table": "nowhere.csv"}): "nowhere.csv",
        json.dumps(GOOD | {"origin": "me"}): "origin must be",
    }
    with pytest.raises(FewtabError) as refusal:
        read_examples(save(tmp_path / "e.jsonl", GOOD, "", *faults), "qa")
    lines = str(refusal.value).splitlines()
    for number, (line, fault) in enumerate(zip(lines, faults.values(), strict=True), 3):
        assert f"e.jsonl, line {number}: " in line
        assert fault in line


@pytest.mark.parametrize(
    ("task", "label", "fault"),
    [
        ("verification", "true", "expected true or false"),
        ("selection", True, "query_id is missing"),
        ("schema", ["价格"], "'价格' is not in the header"),
        ("classification", "茶", "expected a list of labels"),
    ],
)
def test_each_task_checks_its_labels(tmp_path, task, label, fault):
    with pytest.raises(FewtabError, match=f"line 1: .*{fault}"):
        read_examples(save(tmp_path / "e.jsonl", GOOD | {"label": label}), task)


def test_missing_empty_and_other_encodings(tmp_path):
    path = tmp_path / "e.jsonl"
    for content, fault in (
        (None, "No such file"),
        (b"\n", "it is empty"),
        ('{"text": "茶"}'.encode("gbk"), "not UTF-8"),
    ):
        if content:
            path.write_bytes(content)
        with pytest.raises(FewtabError, match=fault):
            read_examples(path, "qa")


def test_any_json_is_an_example_or_a_refusal():
    rng = Random(0)
    values = [None, True, 0, -1, 1.5, "", "单价", [], [0, 1], ["单价"], [[0]], [True, False], {}, {"rows": [[]]}]
    outcomes = set()
    for _ in range(3000):
        changes = {key: rng.choice(values) for key in rng.sample([*GOOD, "query_id", "origin"], rng.randint(1, 2))}
        try:
            outcomes.add(type(parse_example(GOOD | changes, rng.choice(tasks_of("FewTPT"))).label))
        except FewtabError:
            outcomes.add(FewtabError)
    assert outcomes == {tuple, bool, FewtabError}


def test_an_own_set_is_split_by_table(sample, tmp_path):
    write_examples(tmp_path / "e.jsonl", sample["classification"].train)
    own = OwnSet("mine", "classification", str(tmp_path / "e.jsonl"))
    (labelled,) = read_own_set(own, DatasetSettings()).sets
    splits = [set(tables_of(labelled.splits[split])) for split in SPLITS]
    assert all(splits)
    assert sum(map(len, splits)) == len(set.union(*splits)) == len(sample["classification"].train)
    assert set(labelled.labels) == set(sample["classification"].labels)

    with pytest.raises(FewtabError, match="too few tables"):
        read_own_set(OwnSet("mine", "qa", str(save(tmp_path / "one.jsonl", GOOD, GOOD))), DatasetSettings())


def test_an_own_selection_set_needs_ten_query_tables(sample, tmp_path):
    write_examples(tmp_path / "e.jsonl", [example for example in sample["selection"].train if example.label][:80])
    with pytest.raises(FewtabError, match="needs 10 query tables"):
        read_own_set(OwnSet("mine", "selection", str(tmp_path / "e.jsonl")), DatasetSettings())
