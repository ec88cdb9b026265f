from random import Random

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from fewtab.errors import FewtabError
from fewtab.problems import TASKS
from fewtab.problems.example import Example, Prediction
from fewtab.tables.table import Table

TABLE = Table.from_rows(["品名", "单价"], [["绿茶", "3.5"], ["绿茶", "35"], ["红茶", "35"]], merges=[(0, 0, 1, 0)])


def score(task, truths, guesses):
    return TASKS[task].score([Example(TABLE, label=x) for x in truths], [Prediction(x, 1.0) for x in guesses])


@pytest.mark.parametrize("seed", range(20))
def test_verification_agrees_with_scikit_learn(seed):
    rng = Random(seed)
    truths, guesses = ([rng.random() < bias for _ in range(12)] for bias in (rng.random(), rng.choice([0, 0.5, 1])))
    expected = [metrics.f1_score(truths, guesses, average="macro"), metrics.accuracy_score(truths, guesses)]
    assert list(score("verification", truths, guesses).values()) == pytest.approx(100 * np.array(expected))


@pytest.mark.parametrize("seed", range(20))
def test_schema_and_classification_agree_with_scikit_learn(seed):
    rng = Random(seed)
    truths, guesses = ([tuple(rng.sample("甲乙丙丁戊", rng.randint(least, 2))) for _ in range(9)] for least in (1, 0))
    both = MultiLabelBinarizer().fit_transform(truths + guesses)
    macro, micro = (100 * metrics.f1_score(both[:9], both[9:], average=kind) for kind in ("macro", "micro"))
    exact = 100 * metrics.accuracy_score(both[:9], both[9:])
    assert score("classification", truths, guesses) == pytest.approx({"macro_f1": macro, "micro_f1": micro})
    assert score("schema", truths, guesses) == pytest.approx({"micro_f1": micro, "exact_match": exact})


@pytest.mark.parametrize(
    ("label", "guess", "right"),
    [
        ((0, 0), (1, 0), True),  # one merged region
        ((1, 1), (2, 1), False),  # the same text in another cell
        ("35", (2, 1), True),
        ("３５ ", (1, 1), True),
        ("35", (0, 1), False),
        ((0, 1), "3.5", True),
        ((1, 1), "35", False),  # it could mean either cell
        ((2, 1), (-1, -1), False),
        ((2, 1), (9, 9), False),
    ],
)
def test_qa_is_scored_by_cell(label, guess, right):
    assert score("qa", [label], [guess]) == {"accuracy": 100 * right}


def candidates(answers, suffix=""):
    return [Example(TABLE, "问", i == right, f"{n}{suffix}") for n, right in enumerate(answers) for i in range(10)]


def test_selection_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    answers, scores = rng.integers(10, size=50), rng.random((50, 10))
    predictions = [Prediction(False, 1.0, score) for score in scores.ravel()]
    expected = 100 * metrics.top_k_accuracy_score(answers, scores, k=1, labels=range(10))
    assert TASKS["selection"].score(candidates(answers.tolist()), predictions) == pytest.approx({"r10_at_1": expected})


def test_one_score_for_every_candidate_gets_chance():
    examples = candidates([0, 0, 0, 0]) + candidates([0, 9, None, None], "/bm25")
    scores = TASKS["selection"].score(examples, [Prediction(True, 1.0, 0.7)] * len(examples))
    assert scores == pytest.approx({"r10_at_1": 10, "r_at_1": 5, "r_at_10": 50})


def test_right_tables_alone_are_not_scored():
    with pytest.raises(FewtabError, match="nothing to rank"):
        TASKS["selection"].score([Example(TABLE, "问", True, "1")], [Prediction(True, 1.0)])
