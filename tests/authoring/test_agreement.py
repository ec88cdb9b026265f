from random import Random

import pytest

from fewtab.authoring.review import fleiss_kappa

# The worked example of Wikipedia's "Fleiss' kappa": 14 raters put 10 subjects in 5 categories, and kappa is 0.210.
WORKED_EXAMPLE = [
    [0, 0, 0, 0, 14],
    [0, 2, 6, 4, 2],
    [0, 0, 3, 5, 6],
    [0, 3, 9, 2, 0],
    [2, 2, 8, 1, 1],
    [7, 7, 0, 0, 0],
    [3, 2, 6, 3, 0],
    [2, 5, 3, 2, 2],
    [6, 5, 2, 1, 0],
    [0, 2, 2, 3, 7],
]


def test_the_published_example():
    ratings = [[category for category, count in enumerate(row) for _ in range(count)] for row in WORKED_EXAMPLE]
    assert fleiss_kappa(ratings) == pytest.approx(0.210, abs=0.0005)


@pytest.mark.parametrize(
    ("ratings", "kappa"),
    [(["aa", "bbb", "c"], 1), (["ab", "ba"], -1), (["aa", "aa"], None), (["a", "b", ""], None), ([], None)],
)
def test_the_extremes(ratings, kappa):
    assert fleiss_kappa(ratings) == kappa


def test_chance_is_zero_when_reviewers_skip_items():
    rng = Random(0)
    ratings = [rng.choices("abc", [6, 3, 1], k=rng.randint(0, 5)) for _ in range(10_000)]
    assert fleiss_kappa(ratings) == pytest.approx(0, abs=0.02)
