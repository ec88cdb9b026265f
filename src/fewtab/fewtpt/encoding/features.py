"""The names of a node's inputs, in the order of their columns: three flags for its kind, then 112 features.

A node is the summary, a token of the text or a cell. It fills the blocks of its kind, and the others are zero. A term
is a Chinese character, a Latin word or a number. `match.py` computes the first three blocks, and `cells.py` the last.

To add a feature, name it in its block, compute it under that name, and enter it in `ADDED_IN_VERSION`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

ADDED_IN_VERSION: dict[str, int] = {}  # features newer than version 1. An older model gives them zero weight
NAMES = ["is_summary", "is_token", "is_cell"]
DIRECTIONS = ("left", "right", "above", "below", "just_left", "just_above")


class Block(NamedTuple):
    names: tuple[str, ...]
    columns: slice

    def stack(self, values: Mapping[str, Any]) -> np.ndarray:
        """[nodes, features] from one array for each name."""
        return np.array([values[name] for name in self.names], dtype=np.float32).T


def _block(*names: str) -> Block:
    NAMES.extend(names)
    return Block(names, slice(len(NAMES) - len(names), len(NAMES)))


def version() -> int:
    return max(ADDED_IN_VERSION.values(), default=1)


# How much of the text the table accounts for. A share is weighted by IDF, and a mass is a sum of IDFs.
SUMMARY = _block(
    *("share_matched", "share_in_best_cross", "share_in_heading", "share_found"),
    *("mass_matched", "mass_missing", "mass_of_pairs", "mass_of_whole_cells"),
    *("has_missing_value", "best_precision", "log_cells", "log_terms"),
)
# How the table matches the term that a token is part of.
TOKEN = _block(
    *("best_strength", "term_found", "pair_found", "whole_cell_found", "value_found", "is_value", "idf"),
    *("strength_in_heading", "strength_in_header", "strength_in_best_cross", "log_cells_with_pair", "text_position"),
)
# A recall is the share of the text that some cells have. A precision is the share of a cell that the text has.
SCORES = (
    *(f"{cells}_recall" for cells in (*DIRECTIONS, "headers", "row", "row_and_above", "cross", "headers_only")),
    *(f"{direction}_{score}" for direction in DIRECTIONS for score in ("precision", "product")),
    *("recall", "precision", "product"),
)
LEADING = (
    *(f"{cells}_recall" for cells in ("left", "above", "headers", "row", "row_and_above", "headers_only")),
    "product",
)
CELL_MATCH = _block(
    *SCORES,
    *(f"{score}_gap" for score in SCORES),  # less the table's best
    *(f"{score}_is_best" for score in LEADING),
    *("term_share", "pair_share", "is_quoted", "same_value", "text_value_above", "text_value_below"),
    *("match_position", "match_length", "same_count", "text_count_above", "text_count_below"),
)
# What is known of a cell without the text. Masking a cell hides its content features too.
CONTENT = ("log_length", "log_items", "log_repeats", "is_column_max", "is_column_min")
CELL = _block(
    *("in_header", "in_header_column", "in_first_row", "in_first_column", "in_odd_column"),
    *("log_height", "log_width", "spans_table", "is_heading"),
    *CONTENT,
    *(f"{direction}_value_share" for direction in DIRECTIONS[:4]),  # of those cells, the numbers and dates
)
COLUMN = {name: column for column, name in enumerate(NAMES)}
