"""What a pre-training batch holds: for each table, its aligned text with blanks, and generated task examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np

from fewtab.corpus.record import Record
from fewtab.fewtpt.encoding.batch import collate
from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.masking import Masked, collate_blanks, mask
from fewtab.fewtpt.objectives import Lesson
from fewtab.fewtpt.settings import PretrainSettings
from fewtab.fewtpt.stream import RecordStream
from fewtab.fewtpt.supervision import Labelled, collate_targets
from fewtab.problems.example import Example
from fewtab.retrieval.bm25 import BM25, table_grams
from fewtab.synthesis.arrangements import (
    crop,
    excerpt,
    rearranged,
    under_contrasts,
    with_attributes,
    without_answer,
)
from fewtab.synthesis.zh.mentions import as_relation, mention_columns
from fewtab.synthesis.zh.questions import ask_about, ask_which
from fewtab.synthesis.zh.statements import state_about
from fewtab.tables.table import Table
from fewtab.tables.text import character_grams

_ALIGNED_CHARACTERS = 128
_ALIGNED_SHARE = 0.3  # of tables, when the heads train too
_UNSEEN_SHARE = 0.35  # of statements about one row


def aligned_text(record: Record) -> str:
    return "".join(record.snippets)[:_ALIGNED_CHARACTERS]


def _shared(example: Example) -> set[str]:
    return set(character_grams(example.text)).intersection(table_grams(example.table))


class _Shard:
    """What the other tables in memory offer: wrong tables for a question, and wrong values for a statement."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.tables = list({record.id: record.table for record in records}.values())

    @cached_property
    def index(self) -> BM25:
        return BM25.over(self.tables)

    def hard_negatives(self, text: str, other_than: Table, count: int) -> list[Table]:
        return [table for at in self.index.best(text, count) if (table := self.tables[at]) is not other_than]

    @cached_property
    def values(self) -> dict[str, list[str]]:
        values = defaultdict(list)
        for table in self.tables:
            for name, cell in zip(table.header, table.rows[0] if table.rows else (), strict=False):
                values[name].append(cell)
        return {name: cells[:50] for name, cells in values.items()}


