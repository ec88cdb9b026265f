"""Builds the fill sets from the English datasets, the corpus and generated notes. No page is in two splits."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from random import Random

from fewtab.corpus.store import read_corpus, read_set_aside
from fewtab.datasets.dataset import SPLITS, LabelledSet, Split
from fewtab.datasets.fill.blanking import examples_of
from fewtab.datasets.fill.store import FillSet
from fewtab.datasets.loading import load_fill_source
from fewtab.datasets.settings import DatasetSettings
from fewtab.mucef.settings import FillDataSettings
from fewtab.problems.fill import FillExample
from fewtab.synthesis.notes import describe_rows
from fewtab.synthesis.zh.everyday import everyday_table
from fewtab.tables.language import HAN, language_of
from fewtab.tables.table import Table

CORPUS_SET = "corpus"
_CORPUS_QUERY, _CORPUS_DEV = 0.15, 0.12  # shares of tables; those that the corpus sets aside are query tables too
_MAX_PER_TEXT = 3  # training and dev examples that may share one text
_EVERYDAY_SHARE = 0.45  # of generated Chinese examples are on invented tables
_MAX_TEMPLATE_TABLES = 50_000  # of each split, for generated examples


def _hash_fraction(name: str) -> float:
    return zlib.crc32(f"fill {name}".encode()) / 2**32


def build_fill_sets(corpus: Path, datasets: DatasetSettings, settings: FillDataSettings) -> list[FillSet]:
    rng, sets = Random(f"fill {settings.seed}"), []
    for name in dict.fromkeys(settings.english):
        train, query = load_fill_source(name, datasets)
        dev = [example for example in train if _hash_fraction(example.page) < settings.dev_share]
        sets.append(LabelledSet(name, "fill", name, train, dev, query, language="en"))
    zh_tables: dict[Split, list[Table]] = {split: [] for split in SPLITS}
    if settings.chinese:
        sets.append(_corpus_set(corpus, settings.chinese, zh_tables, rng))
    sets = [labelled for labelled in keep_pages_apart(sets) if any(labelled.splits.values())]
    held_out = {example.page for labelled in sets for example in (*labelled.dev, *labelled.query)}
    for index, labelled in enumerate(sets):
        if labelled.language == "zh":
            # Few real texts are notes on a user's table, and the threshold must hold for those too.
            count = min(settings.generated_chinese, 2 * len(labelled.dev))
            dev = _generated(zh_tables["dev"], "zh", count, held_out, rng, "dev")
            train = _generated(zh_tables["train"], "zh", settings.generated_chinese, held_out, rng, "train")
        else:
            tables = list(map(_unblanked, labelled.train))
            dev, train = [], _generated(tables, "en", settings.generated_english, held_out, rng, "train")
        sets[index] = replace(labelled, train=[*labelled.train, *train], dev=[*labelled.dev, *dev])
    return sets


def keep_pages_apart(sets: Sequence[FillSet]) -> list[FillSet]:
    """Removes all query pages from every dev and training split, and all dev pages from every training split."""
    used_pages: set[str] = set()
    kept: list[dict[Split, list[FillExample]]] = [{} for _ in sets]
    for split in reversed(SPLITS):
        for labelled, splits in zip(sets, kept, strict=True):
            examples = [example for example in labelled.splits[split] if example.page not in used_pages]
            splits[split] = examples if split == "query" else _without_repeats(examples)
        used_pages |= {example.page for splits in kept for example in splits[split]}
    pairs = zip(sets, kept, strict=True)
    return [replace(labelled, train=new["train"], dev=new["dev"], query=new["query"]) for labelled, new in pairs]


def _without_repeats(examples: Sequence[FillExample]) -> list[FillExample]:
    """Keeps 3 examples of each text, since one boilerplate sentence may be aligned with hundreds of rows."""
    seen: Counter[str] = Counter()
    kept = []
    for example in examples:
        seen[example.text] += 1
        if seen[example.text] <= _MAX_PER_TEXT:
            kept.append(example)
    return kept


def _corpus_set(corpus: Path, limit: int, zh_tables: dict[Split, list[Table]], rng: Random) -> FillSet:
    """Blanks corpus tables into about `limit` examples, split by table, and adds the Chinese tables to `zh_tables`."""
    splits: dict[Split, list[FillExample]] = {split: [] for split in SPLITS}
    aside = ((record, 0.0) for record in islice(read_set_aside(corpus), limit // 20))
    for record, share in chain(aside, ((record, _hash_fraction(record.id)) for record in read_corpus(corpus))):
        split: Split = "query" if share < _CORPUS_QUERY else "dev" if share < _CORPUS_QUERY + _CORPUS_DEV else "train"
        blankings = (
            example for _ in range(_MAX_PER_TEXT if split == "train" else 1) for example in examples_of(record, rng)
        )
        splits[split] += (example for example in blankings if language_of(example.text) == "zh")
        if len(zh_tables[split]) < _MAX_TEMPLATE_TABLES and language_of(" ".join(record.table.header)) == "zh":
            zh_tables[split].append(record.table)
        if sum(map(len, splits.values())) >= limit:
            break
    return LabelledSet(CORPUS_SET, "fill", "the corpus", splits["train"], splits["dev"], splits["query"])


def _unblanked(example: FillExample) -> Table:
    return example.table.with_cells(dict(zip(example.missing, example.values, strict=True)))


def _generated(
    tables: Sequence[Table], language: str, count: int, held_out: set[str], rng: Random, split: Split
) -> list[FillExample]:
    """Up to `count` examples with generated notes. A table whose header n tables share has weight n ** -0.8."""
    tables = [table for table in tables if len(table.rows) > 1]
    names = sorted({row[0] for table in tables for row in table.rows[:5] if re.fullmatch(f"[{HAN}]{{2,6}}", row[0])})
    header_counts = Counter(table.header for table in tables)
    drawn = (
        rng.choices(tables, [header_counts[table.header] ** -0.8 for table in tables], k=3 * count) if tables else []
    )
    shown = (
        everyday_table(names, rng) if language == "zh" and rng.random() < _EVERYDAY_SHARE else table for table in drawn
    )
    examples = (
        replace(example, subject=table.title or f"generated for {split}")
        for table in shown
        if (example := describe_rows(table, language, rng))
    )
    return list(islice((example for example in examples if example.page not in held_out), count))
