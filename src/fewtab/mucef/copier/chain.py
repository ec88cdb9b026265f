"""Rescores the best values of each cell to fill (a slot) given the other slots' values, and picks one for each."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.mucef.copier.candidates import Candidates
from fewtab.mucef.copier.inputs import CopierInputs
from fewtab.mucef.copier.scorer import HIDDEN, Scores
from fewtab.mucef.copier.words import DIGIT_SHARE, FIRST_KIND, LOG_LENGTH

TOP, BEAM = 12, 48  # values for each slot, and sets of values in the beam
TEMPERATURE = 1.3  # trained networks are overconfident
_RELATIONS, _WIDTH, _IMPOSSIBLE = 23, 48, -1e4


class TopCandidates(NamedTuple):
    """Each slot's best values. An axis of `top + 1` ends with the choice of none."""

    candidates: np.ndarray  # [slots, top] the best candidate for each value
    logits: torch.Tensor  # [slots, top + 1] given the likely values of later slots
    pair_logits: torch.Tensor  # [slots, top + 1, slots, top + 1] added to a logit for each choice of an earlier slot
    exact: torch.Tensor  # [slots, top] if this is the best candidate, the logit that it matches exactly
    overlap: np.ndarray  # [slots, top, top] the word F1 of two values


def _value_logits(logits: torch.Tensor, values: torch.Tensor, count: int) -> torch.Tensor:
    """[slots, candidates] -> [slots, values]: the log-sum-exp over the candidates that state each value."""
    peaks = logits.new_full((len(logits), count), _IMPOSSIBLE)
    peaks = peaks.scatter_reduce(1, values.expand_as(logits), logits.detach(), "amax")
    return peaks + torch.zeros_like(peaks).index_add(1, values, (logits - peaks[:, values]).exp()).log()


