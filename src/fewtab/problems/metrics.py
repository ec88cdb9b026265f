"""The metrics that several tasks share, in percent. F1 agrees with scikit-learn's."""

from collections import Counter
from collections.abc import Hashable, Iterable
from statistics import fmean


def percent(outcomes: Iterable[float]) -> float:
    return 100 * fmean(outcomes)


def f1_scores(truths: Iterable[Iterable[Hashable]], guesses: Iterable[Iterable[Hashable]]) -> tuple[float, float]:
    """Macro and micro F1 of one set of classes an example, over the classes that occur on either side."""
    hits: Counter[Hashable] = Counter()
    mentions: Counter[Hashable] = Counter()  # true and guessed: 2 TP + FP + FN
    for truth, guess in zip(map(set, truths), map(set, guesses), strict=True):
        hits.update(truth & guess)
        mentions.update([*truth, *guess])
    if not mentions:
        return 0.0, 0.0
    return percent(2 * hits[name] / count for name, count in mentions.items()), 200 * hits.total() / mentions.total()
