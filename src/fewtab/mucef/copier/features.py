"""The scorer's features of each candidate, and the candidates that training rewards."""

from collections.abc import Mapping

import numpy as np

from fewtab.mucef.copier.candidates import REFORMATTED, SOURCES, TABLE, Candidates
from fewtab.mucef.copier.memory import shape_trait
from fewtab.mucef.copier.passage import REGIONS, feature_matrix
from fewtab.mucef.copier.reformatting import RULES, has_style
from fewtab.mucef.copier.table_context import Column
from fewtab.mucef.copier.words import (
    CAPITALISED,
    CAPITALS,
    DIGIT_SHARE,
    FIRST_KIND,
    LAST_KIND,
    LOG_LENGTH,
    grams_of,
    key_of,
    value_key,
    words,
)
from fewtab.problems.fill import is_exact

CANDIDATE_FEATURES, PAIR_FEATURES = len(SOURCES) + RULES + 22, 19
_COLUMN_FEATURES = 10  # of the pair features
_MIN_OVERLAP = 0.3  # the word F1 from which a candidate may stand in for a value that none states


def _sum_over_words(candidates: Candidates, values: np.ndarray) -> np.ndarray:
    """[words, ...] -> [candidates, ...]. It is 0 for a candidate without words in the passage."""
    sums = np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)])
    return sums[candidates.lasts + 1] - sums[np.maximum(candidates.firsts, 0)]


def candidate_features(candidates: Candidates) -> np.ndarray:
    """[candidates, CANDIDATE_FEATURES]: the features that depend on no slot."""
    passage, firsts, keys, sources = candidates.passage, candidates.firsts, candidates.keys, candidates.sources
    sizes, in_passage = candidates.lasts - firsts + 1, (firsts >= 0)[:, None]
    punctuation = passage.gap_before[:, :4].astype(float)  # sentence ends, commas, brackets and quotes
    leading = np.vstack([punctuation, np.zeros(4)])[firsts]
    region_sizes = np.bincount(passage.regions, minlength=len(SOURCES))  # 0 for the sources that are not regions
    grams = [grams_of(extra.text) for extra in candidates.extras]
    mentioned = [len(found & passage.words_with_gram.keys()) / max(1, len(found)) for found in grams]
    columns = {
        "source": np.equal.outer(sources, range(len(SOURCES))),
        "reformatting_rule": np.equal.outer(candidates.rules, range(RULES)),
        "word_count": np.equal.outer(np.minimum(sizes, 5), range(1, 6)) & in_passage,
        "log_length": candidates.shapes[:, LOG_LENGTH] / 2,
        "digit_share": candidates.shapes[:, DIGIT_SHARE],
        "is_number_or_date": ~np.isnan(candidates.numbers),
        "is_date": candidates.is_date,
        "log_copies": np.log(np.bincount(keys)[keys]),
        "punctuation_inside": np.log1p(_sum_over_words(candidates, punctuation) - leading),
        "capitalised_share": _sum_over_words(candidates, np.isin(passage.kinds, (CAPITALS, CAPITALISED))) / sizes,
        "is_whole_region": region_sizes[sources] == sizes,
        "mentioned_share": np.append(np.zeros(candidates.span_count), mentioned),
        "has_no_evidence": ~in_passage,
        "also_in": np.transpose([np.bincount(keys, sources == source)[keys] > 0 for source in (*REGIONS, TABLE)]),
    }
    return feature_matrix(columns)


