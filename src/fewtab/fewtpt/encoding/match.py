"""Computes the match features: which terms of the text each cell, and each cell's row and column, accounts for."""

from typing import NamedTuple

import numpy as np

from fewtab.fewtpt.encoding.cells import Cells
from fewtab.fewtpt.encoding.features import CELL_MATCH, DIRECTIONS, LEADING, SCORES, SUMMARY, TOKEN
from fewtab.retrieval.idf import IDF
from fewtab.tables.intervals import END, HIGH, IS_TIME, LOW, START, quantities
from fewtab.tables.text import terms

# How a term of the text matches a cell, weakest first. ABOVE_VALUE: it is a number or date larger than the cell's.
NO_MATCH, ABOVE_VALUE, BELOW_VALUE, ONE_TERM, PAIR, WHOLE_CELL, SAME_VALUE, MATCH_LEVELS = range(8)


class Match(NamedTuple):
    levels: np.ndarray  # [cells, terms]
    summary: np.ndarray  # [SUMMARY's features]
    terms: np.ndarray  # [terms, TOKEN's features]
    cells: np.ndarray  # [cells, CELL_MATCH's features]


def _compare_values(cells: Cells, text: str, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compares the text's numbers and dates with the cells'. Returns equal, above and below as [3, cells, terms]; the
    same three against each cell's item count, as [3, cells]; and [terms], whether a term is part of a value."""
    stated, held = quantities(text), cells.quantities[:, None]
    inside = (offsets[:, 1] > stated[:, START, None]) & (offsets[:, 0] < stated[:, END, None])  # [values, terms]
    above, below = stated[:, LOW] > held[..., HIGH], stated[:, HIGH] < held[..., LOW]  # [cell values, values]
    comparable = abs(stated[:, IS_TIME] - held[..., IS_TIME]) < 1
    outcomes = cells.quantity_owners @ np.stack([~above & ~below, above & comparable, below & comparable]) @ inside > 0
    gaps = stated[(stated[:, LOW] < 13) & (stated[:, LOW] >= 1), LOW] - cells.items[:, None]
    return outcomes, np.stack([gaps == 0, gaps > 0, gaps < 0]).sum(2) > 0, inside.sum(0) > 0


def _neighbour_strengths(cells: Cells, strength: np.ndarray) -> dict[str, np.ndarray]:
    """[cells, terms] for each group of a cell's neighbours: the term's strongest match among them."""
    # A sum of sixth powers stands in for the maximum, because it is a matrix product.
    sums = cells.directions.astype(np.float32) @ (strength**6).astype(np.float32)
    around = dict(zip(DIRECTIONS, np.minimum(sums ** (1 / 6), strength.max(0, initial=0)), strict=True))
    around["headers"] = np.maximum(around["left"], around["above"])
    around["row"] = np.maximum(around["left"], around["right"])
    around["row_and_above"] = np.maximum(around["row"], around["above"])
    around["cross"] = np.maximum(around["row_and_above"], around["below"])
    around["headers_only"] = np.maximum(around["headers"] - strength, 0)
    return around


def match(cells: Cells, text: str, idf: IDF) -> Match:
    text_terms = terms(text)
    equal = cells.term_ids[:, None] == text_terms.ids  # [cell terms, terms]
    pair_starts = equal[:-1, :-1] & equal[1:, 1:]
    paired = np.zeros_like(equal)
    paired[:-1, :-1] = pair_starts
    paired[1:, 1:] |= pair_starts
    alone = np.repeat(cells.term_counts == 1, cells.term_counts + 1)  # a one-term cell has no pair to match
    paired |= equal & alone[:, None]

    # Precision: the share of each cell that the text has.
    cell_weights = cells.term_weights * (0.3 + idf.of_terms(cells.term_ids))
    shares = np.add.reduceat(cell_weights * [equal.any(1), paired.any(1), cell_weights > 0], cells.term_starts, axis=1)
    term_share, pair_share = shares[:2] / np.maximum(shares[2], 1e-6)
    (same, above, below), counts, is_value = _compare_values(cells, text, text_terms.offsets)
    has_term, has_pair = (np.logical_or.reduceat(hits, cells.term_starts) for hits in (equal, paired))  # [cells, terms]
    whole = has_pair & (pair_share > 0.999)[:, None]
    precision = np.maximum((term_share + pair_share) / 2, 0.9 * (same.any(1) & cells.is_value))
    levels = np.zeros(has_term.shape, dtype=np.uint8)
    for level, hits in enumerate((above, below, has_term, has_pair, whole, same), ABOVE_VALUE):
        levels[hits] = level

    # Recall: the share of the text that each cell has. A term weighs more when few tables, and few cells, have it.
    strength = np.maximum(0.5 * has_term + 0.5 * has_pair, same) * (0.5 + 0.5 * precision[:, None])  # [cells, terms]
    term_idf, best = idf.of_terms(text_terms.ids), strength.max(0, initial=0)
    weights = (0.3 + term_idf) * (best > 0) / np.maximum(1, (strength > 0.8 * best).sum(0)) ** 0.3
    weights /= max(weights @ best, 1e-6)
    recall = strength @ weights

    around = _neighbour_strengths(cells, strength)
    scores = {"recall": recall, "precision": precision, "product": precision * recall}
    scores |= {f"{group}_recall": strengths @ weights for group, strengths in around.items()}
    for name in ("precision", "product"):
        best_neighbours = (cells.directions * scores[name]).max(2)
        scores |= {f"{direction}_{name}": row for direction, row in zip(DIRECTIONS, best_neighbours, strict=True)}
    matrix = np.array([scores[name] for name in SCORES])
    gaps = matrix - matrix.max(1, keepdims=True)
    positions = np.linspace(-1, 1, len(text_terms.ids))
    cell_features = {
        **dict(zip(SCORES, 2 * matrix, strict=True)),
        **{f"{name}_gap": gap for name, gap in zip(SCORES, 2 * gaps, strict=True)},
        **{f"{name}_is_best": gaps[SCORES.index(name)] > -1e-6 for name in LEADING},
        "term_share": term_share,
        "pair_share": pair_share,
        "is_quoted": whole.any(1),
        "same_value": same.any(1),
        "text_value_above": above.any(1),
        "text_value_below": below.any(1),
        "match_position": strength @ positions / np.maximum(strength.sum(1), 1e-6),
        "match_length": strength.sum(1) / 8,
        **dict(zip(("same_count", "text_count_above", "text_count_below"), counts, strict=True)),
    }

    in_heading = strength[cells.count :].max(0, initial=0)
    in_best_cross = np.maximum(around["row_and_above"], strength)[scores["row_and_above_recall"].argmax()]
    term_features = {
        "best_strength": best,
        "term_found": has_term.any(0),
        "pair_found": has_pair.any(0),
        "whole_cell_found": whole.any(0),
        "value_found": same.any(0),
        "is_value": is_value,
        "idf": term_idf,
        "strength_in_heading": in_heading,
        "strength_in_header": strength[: cells.count][cells.top == 0].max(0, initial=0),
        "strength_in_best_cross": in_best_cross,
        "log_cells_with_pair": np.log1p(has_pair.sum(0)) / 2,
        "text_position": positions,
    }

    mass = max(term_idf.sum(), 1e-6)
    summary = {
        "share_matched": term_idf @ best / mass,
        "share_in_best_cross": term_idf @ in_best_cross / mass,
        "share_in_heading": term_idf @ in_heading / mass,
        "share_found": term_idf @ has_term.any(0) / mass,
        "mass_matched": term_idf @ best / 4,
        "mass_missing": term_idf @ ~has_term.any(0) / 4,
        "mass_of_pairs": idf.of_pairs(text_terms.ids) @ pair_starts.any(0) / 4,
        "mass_of_whole_cells": term_idf @ whole.any(0) / 4,
        "has_missing_value": (is_value & ~same.any(0)).any(),
        "best_precision": precision.max(),
        "log_cells": np.log(len(cells.texts)) / 4,
        "log_terms": np.log1p(len(term_idf)) / 3,
    }
    return Match(levels, SUMMARY.stack(summary), TOKEN.stack(term_features), CELL_MATCH.stack(cell_features))
