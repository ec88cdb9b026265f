"""Training the header classifier on well-formed tables, whose tags give the label and are then hidden."""

import warnings
from collections.abc import Iterable, Sequence
from statistics import fmean
from zlib import crc32

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from fewtab.errors import FewtabError
from fewtab.tables.headers.classifier import TERM_SCALE, HeaderClassifier
from fewtab.tables.headers.features import BUCKETS, name_terms, orientation_features
from fewtab.tables.headers.inference import infer
from fewtab.tables.table import Table

_FEWEST_TABLES = 50
_MOST_TABLES = 50_000
_PER_SCHEMA = 3  # so that one site's template does not outweigh the rest
_FOLDS = 4
_WEIGHT_DECAY = 8.0
_HELD_OUT = 5  # one schema in this many
_TRANSPOSED_WEIGHT = 0.1
_HIDDEN_UNITS = 16


def has_header_row(table: Table) -> bool:
    return table.header_rows > 0


def _names_on_top(table: Table) -> Table:
    return table if has_header_row(table) else table.transposed()


def schema_hash(table: Table) -> int:
    """Tables that share their second and third names count as one schema: a template's first cell often varies."""
    return crc32("\n".join(_names_on_top(table).grid[0][1:3]).encode())


def training_tables(tables: Iterable[Table]) -> list[Table]:
    """The distinct tables of at least 2 x 2 among these, a few of each schema. One with both headers has no label."""
    by_schema: dict[int, dict[object, Table]] = {}
    for table in tables:
        if table.header_rows and table.header_columns:
            continue
        if len(table.grid) > max(table.header_rows, 1) and table.width > 1 and len(by_schema) < _MOST_TABLES:
            kept = by_schema.setdefault(schema_hash(table), {})
            if len(kept) < _PER_SCHEMA:
                kept.setdefault(table.grid, table)
    return [table for kept in by_schema.values() for table in kept.values()]


def hold_out(tables: Sequence[Table]) -> tuple[list[Table], list[Table]]:
    """Training and held-out tables that have no schema in common."""
    held = [schema_hash(table) // _FOLDS % _HELD_OUT == 0 for table in tables]
    training, held_out = ([t for t, h in zip(tables, held, strict=True) if h == side] for side in (False, True))
    return training, held_out


def _fit_terms(tables: Sequence[Table]) -> list[int]:
    """Names against values. Each distinct cell counts by the logarithm of how often it is seen."""
    counts: dict[tuple[str, bool], int] = {}
    for table in map(_names_on_top, tables):
        names = {cell for row in table.grid[: table.header_rows] for cell in row}
        values = {cell for row in table.rows[:3] for cell in row}
        for key in sorted([(cell, True) for cell in names if cell] + [(cell, False) for cell in values if cell]):
            counts[key] = counts.get(key, 0) + 1
    terms = [name_terms(cell) for cell, _ in counts]
    starts = np.cumsum([0, *map(len, terms)])
    cells = csr_matrix((np.ones(starts[-1]), np.concatenate(terms), starts), shape=(len(terms), BUCKETS))
    model = LogisticRegression(alpha=2.0, fit_intercept=False, class_weight="balanced", max_iter=500)
    model.fit(cells, [is_name for _, is_name in counts], sample_weight=1 + np.log(list(counts.values())))
    return [round(TERM_SCALE * weight) for weight in model.coef_[0]]


def _fit_layers(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[list[list[float]], list[float]]:
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    model = MLPClassifier((_HIDDEN_UNITS,), alpha=_WEIGHT_DECAY, solver="lbfgs", max_iter=200, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it has levelled off by then
        model.fit((x - mean) / spread, y, sample_weight=weights)
    first = model.coefs_[0] / spread[:, None]  # (features, units), with the scaling folded in
    hidden = np.vstack([model.intercepts_[0] - mean @ first, first]).T
    return hidden.round(4).tolist(), np.hstack([model.intercepts_[1], model.coefs_[1][:, 0]]).round(4).tolist()


def train(tables: Sequence[Table]) -> HeaderClassifier:
    if len(tables) < _FEWEST_TABLES:
        raise FewtabError(f"found {len(tables)} distinct tables with tagged headers; training needs {_FEWEST_TABLES}")
    features, labels, weights = [], [], []
    for fold in range(_FOLDS):
        # A table's features use term weights that never saw its schema, or name scores would be trusted too far.
        name_score = HeaderClassifier(_fit_terms([t for t in tables if schema_hash(t) % _FOLDS != fold])).name_score
        for table in tables:
            if schema_hash(table) % _FOLDS == fold:
                # Each table also teaches transposed, since pages hold few wide tables headed by a column.
                for view, weight in ((table, 1.0), (table.transposed(), _TRANSPOSED_WEIGHT)):
                    features.append(orientation_features(view, name_score))
                    labels.append(has_header_row(view))
                    weights.append(weight)
    return HeaderClassifier(_fit_terms(tables), *_fit_layers(*map(np.array, (features, labels, weights))))


def accuracy(classifier: HeaderClassifier, tables: Sequence[Table]) -> float:
    """The share of tables whose header `infer` puts on the side where it is."""
    return fmean(has_header_row(infer(table, classifier)) == has_header_row(table) for table in tables)
