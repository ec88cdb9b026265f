"""Cell filling: find the values of a table's missing cells in a text.

A label is one text for each missing cell, and a prediction is one `Filled` for each.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from statistics import fmean
from types import SimpleNamespace
from typing import Any, Literal, Self

from fewtab.errors import FewtabError
from fewtab.problems.base import Resampler, Task
from fewtab.problems.example import Origin, Record, cell_names
from fewtab.problems.metrics import percent
from fewtab.tables.language import language_of
from fewtab.tables.table import Position, Table
from fewtab.tables.text import alphanumeric

type Source = Literal["text", "title", "section", "table", "reformatted", "recalled", "generated", "none"]

ROUGES = {"rouge_1": "rouge1", "rouge_2": "rouge2", "rouge_3": "rouge3", "rouge_l": "rougeL"}
_DASHES = str.maketrans("‐‑‒–—−", "------")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SIGNIFICANT = re.compile(
    r"""[^\W_]+                            # letters and digits
      | (?<=\d) [\W_]+ (?=\d)              # what parts two numbers: 3.5, 1-2, 3/4, 1 2
      | (?<![a-z\d]) [-.] (?=[$¥€£.]?\d)   # a minus sign or a leading decimal point, but not the hyphen of F-16
      | [%‰]""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class FillExample:
    table: Table  # its missing cells are empty
    missing: tuple[Position, ...]  # within `table.rows`, in reading order; a merged region counts once
    text: str = ""
    values: tuple[str, ...] = ()  # the label: one for each missing cell, or none if they are unknown
    subject: str = ""  # what the text is about, where that is not the table's title
    origin: Origin = "people"

    @classmethod
    def blanking(cls, table: Table, cells: Iterable[Position], text: str) -> Self:
        """Builds an example by hiding these grid positions of a whole table. Header cells are not hidden."""
        regions = sorted({table.region(*cell) for cell in cells})
        missing = tuple((top - table.header_rows, left) for top, left, _, _ in regions if top >= table.header_rows)
        values = tuple(table.rows[row][column] for row, column in missing)
        return cls(table.with_cells(dict.fromkeys(missing, "")), missing, text, values)

    @property
    def page(self) -> str:
        """The key that the data is split by: no page is in both training and query."""
        return alphanumeric(self.subject or self.table.title)

    def without_metadata(self) -> Self:
        return replace(self, table=replace(self.table, title="", section=""))


@dataclass(frozen=True, slots=True)
class Filled:
    """The predicted value of one missing cell."""

    value: str
    confidence: float
    source: Source
    span: tuple[int, int] | None = None  # the characters of the text, title or section that it was taken from


class CellFilling(Task[FillExample, Sequence[Filled]]):
    name = "fill"
    title = "Missing Cell Filling"
    headline_metric = "exact_match"
    model = "MuCeF"
    example_type = FillExample
    allows_empty_text = True  # a value may come from the table or its titles

    def parse_label(self, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list) or not all(type(cell) in (str, int, float) for cell in value):
            raise ValueError(f"expected a list of texts, not {value!r}")
        return tuple(f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in value)

    def parse_example(self, record: Mapping[str, Any], table: Table, *, labelled: bool) -> FillExample:
        parsed = super().parse_example(record, table, labelled=labelled)
        missing, values = tuple(missing_cells(table, record["table"])), parsed.label or ()
        if labelled and (len(values) != len(missing) or not values):
            raise FewtabError(f"label: it has {len(values)} values, and the table has {len(missing)} missing cells")
        return FillExample(table, missing, parsed.text, values, origin=parsed.origin)

    def record(self, example: FillExample, prediction: Sequence[Filled], threshold: float = 0.0) -> Record:
        """A value under `threshold` is None in `prediction`. `confidence` is the mean over the others."""
        cells: list[Record] = [
            {
                "cell": list(cell),
                **cell_names(example.table, cell),
                "value": filled.value,
                "confidence": round(filled.confidence, 6),
                "source": filled.source,
                "span": filled.span and list(filled.span),
                "filled": filled.confidence >= threshold,
            }
            for cell, filled in zip(example.missing, prediction, strict=True)
        ]
        confidence = fmean([cell["confidence"] for cell in cells if cell["filled"]] or [0.0])
        values = [cell["value"] if cell["filled"] else None for cell in cells]
        return {"prediction": values, "confidence": round(confidence, 6), "cells": cells}

    def unlabelled(self, example: FillExample) -> FillExample:
        return replace(example, values=(), origin="people")

    def split_keys(self, examples: Sequence[FillExample]) -> list[Hashable]:
        """The title where there is one, since blanking other cells makes another table of the same page."""
        return [example.table.title or example.table for example in examples]

    def score(self, examples: Sequence[FillExample], predictions: Sequence[Sequence[Filled]]) -> dict[str, float]:
        return score(examples, guesses(predictions))

    def outcomes(
        self, examples: Sequence[FillExample], predictions: Sequence[Sequence[Filled]]
    ) -> tuple[list[float], list[bool]]:
        """One confidence and one outcome a cell."""
        confidences = [filled.confidence for cells in predictions for filled in cells]
        return confidences, [is_exact(*pair) for pair in _cell_pairs(examples, guesses(predictions))]

    def resampler(self, examples: Sequence[FillExample], predictions: Sequence[Sequence[Filled]]) -> Resampler:
        correct = [self.outcomes([e], [cells])[1] for e, cells in zip(examples, predictions, strict=True)]
        return lambda groups: percent(cell for group in groups for i in group for cell in correct[i])


