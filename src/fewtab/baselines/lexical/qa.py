"""QA by rule: the answer lies right of one cell that the question names and below another, and is not itself named."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from fewtab.baselines.lexical.rule import Rule, grams
from fewtab.problems.example import Example, Prediction

DAMPING = 3  # or a one-character cell would match as well as a long name
SHARPNESS = 10  # turns scores into a confidence


class NeighbourRule(Rule):
    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        return [_answer(example) for example in examples]


def _answer(example: Example) -> Prediction:
    table, question = example.table, grams(example.text)
    if not table.rows or not table.width:
        return Prediction((0, 0), 0.0)
    own = np.array([[_match(grams(cell), question) for cell in row] for row in table.grid])
    left, above = np.zeros_like(own), np.zeros_like(own)
    left[:, 1:] = np.maximum.accumulate(own, axis=1)[:, :-1]
    above[1:] = np.maximum.accumulate(own, axis=0)[:-1]
    empty = np.array([[not cell for cell in row] for row in table.grid])
    scores = (left + above - own - 3 * empty)[table.header_rows :]  # 3 is the whole range of the rest
    row, column = divmod(int(scores.argmax()), table.width)
    return Prediction((row, column), float(softmax(SHARPNESS * scores).max()))


def _match(cell: frozenset[str], question: frozenset[str]) -> float:
    return len(cell & question) / (len(cell) + DAMPING)
