import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fewtab.baselines.lexical import LexicalLearner
from fewtab.cli.main import main
from fewtab.errors import FewtabError
from fewtab.fewtud.example import import_learner
from fewtab.fewtud.grid import Result, collect, execute, plan
from fewtab.fewtud.mistakes import worst_mistakes
from fewtab.fewtud.settings import GridSettings
from fewtab.problems import TASKS, tasks_of
from fewtab.problems.example import Example, Prediction
from fewtab.problems.examples_file import read_examples
from fewtab.problems.scoring import EvalSet
from fewtab.reports.grid import errors_page, results_table, write_report
from fewtab.tables.table import Table

# It notes each fit, and is killed in the middle of the one that its last argument counts to.
GRID = """
import os, random, signal, sys
from pathlib import Path
from fewtab.fewtud.benchmark import Benchmark
from fewtab.problems.example import Prediction
from fewtab.fewtud.grid import execute, plan
from fewtab.fewtud.settings import GridSettings

class Guess:
    fits = 0
    def fit(self, task, support, labels, seed):
        self.fits += 1
        if self.fits == int(sys.argv[3]):
            os.kill(os.getpid(), signal.SIGKILL)
        print(len(support), seed, flush=True)
        rng = random.Random(str(support))
        return lambda examples: [Prediction(rng.random() < 0.5, 0.5) for _ in examples]

benchmark = Benchmark(Path(sys.argv[1]))
runs = plan(benchmark, {"guess": ""}, GridSettings(sets=("verification",)))
list(execute(runs, benchmark, Guess, Path(sys.argv[2])))
"""


def test_one_parameter_widens_the_grid(sample):
    short, whole = (plan(sample, {"a": "1"}, GridSettings(full=full)) for full in (False, True))
    assert {run.set for run in short} == set(tasks_of("FewTPT"))
    assert [(run.n, run.draw) for run in short if run.set == "qa"] == [
        (0, 0),
        *((n, d) for n in (1, 10) for d in range(3)),
    ]
    assert len(whole) == len(sample.sets) * (1 + 6 * 10)
    assert set(short) < set(whole)


def test_a_changed_model_or_split_gets_new_results(sample):
    keys = [
        {run.key for run in plan(sample, {"a": identity}, GridSettings(split=split))}
        for identity, split in (("1", "query"), ("2", "query"), ("1", "dev"))
    ]
    assert len(set.union(*keys)) == sum(map(len, keys))


def test_a_killed_grid_repeats_no_finished_run_and_gives_the_same_table(sample, tmp_path):
    def grid(folder, killed_at):
        command = [sys.executable, "-c", GRID, sample.folder, tmp_path / folder, str(killed_at)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == (-signal.SIGKILL if killed_at else 0), done.stderr
        return done.stdout.splitlines()

    unbroken, before, after = grid("whole", 0), grid("killed", 4), grid("killed", 0)
    assert (len(before), before + after) == (3, unbroken)
    runs = plan(sample, {"guess": ""}, GridSettings(sets=("verification",)))
    assert results_table(collect(runs, tmp_path / "killed")) == results_table(collect(runs, tmp_path / "whole"))
    assert list(execute(runs, sample, lambda: pytest.fail("built a model for nothing"), tmp_path / "killed")) == []


class Constant:
    def __init__(self, *fields, extra=0):
        self.prediction, self.extra = Prediction(*fields), extra

    def fit(self, task, support, labels, seed):
        return lambda examples: [self.prediction] * (len(examples) + self.extra)


def selection_scores(sample, folder, learner):
    runs = plan(sample, {"mine": ""}, GridSettings(sets=("selection",), shots=(0,)))
    return next(execute(runs, sample, lambda: learner, folder)).scores


def test_a_constant_model_gets_chance_whatever_its_types(sample, tmp_path):
    scores = selection_scores(sample, tmp_path, Constant(np.True_, np.float32(1), np.float32(0.5)))
    assert (scores["r10_at_1"], scores["r_at_1"]) == pytest.approx((10, scores["r_at_10"] / 10))


@pytest.mark.parametrize(
    ("learner", "fault"),
    [
        (Constant(True, 1.0, float("nan")), "score must be a finite number"),
        (Constant("yes", 1.0), "expected true or false"),
        (Constant(True, 1.0, extra=1), "predictions, one an example"),
    ],
)
def test_bad_predictions_stop_the_run_and_name_it(sample, tmp_path, learner, fault):
    with pytest.raises(FewtabError, match=f"mine on selection, N = 0, draw 0: .*{fault}"):
        selection_scores(sample, tmp_path, learner)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("entry", "fault"), [("nowhere:Model", "cannot import"), ("json:JSONDecoder", "no Learner")])
