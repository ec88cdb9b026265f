"""Counts from the training tables: common values such as Won or 中国, and the traits of the values under a header."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log1p
from typing import NamedTuple, Self

from fewtab.mucef.copier.words import grams_of, key_of, shape_of, words
from fewtab.problems.fill import FillExample

_MIN_PAGES = 3  # a rarer value is not stored, so the model holds nothing particular to one or two tables
_RECALLED = 10  # values for each slot by its header, and as many by the text

type Counts = dict[str, dict[str, int]]  # cue -> item -> examples; the item "" counts the cue itself
type Pairs = set[tuple[str, str]]  # (cue, item)


class Recall(NamedTuple):
    """What the memory knows about one slot."""

    by_header: dict[str, float]  # a value's key -> its share under this header
    by_text: dict[str, tuple[float, str]]  # a value's key -> its highest share given one gram of the text, and the gram
    traits: dict[str, float]  # a trait -> the share of this header's values that have it


def shape_trait(log_length: float, first_kind: int, last_kind: int) -> str:
    return f"#{int(1.5 * log_length)}{int(first_kind)}{int(last_kind)}"


def _pairs(example: FillExample) -> tuple[Pairs, Pairs, Pairs]:
    """An example's (header, value) pairs, (gram, value) pairs for values not in its text, and (header, trait) pairs.

    A trait is a value's shape (#), a word in it (=), the word before it (<), or one of the two after it (>, >>).
    """
    headers, text = example.table.header or [""] * example.table.width, words(example.text)
    tokens = ["", *text.keys, "", ""]
    header_values, traits = set(), set()
    for (_, column), value in zip(example.missing, example.values, strict=False):
        header, keys, (log_length, _, first, last) = key_of(headers[column]), words(value[:60]).keys, shape_of(value)
        if len(value) <= 40 and key_of(value):
            header_values.add((header, key_of(value)))
        found = {shape_trait(log_length, first, last), f"#{first}", *(f"={key}" for key in keys)}
        for i, token in enumerate(tokens if keys else ()):
            if token == keys[0] and tokens[i : (end := i + len(keys))] == keys:
                found |= {f"<{tokens[i - 1]}", f">{tokens[end]}", f">>{tokens[end + 1]}"}
        traits |= {(header, trait) for trait in found}
    unstated = {key for _, key in header_values if key not in text.key}
    return header_values, {(gram, key) for gram in grams_of(example.text) for key in unstated}, traits


class ValueMemory(NamedTuple):
    spellings: dict[str, str]  # a common value's key -> its commonest spelling
    values_by_header: Counts
    values_by_gram: Counts
    traits_by_header: Counts

    @classmethod
    def from_examples(cls, examples: Sequence[FillExample]) -> Self:
        """Counts the examples that people wrote. Examples that blank one text in several ways count once."""
        examples = [example for example in examples if example.origin == "people"]
        pages, frequency = defaultdict(set), Counter[str]()
        header_values, gram_values, traits = (set[tuple[str, tuple[str, str]]]() for _ in range(3))
        for example in examples:
            frequency.update(example.values)
            for value in example.values:
                pages[key_of(value)].add(example.page)
            for seen, pairs in zip((header_values, gram_values, traits), _pairs(example), strict=True):
                seen.update((example.text, pair) for pair in pairs)
        common = (value for value, _ in reversed(frequency.most_common()) if len(pages[key_of(value)]) >= _MIN_PAGES)
        spellings = {key_of(value): value for value in common if key_of(value)}
        headers = [header for _, header in {(text, header) for text, (header, _) in traits}]
        grams = (gram for text in {example.text for example in examples} for gram in grams_of(text))
        return cls(
            spellings,
            _counts((pair for _, pair in header_values if pair[1] in spellings), headers),
            _counts((pair for _, pair in gram_values if pair[1] in spellings), grams),
            _counts((pair for _, pair in traits), headers),
        )

    def recall(self, text: str, headers: Sequence[str], leave_out: FillExample | None = None) -> list[Recall]:
        """One `Recall` for each header. Training leaves its example out of the counts, or it would overtrust them."""
        header_values, gram_values, traits = _pairs(leave_out) if leave_out else (set(), set(), set())
        by_text: dict[str, tuple[float, str]] = {}
        for gram in sorted(grams_of(text)):
            for key, share in _shares(self.values_by_gram, gram, gram_values).items():
                if share > by_text.get(key, (0.02,))[0]:
                    by_text[key] = share, gram
        recalls = {}
        for header in set(map(key_of, headers)):
            by_header = _shares(self.values_by_header, header, header_values)
            recalls[header] = Recall(by_header, by_text, _shares(self.traits_by_header, header, traits))
        return [recalls[key_of(header)] for header in headers]


def likeliest_keys(recalls: Sequence[Recall]) -> list[str]:
    """The keys of the recalled values that become candidates."""
    keys: list[str] = []
    for by_header, by_text, _ in recalls:
        by_both = {key: share * (0.2 + log1p(50 * by_header.get(key, 0))) for key, (share, _) in by_text.items()}
        for scores in (by_header, by_both):
            keys += sorted(scores, key=scores.__getitem__, reverse=True)[:_RECALLED]
    return list(dict.fromkeys(keys))


def _counts(pairs: Iterable[tuple[str, str]], cues: Iterable[str]) -> Counts:
    totals, counts = Counter(cues), defaultdict[str, dict[str, int]](dict)
    for (cue, item), count in sorted(Counter(pairs).items()):
        if count > 1:
            counts[cue] |= {"": totals[cue], item: count}
    return dict(counts)


def _shares(counts: Counts, cue: str, left_out: Pairs) -> dict[str, float]:
    items = counts.get(cue, {})
    others = {item: count - ((cue, item) in left_out) for item, count in items.items() if item}
    return {item: count / (items[""] + 2) for item, count in others.items() if count > 1}
