"""What the scorer is told of each candidate, and which candidates training should favour."""

import numpy as np

from fewtab.mucef.copier.candidates import REFORMATTED, SOURCES, TABLE, Candidates, style_matches
from fewtab.mucef.copier.memory import look_of
from fewtab.mucef.copier.reformatting import WAYS
from fewtab.mucef.copier.surroundings import Column
from fewtab.mucef.copier.words import WORD_KINDS, grams_of, key_of, words

OWN_FEATURES, SLOT_FEATURES = len(SOURCES) + WAYS + 22, 19


def _per_word(candidates: Candidates, values: np.ndarray) -> np.ndarray:
    """[candidates, ...]: sums over the words that each one covers."""
    sums = np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)])
    return sums[candidates.lasts + 1] - sums[np.maximum(candidates.firsts, 0)]


def own_features(candidates: Candidates) -> np.ndarray:
    """[candidates, OWN_FEATURES]"""
    passage, firsts, offered = candidates.passage, candidates.firsts, slice(candidates.spans, None)
    features = np.zeros((len(candidates), OWN_FEATURES), dtype=np.float32)
    features[np.arange(len(candidates)), candidates.sources] = 1
    reformatted = np.flatnonzero(candidates.ways >= 0)
    features[candidates.spans + reformatted, len(SOURCES) + candidates.ways[reformatted].astype(int)] = 1
    rest = features[:, len(SOURCES) + WAYS :]
    sizes = candidates.lasts - firsts + 1
    rest[np.arange(len(candidates)), np.minimum(sizes, 5) - 1] = firsts >= 0
    rest[:, 5:7] = candidates.shapes[:, :2] / [2, 1]
    rest[:, 7], rest[:, 8] = ~np.isnan(candidates.numbers), candidates.is_date
    rest[:, 9] = np.log(np.bincount(candidates.keys)[candidates.keys])
    if len(passage.keys):
        opening = passage.marks[:, 0, :4].astype(float)
        rest[:, 10:14] = np.log1p(_per_word(candidates, opening) - opening[firsts] * (firsts >= 0)[:, None])
        rest[:, 14] = _per_word(candidates, np.isin(passage.kinds, (5, 6)).astype(float)) / sizes
        rest[: candidates.spans, 15] = (np.bincount(passage.regions)[passage.regions[firsts]] == sizes)[
            : candidates.spans
        ]
    rest[offered, 16] = [
        len(grams_of(o.text) & passage.holders.keys()) / max(1, len(grams_of(o.text))) for o in candidates.offers
    ]
    rest[offered, 17] = firsts[offered] < 0
    for region in range(3):  # whether the same value also stands there
        rest[:, 18 + region] = np.bincount(candidates.keys, candidates.sources == region)[candidates.keys] > 0
    rest[:, 21] = np.bincount(candidates.keys, candidates.sources == TABLE)[candidates.keys] > 0
    return features


def slot_features(candidates: Candidates) -> np.ndarray:
    """[slots, candidates, SLOT_FEATURES]: how well each fits a missing cell's column, row and header."""
    features = np.zeros((len(candidates.around.slots), len(candidates), SLOT_FEATURES), dtype=np.float32)
    looks, of_candidate = np.unique(candidates.shapes[:, [0, 2, 3]], axis=0, return_inverse=True)
    for own, (row, _), column, recall in zip(
        features, candidates.around.slots, candidates.around.columns, candidates.recalls, strict=True
    ):
        by_key: tuple[dict[str, float], ...] = (
            {key: 0.5 + share for key, share in column.shares.items()},
            {column.touching[0]: 1.0},
            {column.touching[1]: 1.0},
            {key_of(cell[:200]): 1.0 for cell in candidates.around.rows[row]},
            {key: np.log1p(100 * share) / 2 for key, share in recall.by_header.items()},
            {key: np.log1p(30 * share) / 2 for key, (share, _) in recall.by_text.items()},
        )
        found = np.zeros((len(candidates.numbering), len(by_key)), dtype=np.float32)
        for at, weights in enumerate(by_key):
            for key in weights.keys() & candidates.numbering.keys():
                found[candidates.numbering[key], at] = weights[key]
        own[:, :6] = found[candidates.keys]
        own[:, 6] = np.array([recall.habits.get(look_of(*look), 0) ** 0.5 for look in looks])[of_candidate]
        own[:, 7] = np.array([recall.habits.get(f"#{int(look[1])}", 0) for look in looks])[of_candidate]
        own[:, 8] = bool(recall.habits)
        if column.cells:
            own[:, 9:] = _likeness(candidates, column)
    return features


def _likeness(candidates: Candidates, column: Column) -> np.ndarray:
    """[candidates, 10]: the column's other values as a guide to type and format."""
    gaps = candidates.shapes[:, :2] - column.shapes[:, :2].mean(0)
    kinds = [np.bincount(column.shapes[:, at].astype(int), minlength=WORD_KINDS) / len(column.cells) for at in (2, 3)]
    outside = np.zeros(len(candidates))
    if len(column.numbers):
        said, known = np.arcsinh(candidates.numbers), np.arcsinh(column.numbers)
        outside = np.nan_to_num(np.maximum(0, np.maximum(known.min() - said, said - known.max())).clip(0, 4) / 2, nan=2)
    styled = np.zeros(len(candidates))
    styled[candidates.spans :] = [
        offer.source == REFORMATTED and style_matches(offer.text, column) for offer in candidates.offers
    ]
    parts = [
        np.ones(len(candidates)),
        gaps[:, 0].clip(-2, 2),
        abs(gaps[:, 0]).clip(0, 2),
        np.isin(candidates.shapes[:, 0].round(3), column.shapes[:, 0].round(3)),
        abs(gaps[:, 1]),
        kinds[0][candidates.shapes[:, 2].astype(int)],
        kinds[1][candidates.shapes[:, 3].astype(int)],
        outside,
        styled,
        np.full(len(candidates), len(column.shares) / len(column.cells)),
    ]
    return np.stack(parts, axis=1)


def closeness(candidates: Candidates, value: str) -> tuple[np.ndarray, bool]:
    """[candidates] weights of those to learn from, and whether they are the value exactly or only the nearest."""
    if (key := candidates.numbering.get(key_of(value))) is not None:
        return (candidates.keys == key).astype(np.float32), True
    wanted, passage = words(value).keys, candidates.passage
    if not wanted or not len(candidates):
        return np.zeros(len(candidates), dtype=np.float32), False
    shared = _per_word(candidates, np.array([key in wanted for key in passage.keys], dtype=float))
    sizes = (candidates.lasts - candidates.firsts + 1).astype(float)
    for at in range(candidates.spans, len(candidates)):
        own = candidates.words_in(at)
        # A cell or recalled value that is merely like the answer would teach guessing.
        shared[at], sizes[at] = len(set(own) & set(wanted)) * (candidates.sources[at] == REFORMATTED), len(own)
    overlap = 2 * np.minimum(shared, len(wanted)) / (sizes + len(wanted))
    return (overlap >= max(0.3, overlap.max() - 1e-6)).astype(np.float32), False
