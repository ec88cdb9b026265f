"""A lexical baseline for each task: a rule or a linear model on character 1- and 2-grams."""

import re
from collections.abc import Callable, Sequence, Set
from functools import cache, lru_cache

import numpy as np
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from fewtab.problems.base import name_set
from fewtab.problems.example import Example, Prediction, Predictor, TaskName
from fewtab.problems.selection import Selection
from fewtab.retrieval.bm25 import retrieval_scores, table_grams
from fewtab.tables.table import Table
from fewtab.tables.text import character_grams

_DAMPING = 3  # added to a cell's gram count, or a one-character cell would match as well as a long name
_SHARPNESS = 10  # turns QA scores into a confidence
_NUMBER, _NEGATION = re.compile(r"\d+"), re.compile("[不没未无非]")

type Fit = Callable[[Sequence[Example], Sequence[str]], Predictor]  # from a support set and the list of classes


class LexicalLearner:
    """Every draw asks about the same examples, so an instance caches its features and its rules' predictions."""

    def __init__(self) -> None:
        self._overlaps = cache(_overlaps)
        self._table_grams, self._header_grams = cache(table_grams), cache(_header_grams)
        self._fits: dict[str, Fit] = {
            "qa": _rule(lambda examples: list(map(_answer_cell, examples))),
            "schema": _rule(lambda examples: list(map(_named_columns, examples))),
            "selection": _rule(_rank_by_bm25),
            "verification": self._fit_verifier,
            "classification": self._fit_classifier,
        }

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        return self._fits[task](support, labels)

    def _fit_verifier(self, support: Sequence[Example], labels: Sequence[str]) -> Predictor:
        """Logistic regression on how a statement overlaps its table. Untrained, it needs over half of its grams."""
        truths, model = [bool(example.label) for example in support], None
        if len(set(truths)) == 2:
            model = make_pipeline(StandardScaler(), LogisticRegression(alpha=10, class_weight="balanced"))
            model.fit(list(map(self._overlaps, support)), truths)

        def predict(examples: Sequence[Example]) -> list[Prediction]:
            features = np.array(list(map(self._overlaps, examples)))
            chances = model.predict_proba(features)[:, 1] if model else expit(4 * (features[:, 0] - 0.5))
            return [Prediction(chance > 0.5, max(chance, 1 - chance)) for chance in chances.tolist()]

        return predict

    def _fit_classifier(self, support: Sequence[Example], labels: Sequence[str]) -> Predictor:
        """TF-IDF and logistic regression. With fewer than two classes to learn, it matches the classes' names."""
        classes = [label for label in labels if any(label in name_set(example.label) for example in support)]
        analyzers = self._table_grams, self._header_grams  # headers say the most, so they get a vector of their own
        cells, headers = (TfidfVectorizer(analyzer=analyzer, sublinear_tf=True) for analyzer in analyzers)
        if len(classes) > 1:
            truth = np.array([[label in name_set(example.label) for label in classes] for example in support])
            regression = LogisticRegression(alpha=1 / 30, class_weight="balanced", max_iter=500)
            single = (truth.sum(1) == 1).all()
            model = make_pipeline(make_union(cells, headers), regression if single else OneVsRestClassifier(regression))
            model.fit([example.table for example in support], truth.argmax(1) if single else truth)
        else:
            classes, model = list(labels), None
            names = cells.fit_transform([Table((), title=label) for label in classes])

        def predict(examples: Sequence[Example]) -> list[Prediction]:
            tables, predictions = [example.table for example in examples], []
            rows = model.predict_proba(tables) if model else softmax((cells.transform(tables) @ names.T).toarray(), 1)
            for chances in rows:
                chosen = sorted({chances.argmax(), *np.flatnonzero(chances > 0.5)})
                predictions.append(Prediction(tuple(classes[i] for i in chosen), float(chances[chosen].min())))
            return predictions

        return predict


def _rule(predict: Predictor) -> Fit:
    """A baseline that ignores its support set."""
    cached = cache(predict)
    return lambda support, labels: lambda examples: cached(tuple(examples))


@lru_cache(maxsize=1 << 16)
def _grams(text: str) -> frozenset[str]:
    return frozenset(character_grams(text))


def _coverage(part: Set[str], whole: Set[str]) -> float:
    """The share of `part` that is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def _answer_cell(example: Example) -> Prediction:
    """The answer lies right of one cell that the question names and below another, and is not named itself."""
    table, question = example.table, _grams(example.text)
    if not table.rows or not table.width:
        return Prediction((0, 0), 0.0)
    named = np.array([[len(g & question) / (len(g) + _DAMPING) for g in map(_grams, row)] for row in table.grid])
    left, above = np.zeros_like(named), np.zeros_like(named)
    left[:, 1:] = np.maximum.accumulate(named, axis=1)[:, :-1]
    above[1:] = np.maximum.accumulate(named, axis=0)[:-1]
    empty = np.array([[not cell for cell in row] for row in table.grid])
    scores = (left + above - named - 3 * empty)[table.header_rows :]  # 3 outweighs the other terms together
    return Prediction(divmod(int(scores.argmax()), table.width), float(softmax(_SHARPNESS * scores).max()))


def _named_columns(example: Example) -> Prediction:
    """The columns with at least half of their name's grams in the question."""
    overlaps = {name: _coverage(_grams(name), _grams(example.text)) for name in example.table.header}
    closest_call = min((max(overlap, 1 - overlap) for overlap in overlaps.values()), default=0.0)
    return Prediction(tuple(name for name, overlap in overlaps.items() if overlap >= 0.5), closest_call)


def _rank_by_bm25(examples: Sequence[Example]) -> list[Prediction]:
    """BM25, whose collection is the candidate tables of all the questions."""
    scores, predictions = retrieval_scores(examples), {}
    for case in Selection().cases(examples):
        for i, chance in zip(case, softmax(scores[case].tolist()).tolist(), strict=True):
            predictions[i] = Prediction(chance > 0.5, max(chance, 1 - chance), float(scores[i]))
    return [predictions[i] for i in range(len(examples))]


def _header_grams(table: Table) -> list[str]:
    """Includes one gram that every table has, since TF-IDF refuses an empty vocabulary."""
    return ["", *(gram for name in table.header for gram in character_grams(name))]


def _overlaps(example: Example) -> list[float]:
    """The verifier's features of a statement."""
    table, statement, title = example.table, _grams(example.text), _grams(example.table.title)
    cells = [cell for row in table.rows for cell in row]
    header = title.union(*map(_grams, table.header))
    rows = [header.union(*map(_grams, row)) for row in table.rows]
    everything, numbers = header.union(*rows), set(_NUMBER.findall(example.text))
    known = numbers & set(_NUMBER.findall(" ".join([table.title, *table.header, *cells])))
    features = {
        "in_table": _coverage(statement, everything),
        "in_table_but_for_title": _coverage(statement - title, everything),
        "in_one_row": max((_coverage(statement, row) for row in rows), default=0.0),
        "names_a_cell": max((_coverage(_grams(cell) - title, statement) for cell in cells), default=0.0),
        "names_a_column": max((_coverage(_grams(name), statement) for name in table.header), default=0.0),
        "has_known_number": bool(known),
        "has_unknown_number": bool(numbers - known),
        "is_negated": bool(_NEGATION.search(example.text)),
    }
    return list(features.values())