def _relations(inputs: CopierInputs, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The [slots, top, slots, top, _RELATIONS] features of each pair of top candidates, and `overlap`."""
    candidates, (slots, top), flat = inputs.candidates, chosen.shape, chosen.ravel()
    ids: dict[str, int] = {}
    word_ids = {i: [ids.setdefault(key, len(ids)) for key in candidates.word_keys(i)] for i in set(flat.tolist())}
    bags = np.zeros((len(flat), len(ids)), dtype=np.float32)
    for row, i in enumerate(flat.tolist()):
        bags[row, word_ids[i]] = 1
    shared, sizes = bags @ bags.T, bags.sum(1)
    firsts, lasts, numbers = candidates.firsts[flat], candidates.lasts[flat], candidates.numbers[flat]
    passage, shapes, in_passage = candidates.passage, candidates.shapes[flat], (firsts >= 0) & (firsts >= 0)[:, None]
    sentences, clauses = (np.append(numbering, -1)[firsts] for numbering in (passage.sentences, passage.clauses))
    gap_after, gap_before = firsts[:, None] - lasts, firsts - lasts[:, None]
    after, before = (in_passage & (sentences[:, None] == sentences) & (gap > 0) for gap in (gap_after, gap_before))
    slot = np.repeat(np.arange(slots), top)
    same_header, ranks = inputs.same_header[slot][:, slot], np.tril(inputs.same_header, -1).sum(1)[slot]
    features = {
        "same_key": candidates.keys[flat][:, None] == candidates.keys[flat],
        "share_of_my_words": shared / sizes[:, None],
        "share_of_their_words": shared / sizes,
        "spans_overlap": in_passage & (gap_after <= 0) & (gap_before <= 0),
        "later_in_sentence": after,
        "earlier_in_sentence": before,
        "closely_after": after / np.maximum(1, gap_after) ** 0.5,
        "closely_before": before / np.maximum(1, gap_before) ** 0.5,
        "same_clause": in_passage & (clauses[:, None] == clauses),
        "sentence_order": in_passage * np.sign(sentences[:, None] - sentences),
        "greater": numbers[:, None] > numbers,
        "smaller": numbers[:, None] < numbers,
        "same_first_kind": shapes[:, None, FIRST_KIND] == shapes[:, FIRST_KIND],
        "length_gap": abs(shapes[:, None, LOG_LENGTH] - shapes[:, LOG_LENGTH]) / 2,
        "digit_share_gap": abs(shapes[:, None, DIGIT_SHARE] - shapes[:, DIGIT_SHARE]),
        "same_source": candidates.sources[flat][:, None] == candidates.sources[flat],
        "same_header": same_header,
        "adjacent_under_header": same_header & (abs(ranks[:, None] - ranks) == 1),
        "same_rank_under_header": ranks[:, None] == ranks,
        "same_row": inputs.same_row[slot][:, slot],
        "adjacent_slots": abs(slot[:, None] - slot) == 1,
        "two_slots_apart": abs(slot[:, None] - slot) == 2,
        "later_slot": slot[:, None] > slot,
    }
    overlap = (2 * shared / (sizes[:, None] + sizes)).reshape(slots, top, slots, top)
    stacked = np.stack(list(features.values()), axis=2, dtype=np.float32).reshape(slots, top, slots, top, _RELATIONS)
    return stacked, overlap[np.arange(slots), :, np.arange(slots)]


class Chain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ends = nn.Linear(HIDDEN, 2 * _WIDTH)
        self.relation = nn.Linear(_RELATIONS, _WIDTH)
        self.pull = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))
        self.direct = nn.Linear(_RELATIONS, 1, bias=False)
        self.exact = nn.Sequential(nn.Linear(HIDDEN + 1, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))
        with torch.no_grad():  # two slots seldom take the same words, which the first four relations measure
            self.direct.weight.zero_()[0, :4] = torch.tensor([-0.3, -0.3, 0.0, -0.5])

    def forward(self, inputs: CopierInputs, scores: Scores, truth: np.ndarray | None = None) -> TopCandidates:
        """`truth` gives each slot a candidate that must come first among its top values, or -1."""
        tensor, values = partial(torch.as_tensor, device=scores.logits.device), inputs.candidates.values
        pooled = _value_logits(scores.logits, tensor(values), len(inputs.candidates.value_ids))
        ranking, unpooled = pooled.detach().cpu().numpy().copy(), scores.logits.detach().cpu().numpy()
        if truth is not None:
            ranking[truth >= 0, values[truth[truth >= 0]]] = np.inf
        top_values = np.argsort(-ranking, axis=1, kind="stable")[:, :TOP]
        chosen = np.where(values == top_values[:, :, None], unpooled[:, None], -np.inf).argmax(2)
        slots = tensor(np.arange(len(chosen)))[:, None]
        states = scores.states[slots, tensor(chosen)]
        total = torch.logaddexp(pooled.logsumexp(1), scores.nothing)[:, None]
        alone = torch.cat([pooled[slots, tensor(top_values)], scores.nothing[:, None]], 1) - total  # log-probabilities

        relations, overlap = _relations(inputs, chosen)
        # The factors 2, 3 and 1/4 below only scale inputs and outputs. Saved weights depend on them.
        related, (mine, theirs) = tensor(relations), self.ends(states).chunk(2, 2)
        pairwise = self.pull(mine[:, :, None, None] + theirs + self.relation(2 * related)) + self.direct(related)
        pairwise = functional.pad(3 * pairwise[..., 0].float(), (0, 1, 0, 0, 0, 1))
        later, earlier = (slots < slots.T)[:, None, :, None], (slots > slots.T)[:, None, :, None]
        logits = alone + (pairwise * later * alone.detach().exp()).sum((2, 3))
        exact = self.exact(torch.cat([states, alone[:, :-1, None].detach().clamp(min=-8) / 4], 2))[..., 0].float()
        return TopCandidates(chosen, logits, pairwise * earlier, exact, overlap)

    def losses(self, inputs: CopierInputs, scores: Scores) -> dict[str, torch.Tensor]:
        """The losses, summed over the slots. Earlier slots hold their true values (teacher forcing)."""
        tensor, answerable = partial(torch.as_tensor, device=scores.logits.device), inputs.targets.any(1)
        logits = torch.cat([scores.logits, scores.nothing[:, None]], 1).log_softmax(1)
        right = logits.masked_fill(~tensor(np.column_stack([inputs.targets, ~answerable])), _IMPOSSIBLE)
        top = self(inputs, scores, np.where(answerable, right[:, :-1].argmax(1).cpu().numpy(), -1))
        truth = tensor(np.where(answerable, 0, top.logits.shape[1] - 1))  # the first top value, or the choice of none
        given = top.pair_logits[:, :, tensor(np.arange(len(truth))), truth].sum(2)
        exact = functional.binary_cross_entropy_with_logits(top.exact[:, 0], tensor(inputs.exact), reduction="none")
        return {
            "alone": -right.logsumexp(1).sum(),
            "chained": functional.cross_entropy(top.logits + given, truth, reduction="sum"),
            "exact": (exact * tensor(answerable)).sum(),
        }


def decode(top: TopCandidates, candidates: Candidates) -> list[tuple[int, float]]:
    """Picks a candidate for each slot by beam search, and returns each with its confidence.

    Of the beam's paths, it takes the one that agrees most with the others and that uses the fewest words twice.
    """
    scaled = top.logits / TEMPERATURE, top.pair_logits / TEMPERATURE, (top.exact / TEMPERATURE).sigmoid()
    logits, given, exact = (part.cpu().numpy() for part in scaled)
    slots, size = np.arange(len(logits)), logits.shape[1]
    paths, totals, steps = np.zeros((1, 0), dtype=np.int64), np.zeros(1), np.zeros((1, 0, size))
    for slot in slots:
        step = logits[slot] + given[slot].transpose(1, 2, 0)[np.arange(slot), paths].sum(1)
        step = step - np.logaddexp.reduce(step, axis=1, keepdims=True)
        kept, choice = np.divmod(np.argsort(-(totals[:, None] + step), axis=None, kind="stable")[:BEAM], size)
        paths, totals = np.column_stack([paths[kept], choice]), totals[kept] + step[kept, choice]
        steps = np.concatenate([steps[kept], step[kept, None]], axis=1)
    weights = np.exp(totals - np.logaddexp.reduce(totals))
    marginals = np.array([np.bincount(column, weights, size) for column in paths.T])[:, :-1]
    gains = marginals * (0.5 + exact) + np.einsum("sab,sb->sa", top.overlap, marginals)
    # Every slot gets a value: where a path chose none, its next best value stands in.
    paths = np.where(paths < size - 1, paths, steps[:, :, :-1].argmax(2))
    firsts, lasts = (ends[top.candidates[slots, paths]] for ends in (candidates.firsts, candidates.lasts))
    reused = (firsts[:, :, None] <= lasts[:, None]) & (firsts[:, None] <= lasts[:, :, None]) & (firsts[:, None] >= 0)
    # A path scores its expected match, plus 0.4 of its log-probability, less 1 for each span that it uses twice.
    best = (gains[slots, paths].sum(1) + 0.4 * totals - np.triu(reused, 1).sum((1, 2))).argmax()
    path = paths[best]
    confidences = np.sqrt(marginals[slots, path] * np.exp(steps[best, slots, path])) * exact[slots, path]
    return list(zip(top.candidates[slots, path].tolist(), confidences.tolist(), strict=True))
