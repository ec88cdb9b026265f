"""Turns a chunk into the copier's arrays. BERT reads [CLS], a prompt for each slot, [SEP], then the passage."""

from dataclasses import dataclass

import numpy as np

from fewtab.mucef.copier.candidates import Candidates
from fewtab.mucef.copier.chunks import Chunk
from fewtab.mucef.copier.features import candidate_features, pair_features, rewarded
from fewtab.mucef.copier.memory import ValueMemory
from fewtab.mucef.copier.passage import WORD_FEATURES, Passage, feature_matrix
from fewtab.mucef.copier.table_context import TableContext
from fewtab.mucef.copier.words import grams_of
from fewtab.mucef.filler import headers_of
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import FillExample

SLOT_FEATURES = 14
_ROLES = _ROW_NAME, _HEADER, _SAMPLE = range(3)  # the parts of a slot's prompt
TOKEN_FEATURES = {language: count + 3 + SLOT_FEATURES + len(_ROLES) for language, count in WORD_FEATURES.items()}
_HEADER_TOKENS, _SAMPLE_TOKENS, _ROW_TOKENS, _EXTRA_TOKENS = 6, 4, 6, 4


@dataclass
class CopierInputs:
    ids: np.ndarray  # [tokens]
    segments: np.ndarray  # [tokens] 0 for the prompts, 1 for the passage
    token_features: np.ndarray  # [tokens, TOKEN_FEATURES]
    pooling: np.ndarray  # [slots, tokens] averages a slot's [MASK] and header
    word_tokens: np.ndarray  # [2, words] each word's first and last token
    word_features: np.ndarray  # [words, WORD_FEATURES]
    slot_features: np.ndarray  # [slots, SLOT_FEATURES]
    cues: np.ndarray  # [slots, words, CUE_FEATURES]
    candidates: Candidates
    extra_tokens: np.ndarray  # [extras, _EXTRA_TOKENS], padded by repetition
    candidate_features: np.ndarray  # [candidates, CANDIDATE_FEATURES]
    pair_features: np.ndarray  # [slots, candidates, PAIR_FEATURES]
    same_header: np.ndarray  # [slots, slots]
    same_row: np.ndarray  # [slots, slots]
    targets: np.ndarray  # [labelled slots, candidates] the rewarded candidates; a slot may have none
    exact: np.ndarray  # [labelled slots] whether a rewarded candidate gives exactly the true value


def _slot_features(same_header: np.ndarray, context: TableContext) -> np.ndarray:
    count, rank, repeats = len(same_header), np.tril(same_header, -1).sum(1), same_header.sum(1)
    columns = {
        "rank_under_header": np.eye(5)[np.minimum(rank, 4)],
        "position": np.arange(count) / 4,
        "is_first": np.arange(count) == 0,
        "is_last": np.arange(count) == count - 1,
        "log_slots": np.full(count, np.log(count)),
        "log_slots_under_header": np.log(repeats),
        "is_last_under_header": rank == repeats - 1,
        "has_no_header": [not column.name for column in context.columns],
        "column_has_values": [bool(column.cells) for column in context.columns],
        "row_has_values": [any(context.rows[row]) for row, _ in context.slots],
    }
    return feature_matrix(columns)


def featurize(
    example: FillExample, chunk: Chunk, vocabulary: Vocabulary, memory: ValueMemory, language: str, counted: bool
) -> CopierInputs:
    """The inputs have targets if the example has values. `counted` says that the memory includes this example."""
    slots = example.missing[chunk.slots.start : chunk.slots.stop]
    passage = Passage(example.table, example.text, chunk.pieces, vocabulary, language)
    context = TableContext(example.table, slots, passage)
    names = [column.name for column in context.columns]
    text = " ".join(example.text[start:end] for start, end in chunk.pieces)
    recalls = memory.recall(text, names, example if counted else None)
    candidates = Candidates(context, memory, recalls, language)
    same_header, same_row = (np.equal.outer(labels, labels) for labels in (names, [row for row, _ in slots]))

    # A slot's prompt is its row's name, [MASK] with its header, and a sample value. None but the header is repeated.
    ids, roles, owners = [vocabulary.cls], [-1], [-1]
    for i, (slot, column) in enumerate(zip(slots, context.columns, strict=True)):
        row_name = "" if same_row[i, :i].any() else headers_of(example, *slot)[0]
        sample = "" if same_header[i, :i].any() or not column.cells else column.cells[0]
        prompt = {
            _ROW_NAME: vocabulary.cell(row_name, _ROW_TOKENS),
            _HEADER: (vocabulary.mask, *vocabulary.cell(column.name, _HEADER_TOKENS)),
            _SAMPLE: vocabulary.cell(sample, _SAMPLE_TOKENS),
        }
        for role, tokens in prompt.items():
            ids += tokens
            roles += [role] * len(tokens)
            owners += [i if role == _HEADER else -1] * len(tokens)
    start, padding = len(ids) + 1, [-1] * (1 + len(passage.ids))
    ids, roles = [*ids, vocabulary.sep, *passage.ids], roles + padding
    in_header = np.equal.outer(range(len(slots)), owners + padding)  # [slots, tokens]

    cues, word_features, slot_features = context.cues(recalls), passage.features(), _slot_features(same_header, context)
    of_words = {
        "word": word_features,
        "in_a_header": passage.matches(frozenset().union(*map(grams_of, names))),
        "mentions_a_row": np.max([cue["row"] for cue in cues], axis=0),
        "in_a_column": np.max([cue["in_column"] for cue in cues], axis=0),
    }
    word_tokens = start + np.stack([passage.first_tokens, passage.last_tokens])
    of_passage = np.zeros((len(ids), word_features.shape[1] + 3), dtype=np.float32)
    of_passage[word_tokens[1]] = feature_matrix(of_words)
    of_passage[word_tokens[0]] = of_passage[word_tokens[1]]
    of_tokens = {"word": of_passage, "slot": in_header.T @ slot_features, "role": np.equal.outer(roles, _ROLES)}

    extra_tokens = [vocabulary.cell(extra.text, _EXTRA_TOKENS) or (vocabulary.mask,) for extra in candidates.extras]
    extra_tokens = [(tokens * _EXTRA_TOKENS)[:_EXTRA_TOKENS] for tokens in extra_tokens]
    values = example.values[chunk.slots.start : chunk.slots.stop]
    labels = [rewarded(candidates, slot, value) for slot, value in enumerate(values)]
    return CopierInputs(
        ids=np.array(ids),
        segments=(np.arange(len(ids)) >= start).astype(np.int64),
        token_features=feature_matrix(of_tokens),
        pooling=(in_header / in_header.sum(1, keepdims=True)).astype(np.float32),
        word_tokens=word_tokens,
        word_features=word_features,
        slot_features=slot_features,
        cues=np.stack(list(map(feature_matrix, cues))),
        candidates=candidates,
        extra_tokens=np.array(extra_tokens, dtype=np.int64).reshape(-1, _EXTRA_TOKENS),
        candidate_features=candidate_features(candidates),
        pair_features=pair_features(candidates),
        same_header=same_header,
        same_row=same_row,
        targets=np.array([marked for marked, _ in labels]),
        exact=np.array([exact for _, exact in labels], dtype=np.float32),
    )
