"""Table selection: rank candidate tables for a question. The candidates of one list share a `query_id`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fewtab.errors import FewtabError
from fewtab.problems.base import Task, parse_truth
from fewtab.problems.example import Example, Label, Prediction
from fewtab.problems.metrics import percent, top_hit

# Ends the `query_id` of a question's second list: BM25's best ten of all tables, which may lack the right one.
RERANKING = "/bm25"


class Selection(Task):
    name = "selection"
    title = "Table Selection"
    headline_metric = "r10_at_1"
    per_shot = 266

    def parse_label(self, value: Any) -> Label:
        return parse_truth(value)

    def cases(self, examples: Sequence[Example]) -> list[list[int]]:
        """A question with all its candidates."""
        return _grouped([example.query_id.removesuffix(RERANKING) for example in examples])

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        if all(example.label for example in examples):
            raise FewtabError("selection: no question has a wrong candidate, so there is nothing to rank")
        hits: dict[str, list[float]] = defaultdict(list)
        for candidates in _grouped([example.query_id for example in examples]):
            relevant = [bool(examples[at].label) for at in candidates]
            hit = top_hit(relevant, [predictions[at].score for at in candidates])
            if examples[candidates[0]].query_id.endswith(RERANKING):
                hits["r_at_1"].append(hit)
                hits["r_at_10"].append(any(relevant))  # BM25's own, and the most that reranking can reach
            else:
                hits["r10_at_1"].append(hit)
        return {metric: percent(outcomes) for metric, outcomes in hits.items()}

    def mistakes(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> list[int]:
        """For each question, the wrong table that most outranks the right one."""
        leads = {}
        for case in self.cases(examples):
            right, wrong = ([at for at in case if examples[at].label is truth] for truth in (True, False))
            if right and wrong:
                rival = max(wrong, key=lambda at: predictions[at].score)
                leads[rival] = predictions[rival].score - max(predictions[at].score for at in right)
        return sorted((at for at, lead in leads.items() if lead >= 0), key=lambda at: -leads[at])


def _grouped(keys: Sequence[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for at, key in enumerate(keys):
        groups[key].append(at)
    return list(groups.values())
