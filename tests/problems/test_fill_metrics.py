from random import Random

import pytest
from rouge_score.rouge_scorer import RougeScorer

from fewtab.baselines.filling.rules import copy_beside_header, copy_sentence
from fewtab.errors import FewtabError
from fewtab.nn.calibration import least_confidence
from fewtab.problems.fill import Filled, FillExample, guesses, match_key, perfect_score, score
from fewtab.reports.fill import errors_page, kind_of_error
from fewtab.tables.table import Table


def example(*values, text="", header=()):
    table = Table.from_rows(header or [""] * len(values), [values])
    return FillExample.blanking(table, [(1, column) for column in range(len(values))], text)


def test_identical_chinese_values_score_in_full():
    scores = score([example("黄山毛峰")], [["黄山毛峰"]])
    assert scores["exact_match"] == scores["rouge_1"] == scores["rouge_l"] == 100


def test_a_shared_digit_is_no_match():
    scores = score([example("3号线")], [["3公斤"]])
    assert scores["exact_match"] == 0
    assert scores["rouge_1"] <= 50


@pytest.mark.parametrize(
    ("value", "guess"),
    [
        ("3.5", "35"),
        ("-5", "5"),
        ("−5℃", "5℃"),
        ("1-2", "12"),
        ("3/4", "3-4"),
        (".5", "5"),
        ("5%", "5"),
        ("1、2", "12"),
    ],
)
def test_another_number_is_no_exact_match_but_a_loose_one(value, guess):
    scores = score([example(value)], [[guess]])
    assert (scores["exact_match"], scores["loose_match"]) == (0, 100)


@pytest.mark.parametrize(
    ("value", "guess"),
    [("5,830", "5830"), ("O'Neil", "oneil"), ("1999–2000", "1999 - 2000"), ("F-16", "F 16"), ("－３．５", "-3.5。")],
)
def test_exact_match_ignores_how_a_value_is_typed(value, guess):
    assert score([example(value)], [[guess]])["exact_match"] == 100


def test_numbers_match_exactly_only_if_they_are_equal():
    rng = Random(0)
    numbers = {rng.randint(-99_999, 99_999) / rng.choice([1, 10, 100]) for _ in range(5000)}
    assert len({match_key(f"{number:g}") for number in numbers}) == len(numbers)
    assert all(match_key(f"约 {number:,g} 元") == match_key(f"约{number:g}元") for number in numbers)


def test_an_empty_prediction_scores_nothing_and_stays_in_the_denominator():
    scores = score([example("绿茶"), example("红茶"), example("-"), example("红茶")], [[""], ["红茶"], [""], ["红茶"]])
    assert scores["exact_match"] == scores["rouge_1"] == 50


def test_english_rouge_is_rouge_scores_own_on_the_joined_cells():
    theirs = RougeScorer(["rouge2", "rougeL"]).score("Noé O'Neil 5,830 won", "O'Neil 5,830 lost")
    ours = score([example("Noé O'Neil", "5,830", "won")], [["O'Neil", "5,830", "lost"]])
    assert (ours["rouge_2"], ours["rouge_l"]) == pytest.approx([100 * found.fmeasure for found in theirs.values()])


def test_a_perfect_system_falls_short_on_one_word():
    scores = perfect_score([example("Paris")])
    assert (scores["rouge_2"], scores.get("meteor") or scores["meteor_no_synonyms"]) == (0, 50)


def test_a_wrong_number_of_values_is_refused():
    with pytest.raises(FewtabError, match="exactly one prediction"):
        score([example("a", "b")], [["a"]])


def test_the_threshold_is_the_lowest_that_keeps_the_precision():
    confidences = [0.99, 0.9, 0.8, 0.7, 0.6]
    assert least_confidence(confidences, [True, True, False, True, False], 0.75) == 0.7
    assert least_confidence(confidences, [False] * 5, 0.75) == 1


def test_the_rules_copy_the_sentence_once_and_the_words_beside_a_header():
    asked = example(
        "黄山", "1,200元", "", text="毛峰的产地是黄山，门票价格：1,200元。", header=["产地", "价格（元）", "年份"]
    )
    assert guesses(copy_beside_header([asked])) == [["黄山", "1,200元", ""]]
    assert guesses(copy_sentence([asked])) == [[asked.text, "", ""]]


def test_errors_are_sorted_by_kind_and_shown_as_text():
    asked = example("Bob Rafelson", "1968", text="<script>Rafelson</script>")
    kinds = [
        kind_of_error(value, guess, asked)
        for value, guess in [("Bob Rafelson", "Rafelson"), ("1968", "1969"), ("Bob Rafelson", "1968")]
    ]
    assert kinds == ["name cut short", "number or date", "another cell's value"]
    page = errors_page({"set": ([asked], [[Filled("Rafelson", 0.5, "text"), Filled("1968", 0.5, "text")]])})
    assert "not copyable: name cut short" in page
    assert "<script>" not in page
