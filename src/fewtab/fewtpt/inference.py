"""A model together with its encoder and calibration: the object that makes predictions."""

from collections.abc import Callable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import cast

import numpy as np
import torch
from accelerate.utils import send_to_device

from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding.batch import collate
from fewtab.fewtpt.encoding.encoder import Encoded, Encoder
from fewtab.fewtpt.heads.selection import SelectionHead
from fewtab.fewtpt.output import ModelOutput
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.cache import MB, byte_cache
from fewtab.nn.calibration import IDENTITY, rescale
from fewtab.nn.card import ModelCard
from fewtab.nn.hardware import autocast, device
from fewtab.problems.example import Example, Prediction, TaskName
from fewtab.tables.table import Table

type Readout = Callable[[ModelOutput], torch.Tensor]  # gives one row for each example of the batch
_BATCH_NODES = 4096
_WINDOW = 2048  # examples are encoded, and sorted by size, this many at a time


@dataclass
class InferenceModel:
    model: TableModel
    encoder: Encoder
    calibration: dict[str, tuple[float, float]] = field(default_factory=dict)  # Platt slope and offset, by task
    no_answer_threshold: float = 0.0  # below this QA score, the table has no answer
    card: ModelCard = field(default_factory=ModelCard)
    # The ranker's inputs, by table id and text. Models that differ only in the ranker's weights may share them.
    evidence_cache: MutableMapping[tuple[int, str], tuple[np.ndarray, Table]] | None = None

    def supports(self, task: TaskName) -> bool:
        """Whether the model has a fitted head for the task."""
        return task in self.model.heads and self.model.head(task).is_fitted

    def labels(self, task: TaskName) -> tuple[str, ...]:
        """The classes that the task's head was fitted to, if it has any."""
        return self.model.head(task).labels if self.supports(task) else ()

    def predict(self, task: TaskName, examples: Sequence[Example]) -> list[Prediction]:
        """The best guess for each example, with a calibrated confidence."""
        head = self.model.head(task)
        if not head.is_fitted:
            raise FewtabError(f"this model has not been fitted to any {task} labels")
        predictions = head.predict(self, examples) if examples else []
        confidences = rescale([p.confidence for p in predictions], self.calibration.get(task, IDENTITY))
        return [replace(p, confidence=confidence) for p, confidence in zip(predictions, confidences, strict=True)]

    def rank(self, candidates: Sequence[Example], retrieval: np.ndarray) -> np.ndarray:
        """Scores that compare the candidate tables of one text. `retrieval` holds their BM25 scores."""
        head = cast(SelectionHead, self.model.head("selection"))
        return head.rank(candidates, head.evidence(self, candidates), retrieval)

    def run(self, examples: Sequence[Example], readout: Readout) -> Iterator[tuple[np.ndarray, Encoded]]:
        """Encodes the examples and runs the model. Yields each one's row of `readout`, and its encoding."""
        if len(examples) > _WINDOW:
            self.model.backbone.enlarge_cache()
        for window in batched(examples, _WINDOW, strict=False):
            encoded = [self.encoder(example.table, example.text) for example in window]
            yield from zip(self.read(encoded, readout), encoded, strict=True)

    def read(self, encoded: Sequence[Encoded], readout: Readout) -> list[np.ndarray]:
        """Runs the model on encoded examples, and returns each one's row of `readout`."""
        rows: dict[int, np.ndarray] = {}
        with torch.no_grad(), autocast():
            for members in _batches_by_size(encoded):
                batch = send_to_device(collate([encoded[index] for index in members]), device())
                rows.update(zip(members, readout(self.model(batch)).float().cpu().numpy(), strict=True))
        return [rows[index] for index in range(len(encoded))]

    def enlarge_caches(self) -> None:
        """Lets the caches grow to 2.6 GB in all, for repeated adaptation on the same examples."""
        self.model.backbone.enlarge_cache()
        self.encoder.enlarge_caches()
        if self.evidence_cache is None:
            self.evidence_cache = byte_cache(384 * MB, lambda entry: entry[0].nbytes)


def _batches_by_size(encoded: Sequence[Encoded]) -> Iterator[list[int]]:
    """Batches of indices, sorted by table size. The examples of one table stay together, to share its strings."""
    first_seen: dict[int, int] = {}
    tables = [first_seen.setdefault(id(example.cells.table), len(first_seen)) for example in encoded]
    members: list[int] = []
    nodes = 0
    for index in sorted(range(len(encoded)), key=lambda i: (encoded[i].cells.count, tables[i])):
        members.append(index)
        nodes += len(encoded[index].features)
        if nodes >= _BATCH_NODES:
            yield members
            members, nodes = [], 0
    if members:
        yield members
