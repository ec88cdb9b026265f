"""Schema detection by rule: the columns with half or more of their name in the question."""

from collections.abc import Sequence

from fewtab.baselines.lexical.rule import Rule, coverage, grams
from fewtab.problems.example import Example, Prediction

THRESHOLD = 0.5


class HeaderOverlap(Rule):
    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        return [_columns(example) for example in examples]


def _columns(example: Example) -> Prediction:
    overlaps = {name: coverage(grams(name), grams(example.text)) for name in example.table.header}
    closest_call = min((max(overlap, 1 - overlap) for overlap in overlaps.values()), default=0.0)
    return Prediction(tuple(name for name, overlap in overlaps.items() if overlap >= THRESHOLD), closest_call)
