"""Cell exact match, ROUGE and METEOR, in percent. An example's cells are joined by spaces for the last two."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean
from typing import Any

from fewtab.errors import FewtabError
from fewtab.problems.fill import FillExample
from fewtab.problems.metrics import percent
from fewtab.tables.language import language_of
from fewtab.tables.text import alphanumeric

ROUGES = {"rouge_1": "rouge1", "rouge_2": "rouge2", "rouge_3": "rouge3", "rouge_l": "rougeL"}


def is_exact(value: str, guess: str) -> bool:
    """On lower-cased letters and digits. No guess is wrong even for a value that has neither."""
    return alphanumeric(value) == alphanumeric(guess) and bool(guess.strip()) == bool(value.strip())


def is_copyable(value: str, example: FillExample) -> bool:
    return any(
        alphanumeric(value) in alphanumeric(text) for text in (example.text, example.table.title, example.table.section)
    )


def words_of(text: str, language: str) -> list[str]:
    if language == "zh":
        import rjieba

        return [word for word in map(alphanumeric, rjieba.cut(text)) if word]
    from rouge_score.tokenize import tokenize  # takes seconds to import

    return tokenize(text, None)


class _Words:
    def __init__(self, language: str) -> None:
        self.tokenize = lambda text: words_of(text, language)


class _NoSynonyms:
    def synsets(self, word: str) -> list[Any]:
        return []


@cache
def _wordnet() -> Any:
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError:
        return None
    return wordnet


def exact_match(examples: Sequence[FillExample], guesses: Sequence[Sequence[str]]) -> float:
    if [len(example.values) for example in examples] != list(map(len, guesses)):
        raise FewtabError("there must be exactly one prediction for each missing cell")
    pairs = zip(examples, guesses, strict=True)
    return percent(is_exact(*cell) for example, own in pairs for cell in zip(example.values, own, strict=True))


def score(examples: Sequence[FillExample], guesses: Sequence[Sequence[str]]) -> dict[str, float]:
    """An example is cut into jieba's words if its text or values are Chinese. METEOR says if it had no WordNet."""
    from nltk.translate.meteor_score import single_meteor_score
    from rouge_score.rouge_scorer import RougeScorer

    scores = {"exact_match": exact_match(examples, guesses)}
    scorers = {language: RougeScorer(list(ROUGES.values()), tokenizer=_Words(language)) for language in ("zh", "en")}
    rouges, meteors = [], []
    for example, own in zip(examples, guesses, strict=True):
        truth, guess = " ".join(example.values), " ".join(own)
        language = "zh" if "zh" in (language_of(example.text), language_of(truth)) else "en"
        rouges.append(scorers[language].score(truth, guess))
        sides = words_of(truth, language), words_of(guess, language)
        meteors.append(single_meteor_score(*sides, wordnet=_wordnet() or _NoSynonyms()))
    scores |= {name: percent(found[kind].fmeasure for found in rouges) for name, kind in ROUGES.items()}
    return scores | {"meteor" if _wordnet() else "meteor_no_synonyms": 100 * fmean(meteors)}


def perfect_score(examples: Sequence[FillExample]) -> dict[str, float]:
    """Under 100: a value of one word has no pairs of words, and METEOR gives it a half."""
    return score(examples, [example.values for example in examples])
