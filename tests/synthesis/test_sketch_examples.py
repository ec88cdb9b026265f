from collections import Counter
from random import Random

import pytest

from fewtab.programs.execution import NoResult, execute
from fewtab.programs.sketch import SLOTS, build
from fewtab.synthesis.questions.examples import generate
from fewtab.synthesis.questions.topics import business_topic


def examples(language, seed, tables):
    rng = Random(seed)
    return [example for _ in range(tables) for example in generate(business_topic(language, rng), 12, rng)]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_generated_texts_are_whole_and_nearly_all_of_their_programs_have_a_result(language):
    outcomes = Counter()
    for example in examples(language, 0, 80):
        assert not any(character in "{}|" or "\ue000" <= character <= "\uefff" for character in example.text)
        outcomes[operation := example.sketch.operation] += 1
        assert bool(example.absent) == (operation == "missing")
        if operation not in ("missing", "unsupported"):
            program = build(
                example.sketch, example.text, example.links, example.relation, statement=example.is_statement
            )
            try:
                assert (execute(program, example.relation).truth is not None) == example.is_statement
            except NoResult:
                outcomes["no result"] += 1
    assert outcomes["no result"] < 0.05 * outcomes.total() < outcomes["missing"]
    assert len(SLOTS.keys() - outcomes.keys()) <= 3


def test_a_seed_gives_the_same_examples():
    assert [one.text for one in examples("zh", 1, 5)] == [one.text for one in examples("zh", 1, 5)]
