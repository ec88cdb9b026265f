"""Fact verification by logistic regression on how a statement overlaps its table."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewtab.baselines.lexical.rule import coverage, grams
from fewtab.problems.example import Example, Prediction, Predictor, TaskName

_NUMBER = re.compile(r"\d+")
_NEGATION = re.compile("[不没未无非]")


class OverlapRegression:
    def __init__(self) -> None:
        self._known: dict[Example, list[float]] = {}

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        truths = [bool(example.label) for example in support]
        model = None
        if len(set(truths)) == 2:
            model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, class_weight="balanced"))
            model.fit(self._features(support), truths)

        def predictor(examples: Sequence[Example]) -> list[Prediction]:
            features = self._features(examples)
            # With nothing to learn from, a statement is true if over half of it is in the table.
            chances = model.predict_proba(features)[:, 1] if model else expit(4 * (features[:, 0] - 0.5))
            return [Prediction(chance > 0.5, max(chance, 1 - chance)) for chance in chances.tolist()]

        return predictor

    def _features(self, examples: Sequence[Example]) -> np.ndarray:
        self._known |= {example: _overlaps(example) for example in examples if example not in self._known}
        return np.array([self._known[example] for example in examples])


def _overlaps(example: Example) -> list[float]:
    table, statement = example.table, grams(example.text)
    title = grams(table.title)
    cells = [cell for row in table.rows for cell in row]
    header = title.union(*map(grams, table.header))
    rows = [header.union(*map(grams, row)) for row in table.rows]
    everything = header.union(*rows)
    numbers = set(_NUMBER.findall(example.text))
    known = numbers & set(_NUMBER.findall(" ".join([table.title, *table.header, *cells])))
    return [
        coverage(statement, everything),
        coverage(statement - title, everything),
        max((coverage(statement, row) for row in rows), default=0.0),
        max((coverage(grams(cell) - title, statement) for cell in cells), default=0.0),
        max((coverage(grams(name), statement) for name in table.header), default=0.0),
        bool(known),
        bool(numbers - known),
        bool(_NEGATION.search(example.text)),
    ]
