"""Agreement among reviewers."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean


def fleiss_kappa(ratings: Iterable[Sequence[Hashable]]) -> float | None:
    """Fleiss' kappa from the categories that each item was given.

    Reviewers skip items, so the number of ratings may vary: every item with two or more weighs the same.
    None when there is no such item, or when all ratings are one category and chance explains everything.
    """
    items = [(Counter(given), len(given)) for given in ratings if len(given) > 1]
    categories = {category for counts, _ in items for category in counts}
    if len(categories) < 2:
        return None
    observed = fmean(sum(count * (count - 1) for count in counts.values()) / (n * (n - 1)) for counts, n in items)
    expected = sum(fmean(counts[category] / n for counts, n in items) ** 2 for category in sorted(categories, key=str))
    return (observed - expected) / (1 - expected)
