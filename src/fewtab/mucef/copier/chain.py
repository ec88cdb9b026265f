"""Conditioning each cell on the others: the values of earlier cells, and the likely values of later ones."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.mucef.copier.candidates import Candidates
from fewtab.mucef.copier.scene import CopierInputs
from fewtab.mucef.copier.scorer import HIDDEN, Scores

FINALISTS = 12  # values for each cell
BEAM = 48
TEMPERATURE = 1.3  # a trained network is surer of itself than it has reason to be
_RELATIONS, _WIDTH, _NEVER = 23, 48, -1e4


class TopCandidates(NamedTuple):
    """Each cell's best values, and last the choice of none."""

    candidates: np.ndarray  # [slots, finalists] the best candidate that spells each
    alone: torch.Tensor  # [slots, finalists + 1] log-probabilities, given no other cell
    logits: torch.Tensor  # [slots, finalists + 1] given what later cells are likely to take
    given: torch.Tensor  # [slots, finalists + 1, slots, finalists + 1] added for the choice of an earlier cell
    exact: torch.Tensor  # [slots, finalists] the logit that a value, if it is the nearest, is exact
    overlap: np.ndarray  # [slots, finalists, finalists] the F1 of two values' words


def _pooled(logits: torch.Tensor, keys: torch.Tensor, count: int) -> torch.Tensor:
    """[slots, values]: the candidates that spell one value share out its probability."""
    peaks = logits.new_full((len(logits), count), _NEVER).scatter_reduce(
        1, keys.expand_as(logits), logits.detach(), "amax"
    )
    return peaks + torch.zeros_like(peaks).index_add(1, keys, (logits - peaks[:, keys]).exp()).log()


