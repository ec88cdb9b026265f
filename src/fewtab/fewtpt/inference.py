"""A FewTPT model with its encoder: what predicts, and what a model folder holds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from accelerate.utils import send_to_device
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.errors import FewtabError
from fewtab.fewtpt.classifier import ClassificationHead
from fewtab.fewtpt.encoding.batch import collate
from fewtab.fewtpt.encoding.encoder import Encoded, Encoder
from fewtab.fewtpt.encoding.settings import EncodingSettings
from fewtab.fewtpt.heads import verdict
from fewtab.fewtpt.model import FewTPT
from fewtab.fewtpt.output import ModelOutput
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.bert import BertShape
from fewtab.nn.calibration import IDENTITY, rescale
from fewtab.nn.card import ModelCard
from fewtab.nn.hardware import autocast, device
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.example import Example, Prediction, TaskName
from fewtab.retrieval.bm25 import retrieval_scores
from fewtab.retrieval.idf import IDF
from fewtab.tables.table import Table

FORMAT, VERSION = "FewTPT", 1
_BATCH_NODES = 4096
_WINDOW = 2048  # examples that are encoded, and sorted by size, at a time
_KNOWN_EVIDENCE = 200_000  # examples: about 300 MB


@dataclass
class InferenceModel:
    model: TableModel
    encoder: Encoder
    calibration: dict[str, tuple[float, float]] = field(default_factory=dict)  # by task
    no_answer_threshold: float = 0.0  # below this QA score, the table has no answer
    card: ModelCard = field(default_factory=ModelCard)
    # By table and text. Readers whose weights differ only in the ranker may share it; None remembers nothing.
    known_evidence: dict[tuple[int, str], tuple[Table, np.ndarray]] | None = None

    def encode(self, example: Example) -> Encoded:
        return self.encoder(example.table, example.text)

    def read(self, encoded: Sequence[Encoded], take: Callable[[ModelOutput], torch.Tensor]) -> list[np.ndarray]:
        """`take`'s row for each example."""
        rows: dict[int, np.ndarray] = {}
        with torch.no_grad(), autocast():
            for members in _by_size(encoded):
                batch = send_to_device(collate([encoded[at] for at in members]), device())
                rows.update(zip(members, take(self.model(batch)).float().cpu().numpy(), strict=True))
        return [rows[at] for at in range(len(encoded))]

    def predict(self, task: TaskName, examples: Sequence[Example]) -> list[Prediction]:
        if task == "classification" and not self.model.classification.labels:
            raise FewtabError("this model has not been fitted to any classification labels")
        head = self.model.head(task)
        predictions: list[Prediction] = []
        if task == "selection" and examples:
            evidence = self.evidence(examples)
            scores = self.rank(examples, retrieval_scores(examples), evidence).tolist()
            predictions += (replace(verdict(own[0]), score=score) for own, score in zip(evidence, scores, strict=True))
        else:
            for encoded in self._windows(examples):
                predictions += map(head.decode, self.read(encoded, head), encoded)
        confidences = rescale([p.confidence for p in predictions], self.calibration.get(task, IDENTITY))
        return [replace(p, confidence=confidence) for p, confidence in zip(predictions, confidences, strict=True)]

    def _windows(self, examples: Sequence[Example]) -> Iterator[list[Encoded]]:
        for start in range(0, len(examples), _WINDOW):
            yield [self.encode(example) for example in examples[start : start + _WINDOW]]

    def evidence(self, examples: Sequence[Example]) -> np.ndarray:
        known = {} if self.known_evidence is None else self.known_evidence
        if len(known) > _KNOWN_EVIDENCE:
            known.clear()
        keys = [(id(example.table), example.text) for example in examples]
        new = {key: example for key, example in zip(keys, examples, strict=True) if key not in known}
        rows = (row for encoded in self._windows(list(new.values())) for row in self.read(encoded, self.model.evidence))
        for (key, example), row in zip(new.items(), rows, strict=True):
            known[key] = example.table, row  # holding the table keeps its id from being reused
        return np.stack([known[key][1] for key in keys])

    def rank(
        self, candidates: Sequence[Example], retrieval: np.ndarray, evidence: np.ndarray | None = None
    ) -> np.ndarray:
        """Scores that compare among the candidates of one text. `retrieval` has BM25's."""
        evidence = self.evidence(candidates) if evidence is None else evidence
        return self.model.ranker(candidates, evidence, retrieval) if self.model.ranker else evidence[:, 0]

    def save(self, folder: Path) -> None:
        with atomic(folder) as partial:
            partial.mkdir()
            idf = torch.from_numpy(self.encoder.idf.weights)
            save_file({**self.model.state_dict(), "rarity": idf}, partial / "model.safetensors")
            self.encoder.vocabulary.tokenizer.save(str(partial / "tokenizer.json"))
            write_manifest(
                partial,
                FORMAT,
                VERSION,
                model=asdict(self.model.settings),
                backbone=asdict(self.model.shape),
                labels=self.model.classification.labels,
                calibration=self.calibration,
                least_answerable=self.no_answer_threshold,
                card=self.card.to_json(),
            )

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, FORMAT, VERSION)
        try:
            weights = load_file(folder / "model.safetensors")
            tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        except (OSError, SafetensorError, ValueError) as error:
            raise FewtabError(f"{folder}: the model's files are damaged: {error}") from error
        settings = ModelSettings(**{**manifest["model"], "encoding": EncodingSettings(**manifest["model"]["encoding"])})
        encoder = Encoder(settings.encoding, Vocabulary(tokenizer), IDF(weights.pop("rarity").numpy()))
        model = FewTPT(settings, BertShape(**manifest["backbone"]))
        model.classification = ClassificationHead(model.shape.width, manifest["labels"])
        model.load_state_dict(weights)
        model.backbone.freeze(settings.layers)
        calibration = {task: tuple(scaling) for task, scaling in manifest["calibration"].items()}
        return cls(
            model.to(device()).eval(),
            encoder,
            calibration,
            manifest["least_answerable"],
            ModelCard.from_json(manifest["card"]),
        )


def _by_size(encoded: Sequence[Encoded]) -> Iterator[list[int]]:
    """Batches of examples of like size, those of one table together so that they share its cells."""
    first_seen: dict[int, int] = {}
    tables = [first_seen.setdefault(id(example.cells.table), len(first_seen)) for example in encoded]
    members: list[int] = []
    nodes = 0
    for at in sorted(range(len(encoded)), key=lambda at: (encoded[at].cells.count, tables[at])):
        members.append(at)
        nodes += len(encoded[at].features)
        if nodes >= _BATCH_NODES:
            yield members
            members, nodes = [], 0
    if members:
        yield members
