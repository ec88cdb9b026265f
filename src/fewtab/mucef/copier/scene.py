"""One round as the model's input: [CLS], a [MASK] and header for each missing cell, [SEP], then the passage."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewtab.mucef.copier.candidates import Candidates
from fewtab.mucef.copier.features import closeness, own_features, slot_features
from fewtab.mucef.copier.memory import Memory
from fewtab.mucef.copier.passage import WORD_FEATURES, Passage
from fewtab.mucef.copier.rounds import Chunk
from fewtab.mucef.copier.surroundings import TableContext
from fewtab.mucef.copier.words import grams_of
from fewtab.mucef.filler import headers_of
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import FillExample

PLACE_FEATURES = 14
TOKEN_FEATURES = {language: count + 3 + PLACE_FEATURES + 3 for language, count in WORD_FEATURES.items()}
_HEADER_TOKENS, _SAMPLE_TOKENS, _ROW_TOKENS, _OFFER_TOKENS = 6, 4, 6, 4


@dataclass
class CopierInputs:
    ids: np.ndarray  # [tokens]
    segments: np.ndarray  # [tokens]
    token_features: np.ndarray  # [tokens, TOKEN_FEATURES]
    pooling: np.ndarray  # [slots, tokens] a missing cell's [MASK] and header
    word_tokens: np.ndarray  # [2, words] first and last
    word_features: np.ndarray  # [words, WORD_FEATURES]
    places: np.ndarray  # [slots, PLACE_FEATURES]
    cues: np.ndarray  # [slots, words, CUE_FEATURES]
    candidates: Candidates
    offer_tokens: np.ndarray  # [offers, _OFFER_TOKENS], padded with the first
    own_features: np.ndarray  # [candidates, OWN_FEATURES]
    slot_features: np.ndarray  # [slots, candidates, SLOT_FEATURES]
    same_header: np.ndarray  # [slots, slots]
    same_row: np.ndarray  # [slots, slots]
    targets: np.ndarray | None = None  # [slots, candidates]; a row of zeros where none will do
    exact: np.ndarray | None = None  # [slots]


def _places(same_header: np.ndarray, around: TableContext) -> np.ndarray:
    count = len(same_header)
    order, twins = np.tril(same_header, -1).sum(1), same_header.sum(1)
    facts: list[Any] = [
        np.arange(count) / 4,
        np.arange(count) == 0,
        np.arange(count) == count - 1,
        np.full(count, np.log(count)),
        np.log(twins),
        order == twins - 1,
        [not column.name for column in around.columns],
        [bool(column.cells) for column in around.columns],
        [any(around.rows[row]) for row, _ in around.slots],
    ]
    return np.concatenate([np.eye(5)[np.minimum(order, 4)], np.transpose(facts)], axis=1, dtype=np.float32)


def stage(
    example: FillExample, turn: Chunk, vocabulary: Vocabulary, memory: Memory, language: str, *, taught: bool = False
) -> CopierInputs:
    """With the example's values, it has targets. `taught` says that the memory has counted this example."""
    slots = example.missing[turn.slots.start : turn.slots.stop]
    passage = Passage(example.table, example.text, turn.pieces, vocabulary, language)
    around = TableContext(example.table, slots, passage)
    names = [column.name for column in around.columns]
    text = " ".join(example.text[start:end] for start, end in turn.pieces)
    recalls = memory.recall(example, text, names, taught=taught)
    candidates = Candidates(around, memory, recalls, language)
    same_header, same_row = (np.equal.outer(labels, labels) for labels in (names, [row for row, _ in slots]))
    places = _places(same_header, around)

    ids, roles, heads = [vocabulary.cls], [-1], []  # a token's role: a row's name, a header or a sample value
    for at, (slot, column) in enumerate(zip(slots, around.columns, strict=True)):
        row = vocabulary.cell(headers_of(example, *slot)[0], _ROW_TOKENS) if not same_row[at, :at].any() else ()
        header = (vocabulary.mask, *vocabulary.cell(column.name, _HEADER_TOKENS))
        sample = (
            vocabulary.cell(column.cells[0], _SAMPLE_TOKENS) if column.cells and not same_header[at, :at].any() else ()
        )
        heads.append(slice(len(ids) + len(row), len(ids) + len(row) + len(header)))
        ids += [*row, *header, *sample]
        roles += [0] * len(row) + [1] * len(header) + [2] * len(sample)
    start = len(ids) + 1
    ids += [vocabulary.sep, *passage.ids]

    cues, word_features = around.cues(recalls), passage.features()
    token_features = np.zeros((len(ids), TOKEN_FEATURES[language]), dtype=np.float32)
    told = [passage.hits(frozenset().union(*map(grams_of, names))), cues[:, :, 8].max(0), cues[:, :, 22].max(0)]
    token_features[start + passage.lasts, : WORD_FEATURES[language] + 3] = np.column_stack([word_features, *told])
    token_features[start + passage.firsts] = token_features[start + passage.lasts]
    token_features[: len(roles), -3:] = np.equal.outer(roles, range(3))
    pooling = np.zeros((len(slots), len(ids)), dtype=np.float32)
    for at, head in enumerate(heads):
        token_features[head, -PLACE_FEATURES - 3 : -3] = places[at]
        pooling[at, head] = 1 / (head.stop - head.start)

    spelled = [vocabulary.cell(offer.text, _OFFER_TOKENS) or (vocabulary.mask,) for offer in candidates.offers]
    scene = CopierInputs(
        ids=np.array(ids),
        segments=(np.arange(len(ids)) >= start).astype(np.int64),
        token_features=token_features,
        pooling=pooling,
        word_tokens=start + np.stack([passage.firsts, passage.lasts]),
        word_features=word_features,
        places=places,
        cues=cues,
        candidates=candidates,
        offer_tokens=np.array([(own * _OFFER_TOKENS)[:_OFFER_TOKENS] for own in spelled], np.int64).reshape(
            -1, _OFFER_TOKENS
        ),
        own_features=own_features(candidates),
        slot_features=slot_features(candidates),
        same_header=same_header,
        same_row=same_row,
    )
    if example.values:
        weights, exact = zip(*(closeness(candidates, example.values[at]) for at in turn.slots), strict=True)
        scene.targets, scene.exact = np.array(weights), np.array(exact, dtype=np.float32)
    return scene
