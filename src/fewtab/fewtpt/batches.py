"""Builds pre-training batches: for each corpus table, its aligned text with masks, and generated task examples."""

from random import Random

import numpy as np

from fewtab.corpus.record import Record
from fewtab.fewtpt.encoding.encoder import Encoded, Encoder
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.masking import Masked, collate_blanks, mask
from fewtab.fewtpt.settings import PretrainSettings
from fewtab.fewtpt.stream import RecordStream
from fewtab.fewtpt.supervision import TrainingBatch, TrainingExample, collate_training
from fewtab.synthesis.pool import TablePool
from fewtab.tables.table import Table

_ALIGNED_CHARACTERS = 128
_ALIGNED_SHARE = 0.3  # of tables that also train the paper's objectives, when the heads train too


def aligned_text(record: Record) -> str:
    return "".join(record.snippets)[:_ALIGNED_CHARACTERS]


class PretrainingBatches:
    """Builds pre-training batch `n`. It depends only on `n`, the settings and the corpus, so a resumed run sees the
    same data. Loader workers are sent this object, so it holds no weights."""

    def __init__(self, stream: RecordStream, encoder: Encoder, settings: PretrainSettings) -> None:
        self.stream, self.encoder, self.settings = stream, encoder, settings
        self.objectives = set(settings.objectives)
        heads = (head for task, head in HEADS.items() if task in self.objectives)
        self.heads = sorted(heads, key=lambda head: head.generation_order)
        self._shard: list[Record] = []
        self._pool = TablePool([])

    def __call__(self, number: int) -> TrainingBatch:
        rng, size = Random(f"batch {number} of seed {self.settings.seed}"), self.settings.tables_per_batch
        masked: list[Masked] = []
        aligned: list[TrainingExample] = []
        generated: list[TrainingExample] = []
        for position in range(number * size, (number + 1) * size):
            shard, index = self.stream.locate(position)
            if shard is not self._shard:
                self._shard, self._pool = shard, TablePool(list({record.id: record.table for record in shard}.values()))
            record = shard[index]
            generated += (examples := self._generate(record.table, rng))
            if not examples or (self.objectives & {"mlm", "rrp", "crp"} and rng.random() < _ALIGNED_SHARE):
                text = aligned_text(record)
                encoded = self.encoder(record.table, text)
                if "mlm" in self.objectives:
                    masked.append(mask(encoded, self.encoder, rng))
                    encoded = masked[-1].encoded
                aligned.append(TrainingExample(encoded, self._relevance(record, encoded) if text else {}))
        batch = collate_training(aligned + generated)
        return batch._replace(blanks=collate_blanks(masked, batch.inputs, self.encoder.vocabulary))

    def _relevance(self, record: Record, encoded: Encoded) -> dict[str, np.ndarray]:
        """The targets of row and column relevance prediction. Header rows have none, like padding."""
        by_grid_row = np.array([-1.0] * record.table.header_rows + list(record.row_relevance), dtype=np.float32)
        targets = {
            "rrp": by_grid_row[encoded.cells.rows],
            "crp": np.array(record.column_relevance, dtype=np.float32)[encoded.cells.columns],
        }
        return {name: target for name, target in targets.items() if name in self.objectives}

    def _generate(self, table: Table, rng: Random) -> list[TrainingExample]:
        if not table.header_rows or not table.rows:
            return []
        source, examples = self._pool.excerpt(table, rng), []
        for head in self.heads:
            for labelled in head.pretraining_examples(source, self.objectives, rng):
                examples.append(TrainingExample.encode(labelled, self.encoder, self.objectives))
        return examples