def test_a_wrong_model_entry_is_refused(tmp_path, monkeypatch, entry, fault):
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(FewtabError, match=fault):
        import_learner(entry, tmp_path)


def test_the_report_gives_mean_deviation_and_true_size(tmp_path):
    first = Result("mine", "qa", "qa", "ours", 1, 0, "query", 70, {"accuracy": 80.0}, 1.0)
    results = [replace(first, n=0, support=0), first, replace(first, draw=1, scores={"accuracy": 84.0})]
    write_report(tmp_path / "r", results)
    table = (tmp_path / "r/results.md").read_text(encoding="utf-8")
    assert "| mine | accuracy | 80.0 | 82.0 ± 2.8 |" in table
    assert "| support size |  | 0 | 70 |" in table
    assert json.loads((tmp_path / "r/metrics.json").read_text()) == {
        "qa": {"mine": {"accuracy_n0": 80, "accuracy_n1": 82}}
    }
    assert (tmp_path / "r/curves.png").read_bytes().startswith(b"\x89PNG")


def test_errors_are_shown_worst_first_with_their_tables_as_text():
    table = Table.from_rows(["<b>"], [[f"<i>{n}"] for n in range(100)], title="<u>")
    dev = [Example(table, f"<script>{n}", (n, 0)) for n in (0, 1, 99)]
    mistakes = worst_mistakes("qa", dev, lambda asked: [Prediction((0, 0), int(e.text[8:]) / 100) for e in asked])
    assert [mistake["text"] for mistake in mistakes] == ["<script>99", "<script>1"]
    page = errors_page([Result("mine", "qa", "qa", "ours", 1, 0, "query", 1, {}, 1.0, mistakes)])
    assert '<td class="expected">&lt;i&gt;99</td>' in page
    assert not any(tag in page for tag in ("<script", "<i>", "<u>", "<th><b>"))


@pytest.mark.parametrize("task", tasks_of("FewTPT"))
def test_exported_draws_score_as_they_do_in_the_grid(sample, tmp_path, capsys, task):
    benchmark = ["--benchmark", str(sample.folder)]
    assert main(["draws", "export", str(tmp_path), "--sets", task, "--shots", "2", "--draws", "1", *benchmark]) == 0
    assert '"label"' not in (tmp_path / task / "query.jsonl").read_text(encoding="utf-8")
    support = read_examples(tmp_path / task / "support-n2-draw0.jsonl", task)
    questions = read_examples(tmp_path / task / "query.jsonl", task, labelled=False)
    assert support == sample.draw(task, 2, 0)

    predictor = LexicalLearner().fit(task, support, sample[task].labels, 0)
    lines = [json.dumps(TASKS[task].record(*pair)) for pair in zip(questions, predictor(questions), strict=True)]
    (tmp_path / "p.jsonl").write_text("\n".join(lines))
    capsys.readouterr()
    assert main(["draws", "score", task, str(tmp_path / "p.jsonl"), "--json", *benchmark]) == 0
    eval_set = EvalSet(task, sample[task].query)
    assert {m: s["mean"] for m, s in json.loads(capsys.readouterr().out).items()} == eval_set.score(
        eval_set.predict(predictor)
    )

    (tmp_path / "p.jsonl").write_text("\n".join(lines[1:]))
    assert main(["draws", "score", task, str(tmp_path / "p.jsonl"), *benchmark]) == 1
    assert main(["draws", "export", str(tmp_path), *benchmark]) == 1
    too_few, not_empty = capsys.readouterr().err.splitlines()
    assert "predictions, one an example" in too_few
    assert "already holds something else" in not_empty