def missing_cells(table: Table, source: Any) -> list[Position]:
    """The null cells of an inline table. For one with no null, or a table from elsewhere, the empty cells."""
    rows = source.get("rows", ()) if isinstance(source, Mapping) else ()
    nulls = {(row, column) for row, cells in enumerate(rows) for column, cell in enumerate(cells) if cell is None}
    return [cell for cell in table.blanks() if cell in nulls or not nulls]


def guesses(predictions: Sequence[Sequence[Filled]]) -> list[list[str]]:
    return [[filled.value for filled in cells] for cells in predictions]


def match_key(value: str) -> str:
    """What exact match compares. It ignores case, width, spaces and punctuation, but not what changes a number.

    So "5,830" equals "5830" and "O'Neil" equals "ONeil", while 3.5, 35, -35 and 35% all differ.
    """
    text = _THOUSANDS_COMMA.sub("", unicodedata.normalize("NFKC", value).lower().translate(_DASHES))
    return "".join(re.sub(r"[\s,、]", "", part) or " " for part in _SIGNIFICANT.findall(text))


def is_exact(value: str, guess: str) -> bool:
    """Compares by `match_key`. An empty guess is wrong even for a value such as "-", whose key is empty."""
    return match_key(value) == match_key(guess) and bool(guess.strip()) == bool(value.strip())


def is_loose_match(value: str, guess: str) -> bool:
    """Compares letters and digits only, so it takes 3.5 for 35. It is reported for comparison with other work."""
    return alphanumeric(value) == alphanumeric(guess) and bool(guess.strip()) == bool(value.strip())


def is_copyable(value: str, example: FillExample) -> bool:
    """Whether the value's letters and digits occur in the example's text, title or section."""
    texts = example.text, example.table.title, example.table.section
    return any(alphanumeric(value) in alphanumeric(text) for text in texts)


def words_of(text: str, language: str) -> list[str]:
    if language == "zh":
        import rjieba

        return [word for word in map(alphanumeric, rjieba.cut(text)) if word]
    from rouge_score.tokenize import tokenize  # takes seconds to import

    return tokenize(text, None)


def exact_match(examples: Sequence[FillExample], guesses: Sequence[Sequence[str]]) -> float:
    return percent(is_exact(*pair) for pair in _cell_pairs(examples, guesses))


def score(examples: Sequence[FillExample], guesses: Sequence[Sequence[str]]) -> dict[str, float]:
    """Exact and loose match by cell; ROUGE and METEOR on each example's cells, joined by spaces. All in percent.

    An example whose text or values are Chinese is cut into jieba's words.
    """
    from nltk.translate.meteor_score import single_meteor_score
    from rouge_score.rouge_scorer import RougeScorer

    scores = {
        "exact_match": exact_match(examples, guesses),
        "loose_match": percent(is_loose_match(*pair) for pair in _cell_pairs(examples, guesses)),
    }
    wordnet = _wordnet() or SimpleNamespace(synsets=lambda word: [])
    rouges, meteors = [], []
    for example, cells in zip(examples, guesses, strict=True):
        truth, guess = " ".join(example.values), " ".join(cells)
        language = "zh" if "zh" in (language_of(example.text), language_of(truth)) else "en"
        words = partial(words_of, language=language)
        rouges.append(RougeScorer(ROUGES.values(), tokenizer=SimpleNamespace(tokenize=words)).score(truth, guess))
        meteors.append(single_meteor_score(words(truth), words(guess), wordnet=wordnet))
    scores |= {name: percent(rouge[kind].fmeasure for rouge in rouges) for name, kind in ROUGES.items()}
    return scores | {"meteor" if _wordnet() else "meteor_no_synonyms": percent(meteors)}


def perfect_score(examples: Sequence[FillExample]) -> dict[str, float]:
    """The scores of the true values. They are under 100: a one-word value has no 2-gram, and METEOR gives it 50."""
    return score(examples, [example.values for example in examples])


def _cell_pairs(examples: Sequence[FillExample], guesses: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    if [len(example.values) for example in examples] != list(map(len, guesses)):
        raise FewtabError("there must be exactly one prediction for each missing cell")
    return [pair for e, cells in zip(examples, guesses, strict=True) for pair in zip(e.values, cells, strict=True)]


@cache
def _wordnet() -> Any:
    """NLTK's WordNet, or None if its data is not installed."""
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError:
        return None
    return wordnet
