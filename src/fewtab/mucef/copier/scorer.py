"""Scoring every candidate for every missing cell, each cell on its own."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.mucef.copier.features import OWN_FEATURES, SLOT_FEATURES
from fewtab.mucef.copier.passage import WORD_FEATURES
from fewtab.mucef.copier.scene import PLACE_FEATURES, CopierInputs
from fewtab.mucef.copier.surroundings import CUE_FEATURES

WIDTH, HIDDEN, _HEADS = 128, 64, 8


class Scores(NamedTuple):
    logits: torch.Tensor  # [slots, candidates]
    states: torch.Tensor  # [slots, candidates, HIDDEN]
    nothing: torch.Tensor  # [slots] the logit that no candidate will do


class Scorer(nn.Module):
    def __init__(self, width: int, language: str) -> None:
        super().__init__()
        self.slot = nn.Linear(2 * width + PLACE_FEATURES, 3 * WIDTH)
        self.word = nn.Linear(2 * width + WORD_FEATURES[language], 3 * WIDTH)
        self.cue = nn.Linear(CUE_FEATURES + _HEADS, WIDTH)
        self.mix = nn.Linear(
            WIDTH, 3 * HIDDEN + 3
        )  # as a first word, a last word and an inner one; and a logit for each
        self.own, self.fit = nn.Linear(OWN_FEATURES, HIDDEN), nn.Linear(SLOT_FEATURES, HIDDEN)
        self.offer, self.wanted = nn.Linear(width, HIDDEN), nn.Linear(WIDTH, 2 * HIDDEN)
        self.logit = nn.Linear(HIDDEN, 1)
        self.nothing = nn.Sequential(nn.Linear(WIDTH + 2 * CUE_FEATURES, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 1))

    def forward(self, scene: CopierInputs, tokens: torch.Tensor, embeddings: nn.Embedding) -> Scores:
        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.as_tensor(array, device=tokens.device)

        candidates, cues = scene.candidates, tensor(scene.cues)
        masks = tokens[tensor(scene.pooling.argmax(1))]
        slot, query = self.slot(
            torch.cat([masks, tensor(scene.pooling) @ tokens, tensor(scene.places)], 1)
        ).tensor_split([WIDTH], 1)
        first, last = tokens[tensor(scene.word_tokens)]
        word, key = self.word(torch.cat([first, last, tensor(scene.word_features)], 1)).tensor_split([WIDTH], 1)
        query, key = query.unflatten(1, (_HEADS, -1)), key.unflatten(1, (_HEADS, -1))
        affinity = torch.einsum("shd,whd->swh", query, key) / key.shape[2] ** 0.5
        pairs = functional.gelu(
            slot[:, None] + word + self.cue(torch.cat([3 * cues, affinity], 2))
        )  # [slots, words, WIDTH]

        # A last row of zeros stands for the words of an offer that has none.
        mixed = self.mix(pairs).float().unflatten(2, (3, HIDDEN + 1))
        mixed = mixed + functional.pad(affinity[..., :3, None].float(), (HIDDEN, 0))
        opening, closing, inner = functional.pad(mixed, (0, 0, 0, 0, 0, 1)).unbind(2)
        firsts, lasts = (tensor(ends % opening.shape[1]) for ends in (candidates.firsts, candidates.lasts))
        sums = inner.cumsum(1)
        inside = (sums.index_select(1, lasts) - (sums - inner).index_select(1, firsts)) / (lasts - firsts + 1)[:, None]
        covered = opening.index_select(1, firsts) + closing.index_select(1, lasts) + inside

        offered = self.offer(functional.layer_norm(embeddings(tensor(scene.offer_tokens)).mean(1), [tokens.shape[1]]))
        bias, wanted = self.wanted(functional.gelu(slot)).chunk(2, 1)
        own = self.own(2 * tensor(scene.own_features)) + functional.pad(0.3 * offered, (0, 0, candidates.spans, 0))
        states = functional.gelu(
            covered[..., :HIDDEN] + own + bias[:, None] + self.fit(2 * tensor(scene.slot_features))
        )
        logits = 2 * self.logit(states)[..., 0] + (states * wanted[:, None]).sum(2) / HIDDEN**0.5 + covered[..., HIDDEN]
        seen = functional.pad(cues, (0, 0, 0, 1))
        nothing = self.nothing(torch.cat([slot, seen.amax(1), seen.mean(1)], 1))[:, 0]
        return Scores(logits.float(), states.float(), 3 + 2 * nothing.float())
