"""From the English datasets and the corpus to fill sets whose splits share no page."""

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
_SAME_TEXT = 3  # training and dev examples that may share one text
_EVERYDAY = 0.45  # of generated Chinese examples are on invented tables
_GENERATION_TABLES = 50_000


def _share(name: str) -> float:
    return zlib.crc32(f"fill {name}".encode()) / 2**32


def build_fill_sets(corpus: Path, datasets: DatasetSettings, settings: FillDataSettings) -> list[FillSet]:
    rng, sets = Random(f"fill {settings.seed}"), []
    for name in dict.fromkeys(settings.english):
        train, query = load_fill_source(name, datasets)
        dev = [example for example in train if _share(example.page) < settings.dev_share]
        sets.append(LabelledSet(name, "fill", name, train, dev, query, language="en"))
    plain: dict[Split, list[Table]] = {split: [] for split in SPLITS}
    if settings.chinese:
        sets.append(_corpus_set(corpus, settings.chinese, plain, rng))
    sets = [own for own in keep_pages_apart(sets) if any(own.splits.values())]
    held = {example.page for labelled in sets for example in (*labelled.dev, *labelled.query)}
    for index, labelled in enumerate(sets):
        if labelled.language == "zh":
            # Few real texts are notes on a user's own table, and the threshold must hold for those too.
            count = min(settings.generated_chinese, 2 * len(labelled.dev))
            dev = _generated(plain["dev"], "zh", count, held, rng, "dev")
            train = _generated(plain["train"], "zh", settings.generated_chinese, held, rng, "train")
        else:
            tables = list(map(_restored, labelled.train))
            dev, train = [], _generated(tables, "en", settings.generated_english, held, rng, "train")
        sets[index] = replace(labelled, train=[*labelled.train, *train], dev=[*labelled.dev, *dev])
    return sets


def keep_pages_apart(sets: Sequence[FillSet]) -> list[FillSet]:
    """A page of any query set leaves every dev and training set, and a dev page every training set."""
    barred: set[str] = set()
    kept: list[dict[Split, list[FillExample]]] = [{} for _ in sets]
    for split in reversed(SPLITS):
        for own, splits in zip(sets, kept, strict=True):
            examples = [example for example in own.splits[split] if example.page not in barred]
            splits[split] = examples if split == "query" else _without_repeats(examples)
        barred |= {example.page for splits in kept for example in splits[split]}
    return [replace(own, train=s["train"], dev=s["dev"], query=s["query"]) for own, s in zip(sets, kept, strict=True)]


def _without_repeats(examples: Sequence[FillExample]) -> list[FillExample]:
    """One sentence may stand for hundreds of rows that it says nothing of."""
    seen: Counter[str] = Counter()
    kept = []
    for example in examples:
        seen[example.text] += 1
        if seen[example.text] <= _SAME_TEXT:
            kept.append(example)
    return kept


def _corpus_set(corpus: Path, most: int, plain: dict[Split, list[Table]], rng: Random) -> FillSet:
    """Split by table. `plain` gets each split's Chinese tables."""
    splits: dict[Split, list[FillExample]] = {split: [] for split in SPLITS}
    aside = ((record, 0.0) for record in islice(read_set_aside(corpus), most // 20))
    for record, share in chain(aside, ((record, _share(record.id)) for record in read_corpus(corpus))):
        split: Split = "query" if share < _CORPUS_QUERY else "dev" if share < _CORPUS_QUERY + _CORPUS_DEV else "train"
        blankings = (
            example for _ in range(_SAME_TEXT if split == "train" else 1) for example in examples_of(record, rng)
        )
        splits[split] += (example for example in blankings if language_of(example.text) == "zh")
        if len(plain[split]) < _GENERATION_TABLES and language_of(" ".join(record.table.header)) == "zh":
            plain[split].append(record.table)
        if sum(map(len, splits.values())) >= most:
            break
    return LabelledSet(CORPUS_SET, "fill", "the corpus", splits["train"], splits["dev"], splits["query"])


def _restored(example: FillExample) -> Table:
    return example.table.with_cells(dict(zip(example.missing, example.values, strict=True)))


def _generated(
    tables: Sequence[Table], language: str, count: int, held: set[str], rng: Random, split: Split
) -> list[FillExample]:
    tables = [table for table in tables if len(table.rows) > 1]
    names = sorted({row[0] for table in tables for row in table.rows[:5] if re.fullmatch(f"[{HAN}]{{2,6}}", row[0])})
    sharing = Counter(table.header for table in tables)  # one site's template must not crowd out the rest
    drawn = rng.choices(tables, [sharing[table.header] ** -0.8 for table in tables], k=3 * count) if tables else []
    shown = (everyday_table(names, rng) if language == "zh" and rng.random() < _EVERYDAY else table for table in drawn)
    examples = (
        replace(example, subject=table.title or f"generated for {split}")
        for table in shown
        if (example := describe_rows(table, language, rng))
    )
    return list(islice((example for example in examples if example.page not in held), count))
