"""The header classifier: is a table's header its first row or its first column?"""

from collections.abc import Callable, Sequence
from functools import cache
from json import dumps
from operator import mul
from pathlib import Path
from typing import Self

from fewtab.artifacts import atomic, read_json
from fewtab.errors import FewtabError
from fewtab.tables.headers.features import BUCKETS, name_terms, orientation_features
from fewtab.tables.table import Table
from fewtab.tables.text import cache_by_length

_FORMAT = "header weights"
_VERSION = 1
TERM_SCALE = 10  # term weights are stored as whole tenths

type Neuron = Sequence[float]  # a bias, then one weight for each input


class HeaderClassifier:
    """`terms` weigh a cell's hashed terms into a name score. One hidden layer then weighs a table's features."""

    def __init__(self, terms: Sequence[int], hidden: Sequence[Neuron] = (), output: Neuron = ()) -> None:
        self.terms, self.hidden, self.output = terms, hidden, output
        self.name_score: Callable[[str], float] = cache_by_length(self._name_score)

    def _name_score(self, cell: str) -> float:
        """The log-odds that a cell is a name and not a value."""
        return sum(map(self.terms.__getitem__, name_terms(cell))) / TERM_SCALE

    def row_odds(self, table: Table) -> float:
        """The log-odds of a header row against a header column, for a table of at least 2 x 2."""
        features = [1.0, *orientation_features(table, self.name_score)]
        activations = [1.0, *(max(sum(map(mul, neuron, features)), 0.0) for neuron in self.hidden)]
        return sum(map(mul, self.output, activations))

    def save(self, path: Path) -> None:
        stored = {
            "format": _FORMAT,
            "version": _VERSION,
            "hidden": self.hidden,
            "output": self.output,
            "terms": self.terms,
        }
        with atomic(path) as partial:
            partial.write_text(dumps(stored, separators=(",", ":")) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = read_json(path)
        if not isinstance(stored, dict) or stored.get("format") != _FORMAT or len(stored.get("terms", ())) != BUCKETS:
            raise FewtabError(f"{path}: not a file of {_FORMAT}")
        if stored["version"] != _VERSION:
            raise FewtabError(f"{path}: made by another version of fewtab; rebuild it with `fewtab headers`")
        return cls(stored["terms"], stored["hidden"], stored["output"])


@cache
def default_classifier() -> HeaderClassifier:
    return HeaderClassifier.load(Path(__file__).with_name("weights.json"))
