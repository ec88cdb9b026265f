"""The table-selection head: a relevance logit, and a linear ranker over it, the QA head's logits and BM25."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.encoding.features import SUMMARY, TOKEN
from fewtab.fewtpt.heads.base import Case, Head, Labelled, perceptron
from fewtab.fewtpt.heads.qa import QAHead
from fewtab.fewtpt.heads.verification import BinaryHead
from fewtab.fewtpt.output import MISSING, ModelOutput, gather
from fewtab.fewtpt.settings import ModelSettings
from fewtab.nn.bert import BertShape
from fewtab.nn.packing import padded
from fewtab.problems.example import Example, Prediction, TaskName, group_indices
from fewtab.retrieval.bm25 import BM25, retrieval_scores
from fewtab.synthesis.pool import Excerpt

if TYPE_CHECKING:
    from fewtab.fewtpt.inference import InferenceModel

_HARD_NEGATIVES = 3  # for each question
_MOST_RANKED = 600  # questions that the ranker is solved on after training, when each has to be read again
_L2 = 100.0  # the penalty on moving the ranker's weights, against the sum of the questions' losses
# The ranker's inputs: these, the summary features, three vectors (summary, text, best cell), then BM25's three.
_LOGITS = ("relevance", "has_answer", "best_cell_log_probability", "best_cell")
_RETRIEVAL = ("bm25", "share_of_best_bm25", "log_bm25")


def _by_question(examples: Sequence[Example]) -> list[list[int]]:
    return group_indices(example.text for example in examples)


class Ranker(nn.Module):
    weight: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(len(_LOGITS) + len(SUMMARY.names) + 3 * width + len(_RETRIEVAL)))
        self.weight[[_LOGITS.index("relevance"), _LOGITS.index("has_answer")]] = 0.3
        self.weight[_RETRIEVAL.index("bm25") - len(_RETRIEVAL)] = 1.2
        self.feature_inputs = {"weight": (len(_LOGITS), SUMMARY.names)}

    @staticmethod
    def _inputs(examples: Sequence[Example], evidence: np.ndarray, retrieval: np.ndarray) -> torch.Tensor:
        best = np.ones(len(examples))
        for members in _by_question(examples):
            best[members] = max(retrieval[members].max(), 1e-6)
        lexical = np.stack([retrieval / 20, 3 * retrieval / best, np.log1p(retrieval)], axis=1)
        return torch.from_numpy(np.concatenate([evidence, lexical], axis=1, dtype=np.float32))

    def forward(self, examples: Sequence[Example], evidence: np.ndarray, retrieval: np.ndarray) -> np.ndarray:
        return (self._inputs(examples, evidence, retrieval) @ self.weight.cpu()).numpy()

    def solve(self, support: Sequence[Example], evidence: np.ndarray) -> None:
        """Softmax regression over each question's candidates. It is convex, so it needs no seed or schedule."""
        lists = [np.array(members) for members in _by_question(support) if any(support[i].label for i in members)]
        if not lists:
            return
        inputs, slots = self._inputs(support, evidence, retrieval_scores(support)), padded(lists, -1)
        is_right = gather(torch.tensor([bool(example.label) for example in support]), slots, False)
        start, spread = inputs @ self.weight.cpu(), inputs.std(0, correction=0) + 0.1
        scaled = (inputs - inputs.mean(0)) / spread
        change = torch.zeros(len(spread), requires_grad=True)
        optimizer = torch.optim.LBFGS([change], max_iter=30, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            chances = gather(start + scaled @ change, slots, MISSING).log_softmax(1)
            total = _L2 * change.square().sum() - chances.masked_fill(~is_right, MISSING).logsumexp(1).sum()
            (total := total / len(lists)).backward()
            return total

        optimizer.step(loss)
        self.weight += (change.detach() / spread).to(self.weight.device)


class SelectionHead(BinaryHead):
    """With match features, the logit also adds up what each token of the question gains by matching, as BM25 does.
    Without them, as in the paper, there is no ranker either."""

    def __init__(self, settings: ModelSettings, shape: BertShape, labels: Sequence[str]) -> None:
        super().__init__(settings, shape, labels)
        self.token = perceptron(settings.width + len(TOKEN.names), settings.width // 2)
        self.overlap = nn.Linear(len(SUMMARY.names), 1)
        self.ranker = Ranker(settings.width) if settings.encoding.match_features else None
        self.feature_inputs = {"token.0.weight": (settings.width, TOKEN.names), "overlap.weight": (0, SUMMARY.names)}

    def forward(self, output: ModelOutput) -> torch.Tensor:
        logits, batch = super().forward(output), output.batch
        if not self.ranker:
            return logits
        tokens = torch.cat([output.nodes, batch.features[:, TOKEN.columns]], dim=1)
        gains = self.token(gather(tokens, batch.tokens)).float() * (batch.tokens >= 0)
        overlap = self.overlap(batch.features[batch.summaries, SUMMARY.columns])
        return logits + gains.sum(1, keepdim=True) / 4 + 4 * overlap

    @staticmethod
    def target(example: Example, encoded: Encoded, labels: Sequence[str] = ()) -> np.ndarray:
        """The label, and a number that the candidates of one question share."""
        return np.array([example.label, hash(encoded.tokens.text) % (1 << 23)], dtype=np.float32)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        labels, questions = targets.T
        pairs = (questions[:, None] == questions) & (labels[:, None] > labels)  # [right table, wrong table]
        margins = (logits.T - logits).masked_fill(~pairs, MISSING)
        ranking = functional.softplus(margins.logsumexp(1)).sum() / pairs.any(1).sum().clamp(min=1)
        return ranking + 0.5 * super().loss(logits, targets[:, :1])

    def _batch_evidence(self, qa: Head, output: ModelOutput) -> torch.Tensor:
        batch, answers = output.batch, qa(output)
        best, total = answers[:, 1:].max(1), answers[:, 1:].logsumexp(1)
        logits = torch.stack([self(output)[:, 0], total - answers[:, 0], best.values - total, best.values], 1)
        best_cell = gather(output.cells, batch.cells.gather(1, best.indices[:, None])[:, 0])
        overlap = batch.features[batch.summaries, SUMMARY.columns]
        return torch.cat([logits.clamp(-50, 50), overlap, output.summaries, output.texts, best_cell], 1)

    def evidence(self, inference: InferenceModel, examples: Sequence[Example]) -> np.ndarray:
        """[examples, inputs]: the ranker's inputs, less BM25's. Each pair of a table and a text is read once."""
        cache = {} if inference.evidence_cache is None else inference.evidence_cache
        keys = [(id(example.table), example.text) for example in examples]
        entries = {key: cache[key] for key in keys if key in cache}
        new = {key: example for key, example in zip(keys, examples, strict=True) if key not in entries}
        rows = inference.run(list(new.values()), partial(self._batch_evidence, inference.model.head("qa")))
        for (key, example), (row, _) in zip(new.items(), rows, strict=True):
            entries[key] = cache[key] = row, example.table  # holding the table keeps its id from being reused
        return np.stack([entries[key][0] for key in keys])

    def rank(self, candidates: Sequence[Example], evidence: np.ndarray, retrieval: np.ndarray) -> np.ndarray:
        return self.ranker(candidates, evidence, retrieval) if self.ranker else evidence[:, 0]

    def predict(self, inference: InferenceModel, examples: Sequence[Example]) -> list[Prediction]:
        evidence = self.evidence(inference, examples)
        scores = self.rank(examples, evidence, retrieval_scores(examples)).tolist()
        return [replace(self.decode(row), score=score) for row, score in zip(evidence, scores, strict=True)]

    def cases(self, support: Sequence[Example]) -> list[Case]:
        """Each question's candidates. Random negatives teach a ranker little, so BM25 adds hard ones."""
        cases = [[support[i] for i in members] for members in _by_question(support)]
        if not self.ranker:
            return list(cases)
        tables = list({id(example.table): example.table for example in support}.values())
        index = BM25.over(tables)
        for candidates in cases:
            if right := next((example for example in candidates if example.label), None):
                known = [example.table for example in candidates]
                negatives = [tables[i] for i in index.best(right.text, _HARD_NEGATIVES + 1) if tables[i] not in known]
                candidates += [replace(right, table=table, label=False) for table in negatives[:_HARD_NEGATIVES]]
        return list(cases)

    def needs_gradient_descent(self, tasks: Collection[TaskName]) -> bool:
        """The ranker alone learns as well as the layers would. Beside QA, the negatives also teach "no answer"."""
        return not self.ranker or "qa" in tasks

    def other_labels(self, example: Example) -> Labelled:
        return {} if example.label else {"qa": replace(example, label=None)}

    def after_training(self, inference: InferenceModel, cases: list[Case], *, trained: bool, seed: int) -> None:
        if self.ranker:
            cases = Random(seed).sample(cases, min(len(cases), _MOST_RANKED)) if trained else cases
            candidates = [example for case in cases for example in case]
            self.ranker.solve(candidates, self.evidence(inference, candidates))

    @staticmethod
    def pretraining_examples(source: Excerpt, tasks: Collection[str], rng: Random) -> Iterable[Labelled]:
        """QA's examples carry selection labels, so they are generated here only if QA is not being trained."""
        return () if "qa" in tasks else QAHead.pretraining_examples(source, tasks, rng)
