"""Counts what is left out of the corpus by reason, with 5 samples of each."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from xxhash import xxh3_64_intdigest

SAMPLES = 5
SAMPLE_CHARACTERS = 200


@dataclass
class Drops:
    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # reason -> (source, text)

    def add(self, reason: str, source: str, text: str = "") -> None:
        self.counts[reason] += 1
        self._keep(reason, [(printable(source), printable(text[:SAMPLE_CHARACTERS]))])

    def update(self, other: Self) -> None:
        self.counts.update(other.counts)
        for reason, samples in other.samples.items():
            self._keep(reason, samples)

    def _keep(self, reason: str, samples: list[tuple[str, str]]) -> None:
        # Choosing by hash spreads the samples over the sources, whatever order they come in.
        pool = {*self.samples.get(reason, ()), *samples}
        self.samples[reason] = sorted(pool, key=lambda sample: xxh3_64_intdigest("".join(sample).encode()))[:SAMPLES]

    def to_json(self) -> dict[str, Any]:
        reasons = sorted(self.counts, key=lambda reason: (-self.counts[reason], reason))
        return {reason: {"count": self.counts[reason], "samples": self.samples[reason]} for reason in reasons}

    @classmethod
    def from_json(cls, reasons: dict[str, Any]) -> Self:
        return cls(
            Counter({reason: entry["count"] for reason, entry in reasons.items()}),
            {reason: [(source, text) for source, text in entry["samples"]] for reason, entry in reasons.items()},
        )


def printable(text: str) -> str:
    """Escapes lone surrogates, which file names in another encoding have and JSON files and Parquet cannot store."""
    return text.encode(errors="backslashreplace").decode()
