"""Calibrates confidences by Platt scaling, measures their error, and chooses thresholds."""

from collections.abc import Sequence

import numpy as np

IDENTITY = (1.0, 0.0)


def _log_odds(confidences: Sequence[float]) -> np.ndarray:
    clipped = np.clip(np.asarray(confidences, dtype=float), 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


def rescale(confidences: Sequence[float], scaling: Sequence[float]) -> list[float]:
    """Applies a Platt scaling: a slope and an offset on the log-odds."""
    slope, offset = scaling
    return (0.5 + 0.5 * np.tanh((slope * _log_odds(confidences) + offset) / 2)).tolist()


def fit_scaling(confidences: Sequence[float], correct: Sequence[bool]) -> tuple[float, float]:
    """Fits a Platt scaling. A unit Gaussian prior at the identity keeps a few examples from saturating it."""
    inputs = np.stack([_log_odds(confidences), np.ones(len(confidences))], axis=1)
    # This bound on the loss's curvature makes every step a descent, where Newton's method can overshoot.
    inverse_curvature = np.linalg.inv(inputs.T @ inputs / 4 + np.eye(2))
    scaling = np.array(IDENTITY)
    for _ in range(500):
        errors = np.array(rescale(confidences, scaling.tolist())) - np.asarray(correct)
        scaling -= inverse_curvature @ (inputs.T @ errors + scaling - IDENTITY)
    return max(float(scaling[0]), 0.0), float(scaling[1])


def calibration_error(confidences: Sequence[float], correct: Sequence[bool], bins: int = 10) -> float:
    """The expected calibration error over bins of equal width."""
    stated = np.asarray(confidences)
    which = np.minimum((stated * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, stated - np.asarray(correct), bins)).sum() / len(stated))


def least_confidence(confidences: Sequence[float], correct: Sequence[bool], precision: float) -> float:
    """The lowest confidence threshold that reaches `precision`. It is at least 0.5, or likely errors would pass."""
    order = np.argsort(-np.asarray(confidences), kind="stable")
    shares = np.cumsum(np.asarray(correct)[order]) / np.arange(1, len(order) + 1)
    enough = np.flatnonzero(shares >= precision)
    return max(0.5, confidences[order[enough[-1]]]) if len(enough) else 1.0


def refit_scaling(
    scaling: Sequence[float], confidences: Sequence[float], correct: Sequence[bool]
) -> tuple[float, float]:
    """Corrects `scaling`, given confidences that it produced and whether their predictions were correct."""
    slope, offset = fit_scaling(confidences, correct)
    return slope * scaling[0], slope * scaling[1] + offset
