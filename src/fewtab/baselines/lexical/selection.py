"""Table selection by BM25, with the candidate tables of all the questions as its collection."""

from collections.abc import Sequence

from scipy.special import softmax

from fewtab.baselines.lexical.rule import Rule
from fewtab.problems import TASKS
from fewtab.problems.example import Example, Prediction
from fewtab.retrieval.bm25 import retrieval_scores


class BM25Ranker(Rule):
    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        found, predictions = retrieval_scores(examples), {}
        for case in TASKS["selection"].cases(examples):
            scores = found[case].tolist()
            for at, score, chance in zip(case, scores, softmax(scores).tolist(), strict=True):
                predictions[at] = Prediction(chance > 0.5, max(chance, 1 - chance), score)
        return [predictions[at] for at in range(len(examples))]