def _relations(scene: CopierInputs, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How each finalist stands to each other: [slots, finalists, slots, finalists, _RELATIONS], and their overlap."""
    candidates, (slots, size) = scene.candidates, chosen.shape
    flat = chosen.ravel()
    numbering: dict[str, int] = {}
    listed = {
        at: [numbering.setdefault(word, len(numbering)) for word in candidates.words_in(at)]
        for at in set(flat.tolist())
    }
    bags = np.zeros((len(flat), len(numbering)), dtype=np.float32)
    for row, at in enumerate(flat.tolist()):
        bags[row, listed[at]] = 1
    shared, sizes = bags @ bags.T, bags.sum(1)
    firsts, lasts, numbers = candidates.firsts[flat], candidates.lasts[flat], candidates.numbers[flat]
    placed = (firsts >= 0) & (firsts >= 0)[:, None]
    sentences, clauses = (
        np.append(group, -1)[firsts] for group in (candidates.passage.sentences, candidates.passage.clauses)
    )
    together = placed & (sentences[:, None] == sentences)
    gap_after, gap_before = firsts[:, None] - lasts, firsts - lasts[:, None]
    after, before = together & (gap_after > 0), together & (gap_before > 0)
    shapes, owners = candidates.shapes[flat], np.repeat(np.arange(slots), size)
    step = owners[:, None] - owners
    same_header = scene.same_header[owners][:, owners]
    ranks = np.tril(scene.same_header, -1).sum(1)[owners]
    features = [
        candidates.keys[flat][:, None] == candidates.keys[flat],
        shared / sizes[:, None],
        shared / sizes,
        placed & (gap_after <= 0) & (gap_before <= 0),
        after,
        before,
        after / np.maximum(1, gap_after) ** 0.5,
        before / np.maximum(1, gap_before) ** 0.5,
        placed & (clauses[:, None] == clauses),
        placed * np.sign(sentences[:, None] - sentences),
        numbers[:, None] > numbers,
        numbers[:, None] < numbers,
        shapes[:, None, 2] == shapes[:, 2],
        abs(shapes[:, None, 0] - shapes[:, 0]) / 2,
        abs(shapes[:, None, 1] - shapes[:, 1]),
        candidates.sources[flat][:, None] == candidates.sources[flat],
        same_header,
        same_header & (abs(ranks[:, None] - ranks) == 1),
        ranks[:, None] == ranks,
        scene.same_row[owners][:, owners],
        abs(step) == 1,
        abs(step) == 2,
        step > 0,
    ]
    overlap = (2 * shared / (sizes[:, None] + sizes)).reshape(slots, size, slots, size)
    stacked = np.stack(features, axis=2, dtype=np.float32).reshape(slots, size, slots, size, _RELATIONS)
    return stacked, overlap[np.arange(slots), :, np.arange(slots)]


class Chain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ends = nn.Linear(HIDDEN, 2 * _WIDTH)
        self.relation = nn.Linear(_RELATIONS, _WIDTH)
        self.pull = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))
        self.direct = nn.Linear(_RELATIONS, 1, bias=False)
        self.exact = nn.Sequential(nn.Linear(HIDDEN + 1, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))
        with torch.no_grad():  # two cells seldom take the same words
            self.direct.weight.zero_()[0, [0, 1, 3]] = torch.tensor([-0.3, -0.3, -0.5])

    def forward(self, scene: CopierInputs, scores: Scores, truth: np.ndarray | None = None) -> TopCandidates:
        """`truth` names a candidate for each cell that must be among its finalists, or -1."""
        device, keys = scores.logits.device, scene.candidates.keys
        pooled = _pooled(scores.logits, torch.as_tensor(keys, device=device), len(scene.candidates.numbering))
        ranking, own = pooled.detach().cpu().numpy().copy(), scores.logits.detach().cpu().numpy()
        if truth is not None:
            ranking[truth >= 0, keys[truth[truth >= 0]]] = np.inf
        values = np.argsort(-ranking, axis=1, kind="stable")[:, :FINALISTS]
        chosen = np.where(keys == values[:, :, None], own[:, None], -np.inf).argmax(2)
        rows = torch.arange(len(chosen), device=device)[:, None]
        states = scores.states[rows, torch.as_tensor(chosen, device=device)]
        total = torch.logaddexp(pooled.logsumexp(1), scores.nothing)[:, None]
        alone = torch.cat([pooled[rows, torch.as_tensor(values, device=device)], scores.nothing[:, None]], 1) - total

        relations, overlap = _relations(scene, chosen)
        related = torch.as_tensor(relations, device=device)
        mine, theirs = self.ends(states).chunk(2, 2)
        pulls = self.pull(mine[:, :, None, None] + theirs + self.relation(2 * related)) + self.direct(related)
        pulls = functional.pad(3 * pulls[..., 0].float(), (0, 1, 0, 0, 0, 1))
        later = (rows < rows.T)[:, None, :, None]
        logits = alone + (pulls * later * alone.detach().exp()).sum((2, 3))
        exact = self.exact(torch.cat([states, alone[:, :-1, None].detach().clamp(min=-8) / 4], 2))[..., 0].float()
        return TopCandidates(chosen, alone, logits, pulls * (rows > rows.T)[:, None, :, None], exact, overlap)

    def losses(self, scene: CopierInputs, scores: Scores) -> dict[str, torch.Tensor]:
        """Sums over the cells. Earlier cells hold their true values, as in the thesis's teacher forcing."""
        assert scene.targets is not None and scene.exact is not None
        device, found = scores.logits.device, scene.targets.any(1)
        wanted = torch.as_tensor(np.column_stack([scene.targets > 0, ~found]), device=device)
        logits = torch.cat([scores.logits, scores.nothing[:, None]], 1).log_softmax(1)
        right = logits.masked_fill(~wanted, _NEVER)
        finalists = self(scene, scores, np.where(found, right[:, :-1].argmax(1).cpu().numpy(), -1))
        # The true value was put first, so it is finalist 0, unless it is the choice of none.
        truth = torch.as_tensor(np.where(found, 0, finalists.logits.shape[1] - 1), device=device)
        given = finalists.given[:, :, torch.arange(len(truth), device=device), truth].sum(2)
        exact = functional.binary_cross_entropy_with_logits(
            finalists.exact[:, 0],
            torch.as_tensor(scene.exact, device=device),
            torch.as_tensor(found, device=device),
            reduction="sum",
        )
        chained = functional.cross_entropy(finalists.logits + given, truth, reduction="sum")
        return {"alone": -right.logsumexp(1).sum(), "chained": chained, "exact": exact}


def decode(finalists: TopCandidates, candidates: Candidates) -> list[tuple[int, float]]:
    """A candidate and its confidence for each cell, by beam search.

    Of the beam's sets of values it takes the one that the beam most agrees with, and that uses few words twice.
    """
    scaled = finalists.logits / TEMPERATURE, finalists.given / TEMPERATURE, (finalists.exact / TEMPERATURE).sigmoid()
    logits, given, exact = (part.cpu().numpy() for part in scaled)
    count, size = logits.shape
    paths, totals, steps = np.zeros((1, 0), dtype=np.int64), np.zeros(1), np.zeros((1, 0, size))
    for slot in range(count):
        step = logits[slot] + given[slot].transpose(1, 2, 0)[np.arange(slot), paths].sum(1)
        step = step - np.logaddexp.reduce(step, axis=1, keepdims=True)
        kept, choice = np.divmod(np.argsort(-(totals[:, None] + step), axis=None, kind="stable")[:BEAM], size)
        paths, totals = np.column_stack([paths[kept], choice]), totals[kept] + step[kept, choice]
        steps = np.concatenate([steps[kept], step[kept, None]], axis=1)
    weights = np.exp(totals - np.logaddexp.reduce(totals))
    marginals = np.array([np.bincount(column, weights, size) for column in paths.T])[:, :-1]
    gains = marginals * (0.5 + exact) + np.einsum("sab,sb->sa", finalists.overlap, marginals)
    # Where a path chooses nothing, its next best value stands in: every cell is answered.
    answered = np.where(paths < size - 1, paths, steps[:, :, :-1].argmax(2))
    slots = np.arange(count)
    firsts, lasts = (ends[finalists.candidates[slots, answered]] for ends in (candidates.firsts, candidates.lasts))
    shared = (firsts[:, :, None] <= lasts[:, None]) & (firsts[:, None] <= lasts[:, :, None]) & (firsts[:, None] >= 0)
    best = (gains[slots, answered].sum(1) + 0.4 * totals - np.triu(shared, 1).sum((1, 2))).argmax()
    local = np.exp(steps[best, slots, answered[best]])
    sure = np.sqrt(marginals[slots, answered[best]] * local) * exact[slots, answered[best]]
    return list(zip(finalists.candidates[slots, answered[best]].tolist(), sure.tolist(), strict=True))
