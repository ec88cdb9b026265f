"""Table selection: rank candidate tables for a question.

Each candidate is an example whose label is true or false. The candidates of one list share a `query_id`.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean
from typing import Any

from fewtab.errors import FewtabError
from fewtab.problems.base import Task, parse_truth, require
from fewtab.problems.example import Example, Label, Prediction, Record, group_indices
from fewtab.problems.metrics import percent
from fewtab.tables.table import Table

CANDIDATES = 10  # tables in a list that is scored, and the BM25 results that `search` reranks
# Ends the `query_id` of a question's second list: BM25's best ten of all tables, which may lack the right one.
RERANKING = "/bm25"


class Selection(Task):
    name = "selection"
    title = "Table Selection"
    headline_metric = "r10_at_1"
    has_candidates = True

    def parse_label(self, value: Any) -> Label:
        return parse_truth(value)

    def parse_example(self, record: Mapping[str, Any], table: Table, *, labelled: bool) -> Example:
        require(record, *["query_id"] * labelled)
        return super().parse_example(record, table, labelled=labelled)

    def parse_prediction(self, record: Mapping[str, Any]) -> Prediction:
        """Only `score` is needed, since the metrics read nothing else."""
        require(record, "score")
        return super().parse_prediction({"prediction": False, **record})

    def record(self, example: Example, prediction: Prediction) -> Record:
        return super().record(example, prediction) | {"score": float(prediction.score), "query_id": example.query_id}

    def unlabelled(self, example: Example) -> Example:
        return Example(example.table, example.text, query_id=example.query_id.removesuffix(RERANKING))

    def cases(self, examples: Sequence[Example]) -> list[list[int]]:
        """A case is a question with all its candidates."""
        return group_indices(example.query_id.removesuffix(RERANKING) for example in examples)

    def split_keys(self, examples: Sequence[Example]) -> list[Hashable]:
        """Every candidate goes with its question's right table."""
        right = {example.query_id: example.table for example in examples if example.label}
        return [right.get(example.query_id, example.query_id) for example in examples]

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        if all(example.label for example in examples):
            raise FewtabError("selection: no question has a wrong candidate, so there is nothing to rank")
        hits: dict[str, list[float]] = defaultdict(list)
        for candidates in group_indices(example.query_id for example in examples):
            best = max(predictions[i].score for i in candidates)
            hit = fmean(bool(examples[i].label) for i in candidates if predictions[i].score == best)  # ties at chance
            if examples[candidates[0]].query_id.endswith(RERANKING):
                hits["r_at_1"].append(hit)
                hits["r_at_10"].append(any(examples[i].label for i in candidates))  # the most that reranking can reach
            else:
                hits["r10_at_1"].append(hit)
        return {metric: percent(outcomes) for metric, outcomes in hits.items()}

    def mistakes(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> list[int]:
        """For each misranked question, its best-scored wrong table. The widest margin comes first."""
        margins = {}
        for case in self.cases(examples):
            right, wrong = ([i for i in case if examples[i].label is truth] for truth in (True, False))
            if right and wrong:
                negative = max(wrong, key=lambda i: predictions[i].score)
                margins[negative] = predictions[negative].score - max(predictions[i].score for i in right)
        return sorted((i for i, margin in margins.items() if margin >= 0), key=lambda i: -margins[i])
