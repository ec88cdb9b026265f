import json
import shutil
from collections import Counter

import pytest

from fewtab.artifacts import read_json
from fewtab.authoring.review import collect, decide, draft
from fewtab.authoring.settings import DraftSettings
from fewtab.authoring.verdicts import Verdict
from fewtab.cli.main import main
from fewtab.datasets.settings import DatasetSettings, OwnSet
from fewtab.datasets.user_set import read_own_set
from fewtab.errors import FewtabError
from fewtab.fewtud.building import finish
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.problems.examples_file import read_examples

YES, NO = Verdict("accepted"), Verdict("rejected")
FIRST, SECOND = Verdict("rewritten", "甲？"), Verdict("rewritten", "乙？")


@pytest.mark.parametrize(
    ("verdicts", "decision"),
    [
        ([], None),
        ([YES], YES),
        ([YES, NO], NO),
        ([YES, YES, FIRST], YES),
        ([YES, FIRST], FIRST),
        ([YES, NO, FIRST], FIRST),
        ([FIRST, SECOND, SECOND], SECOND),
        ([FIRST, NO, NO], NO),
    ],
)
def test_the_majority_decides(verdicts, decision):
    assert decide(verdicts) == decision


def scripted(number, row):
    """Of ten candidates, one is rewritten, one rejected and one skipped."""
    special = [{"rewrite": f"请看：{row['text']}"}, {"verdict": "reject"}, {}]
    return special[number % 10] if number % 10 < 3 else {"verdict": "accept"}


@pytest.fixture(scope="module")
def round_of_review(tmp_path_factory, corpus, reviewed):
    folder = tmp_path_factory.mktemp("round") / "review"
    assert main(["review", "draft", str(folder), "--corpus", str(corpus), "--tables", "40"]) == 0
    reviewed(folder / "review.xlsx", folder / "returned/li.xlsx", scripted)
    shutil.copy(folder / "returned/li.xlsx", folder / "returned/wang.xlsx")
    (folder / "returned/~$li.xlsx").write_bytes(b"Excel's lock")
    return folder, collect(folder)


def test_each_example_says_who_made_it(round_of_review):
    folder, report = round_of_review
    assert (report["kappa"], list(report["reviewers"].values())) == (1, [324, 324])
    outcomes = Counter()
    for task, figures in report["tasks"].items():
        examples = read_examples(folder / f"examples/{task}.jsonl", task)
        assert all((each.origin == "people") == each.text.startswith("请看：") for each in examples)
        assert len(examples) == figures["accepted"] + figures["rewritten"]
        outcomes.update(figures)
    assert outcomes == {"accepted": 252, "rewritten": 36, "rejected": 36, "unreviewed": 36, "kappa": 3}
    decisions = read_json(folder / "examples/decisions.json")
    assert Counter(len(each["verdicts"]) for each in decisions) == {2: 324, 0: 36}


@pytest.mark.parametrize("task", ["qa", "selection", "verification", "schema"])
def test_the_benchmark_takes_each_file_as_an_own_set(round_of_review, task):
    own = OwnSet("mine", task, str(round_of_review[0] / f"examples/{task}.jsonl"))
    labelled = finish(read_own_set(own, DatasetSettings()).sets[0], BenchmarkSettings())
    assert labelled.train and labelled.dev and labelled.query
    assert {each.origin for each in [*labelled.train, *labelled.query]} == {"people", "generated"}
    if task == "selection":
        assert set(Counter(each.query_id for each in labelled.query).values()) == {10}


def test_a_question_that_fits_any_table_is_not_for_selection(tmp_path, corpus, reviewed, capsys):
    folder = tmp_path / "review"
    draft(corpus, folder, DraftSettings(1, questions=3, statements=0, mentions=0))
    changes = [{"rewrite": "它是多少？"}, {"verdict": "y"}, {"verdict": "y"}]
    copy = reviewed(folder / "review.xlsx", tmp_path / "li.xlsx", lambda number, _: changes[number])
    assert main(["review", "collect", str(folder), str(copy), str(copy), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["reviewers"], report["kappa"]) == ({str(copy): 3}, None)
    questions = [each.text for each in read_examples(folder / "examples/qa.jsonl", "qa")]
    questions.remove("它是多少？")
    assert [each.text for each in read_examples(folder / "examples/selection.jsonl", "selection")] == questions


def test_no_work_is_overwritten_or_counted_twice(tmp_path, corpus, reviewed):
    folder = tmp_path / "review"
    draft(corpus, folder, DraftSettings(tables=1))
    with pytest.raises(FewtabError, match="no sheets"):
        collect(folder)
    with pytest.raises(FewtabError, match="not empty"):
        draft(corpus, folder, DraftSettings(tables=1))
    copy = reviewed(folder / "review.xlsx", folder / "returned/li.xlsx", scripted)
    collect(folder)
    before = (folder / "examples/qa.jsonl").read_bytes()
    copy.with_suffix(".csv").write_text("id,verdict\n")
    with pytest.raises(FewtabError, match="count twice"):
        collect(folder)
    assert (folder / "examples/qa.jsonl").read_bytes() == before


def test_a_bad_option_is_refused_by_name(tmp_path, capsys):
    assert main(["review", "draft", str(tmp_path), "--tables", "0"]) == 1
    assert "tables must be at least 1" in capsys.readouterr().err
