"""What many tables have in common: values such as Won or 中国, and how the values under a header look and are told."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log1p
from typing import NamedTuple, Self

from fewtab.mucef.copier.words import grams_of, key_of, shape_of, words
from fewtab.problems.fill import FillExample

_LEAST_PAGES = 3  # so that nothing particular to one or two tables is kept
_RECALLED = 10  # by header, and as many by the text

type Counts = dict[str, dict[str, int]]


class Recall(NamedTuple):
    by_header: dict[str, float]  # a value's key -> its share under this header
    by_text: dict[str, tuple[float, str]]  # a value's key -> its share given one gram of the text, and that gram
    habits: dict[str, float]  # a trait -> the share of this header's values that have it


def _facts(example: FillExample) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """The (header, value) pairs, and the (gram, value) pairs of values that the text does not spell out."""
    header = example.table.header or [""] * example.table.width
    keys = [key_of(value) if len(value) <= 40 else "" for value in example.values]
    under = {(key_of(header[column]), key) for (_, column), key in zip(example.missing, keys, strict=False) if key}
    unsaid = {key for key in keys if key not in key_of(example.text)}
    return under, {(gram, key) for gram in grams_of(example.text) for key in unsaid}


def look_of(letters: float, first: int, last: int) -> str:
    """The trait of a value with this shape."""
    return f"#{int(1.5 * letters)}{int(first)}{int(last)}"


def _traits(example: FillExample) -> set[tuple[str, str]]:
    """(header, trait) pairs. A trait is a value's look (#), a word in it (=), or one before (<) or after it (>)."""
    header, said = example.table.header or [""] * example.table.width, ["", *words(example.text).keys, "", ""]
    traits = set()
    for (_, column), value in zip(example.missing, example.values, strict=False):
        own, (letters, _, first, last) = words(value[:60]).keys, shape_of(value)
        found = {look_of(letters, first, last), f"#{first}", *(f"={word}" for word in own)}
        for at in (at for at, word in enumerate(said) if own and word == own[0] and said[at : at + len(own)] == own):
            found |= {f"<{said[at - 1]}", f">{said[at + len(own)]}", f">>{said[at + len(own) + 1]}"}
        traits |= {(key_of(header[column]), trait) for trait in found}
    return traits


@dataclass
class Memory:
    spellings: dict[str, str]
    under: Counts  # header -> value -> examples; "" counts the header's own
    beside: Counts  # likewise for a gram of the text
    habits: Counts  # header -> trait -> examples

    @classmethod
    def of(cls, examples: Sequence[FillExample]) -> Self:
        examples = [example for example in examples if example.origin == "people"]
        pages, written = defaultdict(set), Counter[str]()
        for example in examples:
            written.update(example.values)
            for value in example.values:
                pages[key_of(value)].add(example.page)
        common = (value for value, _ in reversed(written.most_common()) if len(pages[key_of(value)]) >= _LEAST_PAGES)
        spellings = {key_of(value): value for value in common if key_of(value)}
        # Examples that blank one text in several ways count as one.
        under, beside, traits = (set[tuple[str, tuple[str, str]]]() for _ in range(3))
        for example in examples:
            for pairs, own in zip((under, beside, traits), (*_facts(example), _traits(example)), strict=True):
                pairs.update((example.text, pair) for pair in own)
        headers = [header for _, header in {(text, pair[0]) for text, pair in traits}]
        grams = (gram for text in {example.text for example in examples} for gram in grams_of(text))
        by_header, by_text = ([pair for _, pair in pairs if pair[1] in spellings] for pairs in (under, beside))
        habits = _counts((pair for _, pair in traits), headers)
        return cls(spellings, _counts(by_header, headers), _counts(by_text, grams), habits)

    def recall(self, example: FillExample, text: str, headers: Sequence[str], *, taught: bool) -> list[Recall]:
        """An example that the memory was `taught` on is left out of its counts, or training would trust it blindly."""
        own_under, own_beside = _facts(example) if taught else (set(), set())
        by_text: dict[str, tuple[float, str]] = {}
        for gram in sorted(grams_of(text)):
            for key, share in _shares(self.beside, gram, own_beside).items():
                if share > by_text.get(key, (0.02,))[0]:
                    by_text[key] = share, gram
        own_traits = _traits(example) if taught else set()
        recalls = {
            key: Recall(_shares(self.under, key, own_under), by_text, _shares(self.habits, key, own_traits))
            for key in set(map(key_of, headers))
        }
        return [recalls[key_of(header)] for header in headers]

    def offers(self, recalls: Sequence[Recall]) -> list[str]:
        """The keys worth offering as values."""
        keys: list[str] = []
        for by_header, by_text, _ in recalls:
            keys += sorted(by_header, key=by_header.__getitem__, reverse=True)[:_RECALLED]
            likely = {key: share * (0.2 + log1p(50 * by_header.get(key, 0))) for key, (share, _) in by_text.items()}
            keys += sorted(likely, key=likely.__getitem__, reverse=True)[:_RECALLED]
        return list(dict.fromkeys(keys))


def _counts(pairs: Iterable[tuple[str, str]], cues: Iterable[str]) -> Counts:
    totals, counts = Counter(cues), defaultdict[str, dict[str, int]](dict)
    for (cue, key), count in sorted(Counter(pairs).items()):
        if count > 1:
            counts[cue] |= {"": totals[cue], key: count}
    return dict(counts)


def _shares(counts: Counts, cue: str, own: set[tuple[str, str]]) -> dict[str, float]:
    found = counts.get(cue, {})
    others = {key: count - ((cue, key) in own) for key, count in found.items() if key}
    return {key: count / (found[""] + 2) for key, count in others.items() if count > 1}
