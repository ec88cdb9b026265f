"""Table classification by TF-IDF and logistic regression. With no examples, by likeness to the labels' names."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union

from fewtab.problems.base import name_set
from fewtab.problems.example import Example, Prediction, Predictor, TaskName
from fewtab.retrieval.bm25 import table_grams
from fewtab.tables.table import Table
from fewtab.tables.text import character_grams

type Chances = Callable[[list[Table]], np.ndarray]  # tables -> (tables, labels)


class TfidfClassifier:
    def __init__(self) -> None:
        self._grams = cache(table_grams)
        self._header_grams = cache(_header_grams)

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        names = [label for label in labels if any(label in name_set(example.label) for example in support)]
        truth = np.array([[label in name_set(example.label) for label in names] for example in support])
        if len(names) > 1:
            chances_of = self._regression([example.table for example in support], truth)
        else:
            names = list(labels)
            chances_of = self._likeness(names)

        def predictor(examples: Sequence[Example]) -> list[Prediction]:
            predictions = []
            for chances in chances_of([example.table for example in examples]):
                chosen = sorted({chances.argmax(), *np.flatnonzero(chances > 0.5)})
                predictions.append(Prediction(tuple(names[at] for at in chosen), float(chances[chosen].min())))
            return predictions

        return predictor

    def _regression(self, tables: list[Table], truth: np.ndarray) -> Chances:
        # Headers say more than cells about the kind of table, so they get a vector of their own.
        views = (self._grams, self._header_grams)
        tfidf = make_union(*(TfidfVectorizer(analyzer=view, sublinear_tf=True) for view in views))
        features = tfidf.fit_transform(tables)
        regression = LogisticRegression(C=30, class_weight="balanced", max_iter=500)
        if (truth.sum(axis=1) == 1).all():
            model = regression.fit(features, truth.argmax(axis=1))
        else:
            model = OneVsRestClassifier(regression).fit(features, truth)
        return lambda unseen: model.predict_proba(tfidf.transform(unseen))

    def _likeness(self, labels: Sequence[str]) -> Chances:
        tfidf = TfidfVectorizer(analyzer=self._grams, sublinear_tf=True)
        names = tfidf.fit_transform([Table((), title=label) for label in labels])
        return lambda unseen: softmax((tfidf.transform(unseen) @ names.T).toarray(), axis=1)


def _header_grams(table: Table) -> list[str]:
    """With one gram that every table has, since a vocabulary cannot be empty."""
    return ["", *(gram for name in table.header for gram in character_grams(name))]
