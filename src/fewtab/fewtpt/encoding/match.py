"""Match features: which parts of the text each cell, and each cell's row and column, accounts for."""

from typing import NamedTuple

import numpy as np

from fewtab.fewtpt.encoding.cells import ABOVE, BELOW, LEFT, RIGHT, Cells
from fewtab.retrieval.idf import IDF
from fewtab.tables.intervals import END, HIGH, IS_TIME, LOW, START, quantities
from fewtab.tables.text import terms

# How a unit of the text stands to a cell. ABOVE_VALUE: it is a number or date larger than the cell's.
NO_MATCH, ABOVE_VALUE, BELOW_VALUE, ONE_UNIT, PAIR, WHOLE_CELL, SAME_VALUE, MATCH_LEVELS = range(8)
SUMMARY_FEATURES, UNIT_FEATURES, CELL_MATCH_FEATURES = 12, 12, 70


class Match(NamedTuple):
    levels: np.ndarray  # [cells, units]
    summary: np.ndarray  # [SUMMARY_FEATURES]
    terms: np.ndarray  # [units, UNIT_FEATURES]
    cells: np.ndarray  # [cells, CELL_MATCH_FEATURES]


def _compare_values(cells: Cells, text: str, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Equal, above and below as [3, cells, units]; the same against each cell's item count, as [3, cells]; and
    [units], whether a unit is part of a value."""
    said, held = quantities(text), cells.quantities[:, None]
    inside = (offsets[:, 1] > said[:, START, None]) & (offsets[:, 0] < said[:, END, None])  # [values, units]
    above, below = said[:, LOW] > held[..., HIGH], said[:, HIGH] < held[..., LOW]  # [cell values, values]
    alike = abs(said[:, IS_TIME] - held[..., IS_TIME]) < 1
    outcomes = cells.quantity_owners @ np.stack([~above & ~below, above & alike, below & alike]) @ inside > 0
    gaps = said[(said[:, LOW] < 13) & (said[:, LOW] >= 1), LOW] - cells.items[:, None]
    return outcomes, np.stack([gaps == 0, gaps > 0, gaps < 0]).sum(2) > 0, inside.sum(0) > 0


def match(cells: Cells, text: str, idf: IDF) -> Match:
    said = terms(text)
    equal = cells.unit_ids[:, None] == said.ids  # [cell units, units]
    pair_starts = equal[:-1, :-1] & equal[1:, 1:]
    paired = np.zeros_like(equal)
    paired[:-1, :-1] = pair_starts
    paired[1:, 1:] |= pair_starts
    alone = np.repeat(cells.unit_counts == 1, cells.unit_counts + 1)  # a one-unit cell has no pair to match
    paired |= equal & alone[:, None]

    # The share of each cell that the text has.
    cell_weights = cells.unit_weights * (0.3 + idf.of_units(cells.unit_ids))
    shares = np.add.reduceat(cell_weights * [equal.any(1), paired.any(1), cell_weights > 0], cells.unit_starts, axis=1)
    unit_share, pair_share = shares[:2] / np.maximum(shares[2], 1e-6)
    (same, above, below), counted, is_value = _compare_values(cells, text, said.offsets)
    has_unit, has_pair = (np.logical_or.reduceat(hits, cells.unit_starts) for hits in (equal, paired))  # [cells, units]
    whole = has_pair & (pair_share > 0.999)[:, None]
    states_value = same.any(1) & [kind in ("number", "date") for kind in cells.types]
    precision = np.maximum((unit_share + pair_share) / 2, 0.9 * states_value)
    levels = np.zeros(has_unit.shape, dtype=np.uint8)
    for level, hits in enumerate((above, below, has_unit, has_pair, whole, same), ABOVE_VALUE):
        levels[hits] = level

    # The share of the text that each cell has. A unit counts for more when few tables, and few cells here, have it.
    strength = np.maximum(0.5 * has_unit + 0.5 * has_pair, same) * (0.5 + 0.5 * precision[:, None])
    rare = idf.of_units(said.ids)
    best = strength.max(0, initial=0)
    weights = (0.3 + rare) * (best > 0) / np.maximum(1, (strength > 0.8 * best).sum(0)) ** 0.3
    weights /= max(weights @ best, 1e-6)
    recall = strength @ weights

    # The same for its neighbours. A sum of sixth powers stands in for the maximum, as it is a matrix product.
    around = np.minimum((cells.directions.astype(np.float32) @ (strength**6).astype(np.float32)) ** (1 / 6), best)
    headers = np.maximum(around[LEFT], around[ABOVE])
    row = np.maximum(around[LEFT], around[RIGHT])
    row_and_above = np.maximum(row, around[ABOVE])
    reaches = [headers, row, row_and_above, np.maximum(row_and_above, around[BELOW]), np.maximum(headers - strength, 0)]
    covered = np.concatenate([around, reaches]) @ weights  # [11, cells]
    best_neighbour = (cells.directions[:, None] * np.stack([precision, precision * recall])[:, None]).max(3)
    scores = np.concatenate([covered, best_neighbour.reshape(12, -1), [recall, precision, precision * recall]])
    gaps = scores - scores.max(1, keepdims=True)  # [26, cells]
    place = strength @ np.linspace(-1, 1, len(said.ids)) / np.maximum(strength.sum(1), 1e-6)
    own = [unit_share, pair_share, whole.any(1), same.any(1), above.any(1), below.any(1), place, strength.sum(1) / 8]
    leaders = gaps[[0, 2, 6, 7, 8, 10, 25]] > -1e-6
    cell_features = np.concatenate([2 * scores, 2 * gaps, leaders, own, counted]).T

    in_heading = strength[cells.count :].max(0, initial=0)
    in_header = strength[: cells.count][cells.top == 0].max(0, initial=0)
    best_cross = np.maximum(row_and_above, strength)[covered[8].argmax()]
    unit_features = [best, has_unit.any(0), has_pair.any(0), whole.any(0), same.any(0), is_value, rare, in_heading]
    unit_features += [in_header, best_cross, np.log1p(has_pair.sum(0)) / 2, np.linspace(-1, 1, len(said.ids))]

    rare_pairs, found_pairs = idf.of_pairs(said.ids), pair_starts.any(0)
    mass = max(rare.sum(), 1e-6)
    summary = [rare @ best / mass, rare @ best_cross / mass, rare @ in_heading / mass, rare @ has_unit.any(0) / mass]
    summary += [rare @ best / 4, rare @ ~has_unit.any(0) / 4, rare_pairs @ found_pairs / 4, rare @ whole.any(0) / 4]
    summary += [(is_value & ~same.any(0)).any(), precision.max(), np.log(len(cells.texts)) / 4, np.log1p(len(rare)) / 3]
    return Match(levels, np.array(summary), np.transpose(unit_features), cell_features)