def pair_features(candidates: Candidates) -> np.ndarray:
    """[slots, candidates, PAIR_FEATURES]: how well each candidate fits each slot's column, row and header."""

    def by_key(weights: Mapping[str, float]) -> np.ndarray:
        table = np.zeros(len(candidates.key_ids), dtype=np.float32)
        for key in weights.keys() & candidates.key_ids.keys():
            table[candidates.key_ids[key]] = weights[key]
        return table[candidates.keys]

    context, features = candidates.context, []
    shapes, shape_ids = np.unique(candidates.shapes[:, [LOG_LENGTH, FIRST_KIND, LAST_KIND]], False, True, axis=0)
    for (row, _), column, recall in zip(context.slots, context.columns, candidates.recalls, strict=True):
        columns = {
            "in_column": by_key({key: 0.5 + share for key, share in column.key_shares.items()}),
            "equals_cell_above": by_key({column.key_above: 1.0}),
            "equals_cell_below": by_key({column.key_below: 1.0}),
            "in_row": by_key({key_of(cell[:200]): 1.0 for cell in context.rows[row]}),
            "recalled_by_header": by_key({key: np.log1p(100 * share) / 2 for key, share in recall.by_header.items()}),
            "recalled_by_text": by_key({key: np.log1p(30 * share) / 2 for key, (share, _) in recall.by_text.items()}),
            "usual_shape": np.sqrt([recall.traits.get(shape_trait(*shape), 0) for shape in shapes])[shape_ids],
            "usual_first_kind": np.array([recall.traits.get(f"#{int(kind)}", 0) for _, kind, _ in shapes])[shape_ids],
            "header_is_known": np.full(len(candidates), bool(recall.traits)),
            "column": _column_features(candidates, column),
        }
        features.append(feature_matrix(columns))
    return np.stack(features)


def _column_features(candidates: Candidates, column: Column) -> np.ndarray:
    """[candidates, _COLUMN_FEATURES]: how like the column's other values each candidate is, in type and format."""
    count, shapes = len(candidates), candidates.shapes
    if not column.cells:
        return np.zeros((count, _COLUMN_FEATURES))
    gaps, out_of_range = shapes - column.shapes.mean(0), np.zeros(count)
    if len(column.numbers):
        numbers, known = np.arcsinh(candidates.numbers), np.arcsinh(column.numbers)
        out_of_range = np.nan_to_num(np.maximum(known.min() - numbers, numbers - known.max()).clip(0, 4) / 2, nan=2)
    styled = [extra.source == REFORMATTED and has_style(extra.text, column.style) for extra in candidates.extras]
    columns = {
        "has_values": np.ones(count),
        "length_gap": gaps[:, LOG_LENGTH].clip(-2, 2),
        "absolute_length_gap": abs(gaps[:, LOG_LENGTH]).clip(0, 2),
        "length_occurs": np.isin(shapes[:, LOG_LENGTH].round(3), column.shapes[:, LOG_LENGTH].round(3)),
        "digit_share_gap": abs(gaps[:, DIGIT_SHARE]),
        "first_kind_share": column.kind_shares(FIRST_KIND)[shapes[:, FIRST_KIND].astype(int)],
        "last_kind_share": column.kind_shares(LAST_KIND)[shapes[:, LAST_KIND].astype(int)],
        "out_of_range": out_of_range,
        "in_column_format": np.append(np.zeros(candidates.span_count), styled),
        "distinct_share": np.full(count, len(column.key_shares) / len(column.cells)),
    }
    return feature_matrix(columns)


def rewarded(candidates: Candidates, slot: int, value: str) -> tuple[np.ndarray, bool]:
    """Marks the candidates that state a slot's true value or, if none does, those that share most words with it.

    It also says whether a marked candidate would put exactly that value in the slot.
    """
    marked, wanted = candidates.values == candidates.value_ids.get(value_key(value)), words(value).value_keys
    if not marked.any() and wanted and len(candidates):
        shared = _sum_over_words(candidates, np.array([key in wanted for key in candidates.passage.value_keys]))
        sizes = candidates.lasts - candidates.firsts + 1
        for i, extra in enumerate(candidates.extras, candidates.span_count):
            keys = words(extra.text).value_keys
            # Rewarding a table cell or a recalled value that merely resembles the answer would teach guessing.
            shared[i], sizes[i] = len(set(keys) & set(wanted)) * (extra.source == REFORMATTED), len(keys)
        overlap = 2 * np.minimum(shared, len(wanted)) / (sizes + len(wanted))
        marked = overlap >= max(_MIN_OVERLAP, overlap.max() - 1e-6)
    return marked, any(is_exact(value, candidates.filled(i, slot, 0).value) for i in np.flatnonzero(marked).tolist())
