"""Ranking a question's candidate tables: a linear model over what the other heads and BM25 make of each."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fewtab.fewtpt.encoding.match import SUMMARY_FEATURES
from fewtab.fewtpt.output import MISSING, gather
from fewtab.nn.packing import padded
from fewtab.problems.example import Example
from fewtab.retrieval.bm25 import by_text, retrieval_scores

PULL = 100.0  # towards the starting weights, against the sum of the questions' losses
# The evidence starts with the selection logit and the log-odds of an answer. Retrieval's three features end it.
_START = {0: 0.3, 1: 0.3, -3: 1.2}


def _features(examples: Sequence[Example], evidence: np.ndarray, retrieval: np.ndarray) -> torch.Tensor:
    best = np.ones(len(examples))
    for members in by_text(examples).values():
        best[members] = max(retrieval[members].max(), 1e-6)
    lexical = np.stack([retrieval / 20, 3 * retrieval / best, np.log1p(retrieval)], axis=1)
    return torch.from_numpy(np.concatenate([evidence, lexical], axis=1, dtype=np.float32))


class Ranker(nn.Module):
    weight: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(4 + SUMMARY_FEATURES + 3 * width + 3))
        self.weight[list(_START)] = torch.tensor(list(_START.values()))

    def forward(self, examples: Sequence[Example], evidence: np.ndarray, retrieval: np.ndarray) -> np.ndarray:
        return (_features(examples, evidence, retrieval) @ self.weight.cpu()).numpy()

    def solve(self, support: Sequence[Example], evidence: np.ndarray) -> None:
        """Softmax regression over each question's candidates. It is convex, so it needs no seed or schedule."""
        lists = [np.array(own) for own in by_text(support).values() if any(support[at].label for at in own)]
        if not lists:
            return
        features, slots = _features(support, evidence, retrieval_scores(support)), padded(lists, -1)
        is_right = gather(torch.tensor([bool(example.label) for example in support]), slots, False)
        start, spread = features @ self.weight.cpu(), features.std(0, correction=0) + 0.1
        scaled = (features - features.mean(0)) / spread
        change = torch.zeros(len(spread), requires_grad=True)
        optimizer = torch.optim.LBFGS([change], max_iter=30, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            chances = gather(start + scaled @ change, slots, MISSING).log_softmax(1)
            total = PULL * change.square().sum() - chances.masked_fill(~is_right, MISSING).logsumexp(1).sum()
            (total := total / len(lists)).backward()
            return total

        optimizer.step(loss)
        self.weight += (change.detach() / spread).to(self.weight.device)
