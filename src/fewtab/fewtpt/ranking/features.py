"""The ranker's input for one text: its tokens, the table's columns and the links, each with named features."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fewtab.nn.cache import MB, byte_cache, get_or_make
from fewtab.nn.sentences import Sentence, SentenceEncoder
from fewtab.programs.columns import KINDS, Column
from fewtab.programs.links import LINK_KINDS, Link
from fewtab.programs.relation import Relation
from fewtab.tables.periods import YEAR, find_periods
from fewtab.tables.text import normalize_chars

MOST_COLUMNS = 48  # of a wider table, those whose names best match the text are read

# How a token meets a column. Training hides `related` half of the time, so that unlisted synonyms are learned too.
TOKEN_COLUMN = ("related", "whole name", "part of name", "shared term", "like name", "like a word of it", "like values")
LINK_COLUMN = ("own column", "possible", "within range", "equals a cell", "same unit", "near name", "other unit")
TOKEN = (*LINK_KINDS, "starts link", "ends link", "in title", "digit", "statement", *TOKEN_COLUMN)
COLUMN = (
    *KINDS, "distinct share", "few values", "names rows", "first", "place", "from header", "has unit", "empty share",
    "one record", "linked", "share of name matched", "like text", "most like text", *TOKEN_COLUMN,
)  # fmt: skip
LINK = (
    *LINK_KINDS, "length", "share of value", "several values", "one record", "share of records", "only totals",
    "starts value", "ends value", "has unit", "small whole number", "may be number", "year of title", "relative",
    "days",
)  # fmt: skip

_TERM = re.compile(r"[a-z]+|\d+|[^\W_]")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\]]*\]")
_SAMPLE_VALUES, _SAMPLE_CHARACTERS = 2, 10


@dataclass(frozen=True)
class Inputs:
    """`columns` are the indexes, in the relation, of the columns that the other arrays describe."""

    ids: np.ndarray  # [tokens]
    offsets: np.ndarray  # [tokens, 2]
    states: np.ndarray  # [tokens, encoder width]
    tokens: np.ndarray  # [tokens, TOKEN]
    columns: list[int]
    names: list[np.ndarray]  # a vector for each column's name
    values: list[np.ndarray]  # and one for a sample of its values
    column_features: np.ndarray  # [columns, COLUMN]
    links: np.ndarray  # [links, LINK]
    link_tokens: np.ndarray  # [links, 2] the first token, and one past the last
    link_values: list[np.ndarray | None]  # the vector of a category that the text does not spell out
    token_column: np.ndarray  # [tokens, columns, TOKEN_COLUMN]
    link_column: np.ndarray  # [links, columns, LINK_COLUMN]


def _bare_name(column: Column) -> str:
    name = normalize_chars(column.name[:60])
    return _BRACKETED.sub("", name).strip() or name


def _sample(column: Column) -> str:
    """A few of a text column's values, which tell people from places where the name does not."""
    if column.kind != "text":
        return ""
    values = [value for value in column.values[:: len(column.values) // _SAMPLE_VALUES + 1] if value] or column.values[
        -1:
    ]
    return re.sub(r"\d{3,}", "100", " ".join(value[:_SAMPLE_CHARACTERS] for value in values))


def _stem(term: str) -> str:
    return term.removesuffix("s")[:6] if len(term) > 3 else term


def _name_matches(terms: Sequence[re.Match[str]], name: str, length: int) -> tuple[np.ndarray, float]:
    """[characters, 3] where the text has the whole name, two neighbouring terms of it or a Latin word, and any one
    term; and the share of the name's terms that the text has."""
    wanted, stems = [_stem(term) for term in _TERM.findall(name)], [_stem(term[0]) for term in terms]
    marks, pairs = np.zeros((length, 3), dtype=np.float32), set(pairwise(wanted))
    for i, term in enumerate(stems):
        if term in wanted:
            marks[slice(*terms[i].span()), 1:] = np.maximum(marks[terms[i].start(), 1:], [len(term) > 2, 1])
            if tuple(stems[i : i + 2]) in pairs:
                marks[terms[i].start() : terms[i + 1].end(), 1] = 1
            if stems[i : i + len(wanted)] == wanted:
                marks[terms[i].start() : terms[i + len(wanted) - 1].end(), 0] = 1
    return marks, sum(term in stems for term in wanted) / max(1, len(wanted))


def _unit_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def _link_row(link: Link, text: str, relation: Relation, title_years: set[int]) -> dict[str, float]:
    row: dict[str, float] = {link.kind: 1, "length": math.log(link.end - link.start) / 2}
    if link.column is not None:
        column, span = relation.columns[link.column], text[link.start : link.end]
        key, records = column.keys[link.codes[0]], int(column.counts[list(link.codes)].sum())
        row |= {
            "share of value": min(1, len(span) / max(1, len(key))),
            "several values": len(link.codes) > 1,
            "one record": records == 1,
            "share of records": records / relation.size,
            "only totals": records < 100 and not relation.data[np.isin(column.codes, link.codes)].any(),
            "starts value": key.startswith(span),
            "ends value": key.endswith(span),
        }
    if link.quantity:
        value = link.quantity.value
        row |= {"may be number": 1, "has unit": bool(link.quantity.unit), "small whole number": value in range(1, 11)}
    if period := link.period:
        relative = period.years_back is not None or period.months_back is not None
        days = math.log1p(period.last - period.first) / 7
        row |= {
            "year of title": period.year in title_years or period.years_back == 0,
            "relative": relative,
            "days": days,
        }
    return row


def _link_column_row(link: Link, index: int, column: Column) -> dict[str, float]:
    if link.column is not None:
        return {"own column": link.column == index, "possible": link.column == index}
    if column.kind == "date" and link.period:
        days = column.days[column.days[:, 0] > 0] if link.period.year else column.days % YEAR
        within = len(days) and days[:, 0].min() <= link.period.last and link.period.first <= days[:, 1].max()
        return {"possible": 1, "within range": bool(within)}
    if column.kind != "number" or not link.quantity:
        return {}
    value, numbers = link.quantity.to(column.unit), column.numbers[np.isfinite(column.numbers)]
    if value is None or not len(numbers):
        return {"possible": 1, "other unit": 1}
    within = 0.5 * numbers.min() <= value <= 1.5 * numbers.max()
    return {
        "possible": 1,
        "within range": within,
        "equals a cell": value in numbers,
        "same unit": bool(link.quantity.unit and column.unit),
    }


def _matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> np.ndarray:
    return np.array([[row.get(name, 0) for name in names] for row in rows], dtype=np.float32).reshape(-1, len(names))


class Featurizer:
    """`related` has, for a header, the words that suggest it: 薪水 and 挣 for 工资."""

    def __init__(self, encoder: SentenceEncoder, related: Mapping[str, Sequence[str]]) -> None:
        self.encoder, self.related = encoder, related
        self._patterns = byte_cache(4 * MB, lambda pattern: 8 * len(pattern.pattern))

    def _related_pattern(self, name: str) -> re.Pattern[str]:
        """Of the longest listed header that the name ends in: 应发工资 takes the words of 工资."""

        def compiled() -> re.Pattern[str]:
            endings = (
                name[i:]
                for i in range(len(name))
                if not i or (len(name) - i > 1 and not name[i - 1 : i + 1].isascii()) or name[i - 1] in " _/"
            )
            words = next((self.related[ending] for ending in endings if ending in self.related), ())
            patterns = [
                rf"\b{re.escape(word)}s?\b" if word.isascii() else re.escape(word)
                for word in sorted(words, key=len, reverse=True)
            ]
            return re.compile("|".join(patterns) or "(?!)")

        return get_or_make(self._patterns, name, compiled)

    def prepare(self, relations: Iterable[Relation]) -> None:
        """Encodes the columns of many tables in large batches, which is quicker than one table at a time."""
        columns = [column for relation in dict.fromkeys(relations) for column in relation.columns]
        self.encoder.phrases([*map(_bare_name, columns), *map(_sample, columns)])

    def __call__(self, texts: Sequence[tuple[str, Relation, Sequence[Link], bool]]) -> list[Inputs]:
        """Each text comes with its table, its links, and whether it is a statement."""
        sentences = self.encoder([text for text, *_ in texts])
        return [self._inputs(sentence, *text) for sentence, text in zip(sentences, texts, strict=True)]

    def _inputs(
        self, sentence: Sentence, text: str, relation: Relation, links: Sequence[Link], statement: bool
    ) -> Inputs:
        text = normalize_chars(text)
        terms = list(_TERM.finditer(text))
        matches = [_name_matches(terms, _bare_name(column), len(text)) for column in relation.columns]
        linked = {link.column for link in links if link.kind != "near"}
        by_fit = sorted(
            range(len(matches)), key=lambda i: (i not in linked, i not in relation.label_columns[:2], -matches[i][1])
        )
        indexes = sorted(by_fit[:MOST_COLUMNS])
        columns = [relation.columns[i] for i in indexes]
        categories = [
            relation.columns[link.column].values[link.codes[0]]
            if link.kind == "near" and link.column is not None
            else ""
            for link in links
        ]
        phrases = self.encoder.phrases([*map(_bare_name, columns), *map(_sample, columns), *categories])
        names, values = phrases[: len(columns)], phrases[len(columns) : 2 * len(columns)]

        # [tokens, characters] the weight of each character in each token
        places = np.arange(len(text))
        spread = (
            (places >= sentence.offsets[:, :1]) & (places < sentence.offsets[:, 1:]) & (np.array(list(text)) != " ")
        ).astype(np.float32)
        spread /= np.maximum(spread.sum(1, keepdims=True), 1)
        token_column = self._token_column(
            sentence, text, spread, columns, names, values, [matches[i][0] for i in indexes]
        )
        covered = np.zeros((len(text), len(LINK_KINDS)), dtype=np.float32)
        link_tokens = np.zeros((len(links), 2), dtype=np.int64)
        edges = np.zeros((len(sentence.ids), 2), dtype=np.float32)
        for i, link in enumerate(links):
            covered[link.start : link.end, LINK_KINDS.index(link.kind)] = 1
            if len(inside := np.flatnonzero(spread[:, link.start : link.end].any(1))):
                link_tokens[i] = inside[0], inside[-1] + 1
                edges[inside[0], 0] = edges[inside[-1], 1] = link.kind != "near"
        in_title = _name_matches(terms, normalize_chars(relation.context), len(text))[0][:, 1]
        of_characters = np.stack([in_title, [character.isdigit() for character in text]], axis=1)
        blocks = [
            spread @ covered,
            edges,
            spread @ of_characters,
            np.full((len(edges), 1), statement),
            token_column.max(1),
        ]

        like_text = np.array([name.mean @ sentence.mean for name in names])
        column_rows = [
            self._column_row(relation, i)
            | {
                "linked": i in linked,
                "share of name matched": matches[i][1],
                "like text": like,
                "most like text": like - like_text.max(),
            }
            for i, like in zip(indexes, like_text, strict=True)
        ]
        column_features = _matrix(column_rows, COLUMN)
        column_features[:, -len(TOKEN_COLUMN) :] = token_column.max(0)
        title_years = {span.period.year for span in find_periods(relation.context)} - {0}
        link_rows = [_link_column_row(link, i, relation.columns[i]) for link in links for i in indexes]
        link_column = _matrix(link_rows, LINK_COLUMN).reshape(len(links), len(indexes), len(LINK_COLUMN))
        named = token_column[:, :, TOKEN_COLUMN.index("whole name") : TOKEN_COLUMN.index("part of name") + 1].max(2)
        for i, (first, last) in enumerate(link_tokens):
            link_column[i, :, LINK_COLUMN.index("near name")] = named[max(0, first - 3) : last + 2].max(0)
        return Inputs(
            sentence.ids,
            sentence.offsets,
            sentence.states,
            np.concatenate(blocks, axis=1).astype(np.float16),
            indexes,
            [name.mean for name in names],
            [value.mean for value in values],
            column_features.astype(np.float16),
            _matrix([_link_row(link, text, relation, title_years) for link in links], LINK).astype(np.float16),
            link_tokens,
            [
                phrase.mean if category else None
                for category, phrase in zip(categories, phrases[2 * len(columns) :], strict=True)
            ],
            token_column.astype(np.float16),
            link_column.astype(np.float16),
        )

    @staticmethod
    def _column_row(relation: Relation, index: int) -> dict[str, float]:
        column = relation.columns[index]
        return {
            column.kind: 1,
            "distinct share": len(column.values) / len(relation.table.rows),
            "few values": len(column.values) <= 4,
            "names rows": relation.label_columns[:1] == [index],
            "first": index == 0,
            "place": index / len(relation.columns),
            "from header": index == relation.period_column,
            "has unit": bool(column.unit),
            "empty share": column.counts[0] / relation.size if not column.values[0] else 0,
            "one record": relation.size == 1,
        }

    def _token_column(
        self,
        sentence: Sentence,
        text: str,
        spread: np.ndarray,
        columns: Sequence[Column],
        names: Sequence[Sentence],
        values: Sequence[Sentence],
        matches: Sequence[np.ndarray],
    ) -> np.ndarray:
        related = np.zeros((len(columns), len(text), 1), dtype=np.float32)
        for marks, column in zip(related, columns, strict=True):
            for match in self._related_pattern(_bare_name(column)).finditer(text):
                marks[slice(*match.span())] = 1 if len(match[0]) > 1 else 0.6
        lexical = (spread @ np.concatenate([related, np.stack(matches)], axis=2)).transpose(1, 0, 2)
        # All tokens of a sentence resemble its mean, so half of that is taken out.
        states = sentence.states.astype(np.float32)
        states = _unit_vectors(states - 0.5 * states.mean(0))
        words = _unit_vectors(self.encoder.words(np.concatenate([sentence.ids, *(name.ids for name in names)])).numpy())
        likeness = np.split(
            words[: len(states)] @ words[len(states) :].T, np.cumsum([len(name.ids) for name in names])[:-1], axis=1
        )
        semantic = [
            states @ np.stack([name.mean for name in names]).T,
            np.stack([block.max(1, initial=0) for block in likeness], axis=1),
            states @ np.stack([value.mean * bool(len(value.ids)) for value in values]).T,
        ]
        return np.concatenate([lexical, np.stack(semantic, axis=2)], axis=2)
