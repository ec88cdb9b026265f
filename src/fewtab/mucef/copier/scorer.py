"""Scores every candidate for every slot, each slot independently of the others."""

from functools import partial
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from fewtab.mucef.copier.features import CANDIDATE_FEATURES, PAIR_FEATURES
from fewtab.mucef.copier.inputs import SLOT_FEATURES, CopierInputs
from fewtab.mucef.copier.passage import WORD_FEATURES
from fewtab.mucef.copier.table_context import CUE_FEATURES

WIDTH, HIDDEN, _HEADS = 128, 64, 8


class Scores(NamedTuple):
    logits: torch.Tensor  # [slots, candidates]
    states: torch.Tensor  # [slots, candidates, HIDDEN]
    nothing: torch.Tensor  # [slots] the logit that no candidate is right


class Scorer(nn.Module):
    """The layers' names are those of the tensors in saved models."""

    def __init__(self, width: int, language: str) -> None:
        super().__init__()
        self.slot = nn.Linear(2 * width + SLOT_FEATURES, 3 * WIDTH)
        self.word = nn.Linear(2 * width + WORD_FEATURES[language], 3 * WIDTH)
        self.cue = nn.Linear(CUE_FEATURES + _HEADS, WIDTH)
        self.mix = nn.Linear(WIDTH, 3 * (HIDDEN + 1))  # a state and a logit, as a first, a last and an inner word
        self.own, self.fit = nn.Linear(CANDIDATE_FEATURES, HIDDEN), nn.Linear(PAIR_FEATURES, HIDDEN)
        self.offer, self.wanted = nn.Linear(width, HIDDEN), nn.Linear(WIDTH, 2 * HIDDEN)  # of an extra; of a slot
        self.logit = nn.Linear(HIDDEN, 1)
        self.nothing = nn.Sequential(nn.Linear(WIDTH + 2 * CUE_FEATURES, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 1))

    def forward(self, inputs: CopierInputs, tokens: torch.Tensor, embeddings: nn.Embedding) -> Scores:
        """`tokens` is BERT's [tokens, width] output, and `embeddings` its word embeddings."""
        tensor = partial(torch.as_tensor, device=tokens.device)
        candidates, cues = inputs.candidates, tensor(inputs.cues)

        # One vector for each pair of a slot and a word: [slots, words, WIDTH].
        masks, headers = tokens[tensor(inputs.pooling.argmax(1))], tensor(inputs.pooling) @ tokens
        slot, query = self.slot(torch.cat([masks, headers, tensor(inputs.slot_features)], 1)).tensor_split([WIDTH], 1)
        first, last = tokens[tensor(inputs.word_tokens)]
        word, key = self.word(torch.cat([first, last, tensor(inputs.word_features)], 1)).tensor_split([WIDTH], 1)
        query, key = query.unflatten(1, (_HEADS, -1)), key.unflatten(1, (_HEADS, -1))
        affinity = torch.einsum("shd,whd->swh", query, key) / key.shape[2] ** 0.5
        pairs = functional.gelu(slot[:, None] + word + self.cue(torch.cat([3 * cues, affinity], 2)))

        # A candidate adds its first word, its last word and the mean of its words: [slots, candidates, HIDDEN + 1].
        mixed = self.mix(pairs).float().unflatten(2, (3, HIDDEN + 1))
        mixed = mixed + functional.pad(affinity[..., :3, None].float(), (HIDDEN, 0))
        as_first, as_last, inner = functional.pad(mixed, (0, 0, 0, 0, 0, 1)).unbind(2)  # word -1 is a row of zeros
        firsts, lasts = (tensor(ends % inner.shape[1]) for ends in (candidates.firsts, candidates.lasts))
        sums = inner.cumsum(1)
        mean = (sums.index_select(1, lasts) - (sums - inner).index_select(1, firsts)) / (lasts - firsts + 1)[:, None]
        spans = as_first.index_select(1, firsts) + as_last.index_select(1, lasts) + mean

        extras = self.offer(functional.layer_norm(embeddings(tensor(inputs.extra_tokens)).mean(1), [tokens.shape[1]]))
        extras = functional.pad(0.3 * extras, (0, 0, candidates.span_count, 0))
        bias, wanted = self.wanted(functional.gelu(slot)).chunk(2, 1)
        alone = self.own(2 * tensor(inputs.candidate_features)) + extras
        states = functional.gelu(
            spans[..., :HIDDEN] + alone + bias[:, None] + self.fit(2 * tensor(inputs.pair_features))
        )
        logits = 2 * self.logit(states)[..., 0] + (states * wanted[:, None]).sum(2) / HIDDEN**0.5 + spans[..., HIDDEN]
        cues = functional.pad(cues, (0, 0, 0, 1))  # a passage may have no words
        nothing = self.nothing(torch.cat([slot, cues.amax(1), cues.mean(1)], 1))[:, 0]
        return Scores(logits.float(), states.float(), 3 + 2 * nothing.float())