class PretrainingBatches:
    """Batch number to batch, and nothing else decides what is in it."""

    def __init__(self, stream: RecordStream, reader: InferenceModel, settings: PretrainSettings) -> None:
        self.stream, self.reader, self.settings = stream, reader, settings
        self.objectives = set(settings.objectives)
        self._shard = _Shard([])

    def __call__(self, number: int) -> Lesson:
        rng, size = Random(f"batch {number} of seed {self.settings.seed}"), self.settings.tables_per_batch
        masked: list[Masked] = []
        aligned: list[Labelled] = []
        generated: list[Labelled] = []
        for position in range(number * size, (number + 1) * size):
            records, at = self.stream.neighbourhood(position)
            if self._shard.records is not records:
                self._shard = _Shard(records)
            record, before = records[at], len(generated)
            generated += self._generate(record.table, rng)
            if len(generated) == before or (self.objectives & {"mlm", "rrp", "crp"} and rng.random() < _ALIGNED_SHARE):
                text = aligned_text(record)
                encoded = self.reader.encoder(record.table, text)
                if "mlm" in self.objectives:
                    masked.append(mask(encoded, self.reader.encoder, rng))
                    encoded = masked[-1].encoded
                aligned.append(Labelled(encoded, self._relevance(record, encoded) if text else {}))
        items = aligned + generated
        batch = collate([item.encoded for item in items])
        return Lesson(batch, collate_targets(items), collate_blanks(masked, batch, self.reader.encoder.vocabulary))

    def _relevance(self, record: Record, encoded: Encoded) -> dict[str, np.ndarray]:
        of_grid_rows = np.array([-1.0] * record.table.header_rows + list(record.row_relevance), dtype=np.float32)
        targets = {
            "rrp": of_grid_rows[encoded.cells.rows],  # header rows have no score, like padding
            "crp": np.array(record.column_relevance, dtype=np.float32)[encoded.cells.columns],
        }
        return {name: target for name, target in targets.items() if name in self.objectives}

    def _generate(self, table: Table, rng: Random) -> Iterator[Labelled]:
        if not table.header_rows or not table.rows:
            return
        small = excerpt(table, rng, rng.choice([2, 3, 5, 8, 12]), 14 if len(table.rows) == 1 else rng.choice([3, 5, 8]))
        if rng.random() < 0.35:
            small = with_attributes(small, rng, self._shard.values)
        one_row = excerpt(small, rng, 1, small.width)
        if self.objectives & {"qa", "selection"}:
            for shown in rng.choices(
                [small, under_contrasts(small, rng), one_row], [6, 1.5, 1.5], k=5 if len(table.rows) > 1 else 2
            ):
                yield from self._questions(shown, table, rng)
        is_plain = small.header_rows == 1 and len(small.rows) > 1 and small.width > 1 and not small.merges
        if "qa" in self.objectives and is_plain and rng.random() < 0.25 and (which := ask_which(small, rng)):
            yield self._labelled(which, qa=which)
        if "verification" in self.objectives:
            for shown in rng.choices([small, one_row], k=3 if len(table.rows) == 1 else 1):
                if statement := self._statement(shown, rng):
                    yield self._labelled(statement, verification=statement)
        if "schema" in self.objectives:
            for _ in range(2):
                relation = as_relation(small, rng) if rng.random() < 0.8 else small
                if request := mention_columns(relation, rng):
                    rows = range(0 if rng.random() < 0.75 else min(3, len(relation.rows)))
                    request = replace(request, table=crop(relation, rows, range(relation.width)))
                    yield self._labelled(request, schema=request)

    def _statement(self, shown: Table, rng: Random) -> Example | None:
        """Many true statements follow from a table without quoting it. So some rest on cells that are not shown, and
        are as often true as false: what the head cannot find must not count as contradicted."""
        if len(shown.rows) > 1 or shown.width < 4 or rng.random() > _UNSEEN_SHARE:
            return state_about(shown, rng, self._shard.values)
        unseen = sorted(rng.sample(range(1, shown.width), 2))
        statement = state_about(crop(shown, [0], unseen), rng, self._shard.values)
        return statement and replace(statement, table=crop(shown, [0], sorted({*range(shown.width)} - {*unseen})))

    def _questions(self, shown: Table, source: Table, rng: Random) -> Iterator[Labelled]:
        """One question on its table, and perhaps on a table that lacks the answer or is another altogether."""
        if not (question := ask_about(shown, rng)):
            return
        right = rearranged(question, rng)
        choice, wrong = rng.random(), None
        if choice < 0.25:
            wrong = without_answer(question, rng)
        elif choice < 0.6 and (others := self._shard.hard_negatives(question.text, source, rng.choice([3, 30, 300]))):
            other = rng.choice(others)
            wrong = Example(excerpt(other, rng, max(3, len(shown.rows)), max(3, shown.width)), question.text)
        if wrong is None or _shared(question) <= _shared(wrong):  # then it may well hold an answer too
            yield self._labelled(right, qa=right)
            return
        # A title that only one of the two has would tell them apart.
        wrong = rearranged(wrong, rng)
        headings = wrong.table if right.table.title or right.table.section else right.table
        wrong = replace(wrong, table=replace(wrong.table, title=headings.title, section=headings.section))
        yield self._labelled(right, qa=right, selection=replace(right, label=True))
        yield self._labelled(wrong, qa=wrong, selection=replace(wrong, label=False))

    def _labelled(self, shown: Example, **by_task: Example) -> Labelled:
        encoded, model = self.reader.encode(shown), self.reader.model
        tasks = [task for task in by_task if task in self.objectives]
        return Labelled(encoded, {task: model.head(task).target(by_task[task], encoded) for task in tasks})
