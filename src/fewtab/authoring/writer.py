"""The question writer: a T5-type model that is given an answer and its passage, and writes the question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Self

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import nn
from tqdm import tqdm
from transformers import AutoModelForSeq2SeqLM

from fewtab.artifacts import read_manifest, remove, write_manifest
from fewtab.authoring.reading_data import ModelOutput, Prompt, read_readings
from fewtab.authoring.settings import WriterSettings
from fewtab.errors import FewtabError
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.nn.hardware import autocast, device
from fewtab.nn.loop import Log, Schedule, train
from fewtab.nn.published import published, published_tokenizer
from fewtab.outputs import Output
from fewtab.tables.text import alphanumeric

FORMAT, VERSION = "question writer", 1
QUESTION_TOKENS = 64
MOST_LOST = 0.1  # of a text's letters; a tokenizer of the right language loses only rare ones
_BATCH = 16


class QuestionWriter(nn.Module):
    def __init__(self, checkpoint: str, max_tokens: int) -> None:
        super().__init__()
        self.checkpoint, self.max_tokens = checkpoint, max_tokens
        self.model = published(AutoModelForSeq2SeqLM.from_pretrained, checkpoint, dtype=torch.float32).to(device())
        self.tokenizer = published_tokenizer(checkpoint)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder), read_manifest(folder, FORMAT, VERSION)["settings"]["max_tokens"])

    def check_language(self, texts: Sequence[str], source: object) -> None:
        """Refuse text that the tokenizer cannot carry. English T5 drops every Chinese character without a word."""
        texts = texts[:: max(1, len(texts) // 500)]
        returned = self.tokenizer.batch_decode(self.tokenizer(list(texts)).input_ids, skip_special_tokens=True)
        letters = Counter(alphanumeric("".join(texts)))
        lost = letters - Counter(alphanumeric("".join(returned)))
        if lost.total() > MOST_LOST * letters.total():
            raise FewtabError(
                f"{self.checkpoint} cannot write the language of {source}: its tokenizer loses "
                f"{lost.total() / letters.total():.0%} of the letters, such as "
                f"{' '.join(letter for letter, _ in lost.most_common(5))}. Start from a checkpoint for that language"
            )

    def encode(self, prompts: Sequence[Prompt]) -> dict[str, torch.Tensor]:
        # The answer comes first, so that truncation never takes it.
        return self._tokens([f"answer: {answer} context: {passage}" for answer, passage in prompts], self.max_tokens)

    def batch(self, readings: Sequence[ModelOutput]) -> dict[str, torch.Tensor]:
        questions = self._tokens([reading.question for reading in readings], QUESTION_TOKENS)
        labels = questions["input_ids"].masked_fill(questions["attention_mask"] == 0, -100)
        return self.encode([reading.prompt for reading in readings]) | {"labels": labels}

    def _tokens(self, texts: list[str], most: int) -> dict[str, torch.Tensor]:
        tokens = self.tokenizer(texts, max_length=most, truncation=True, padding=True, return_tensors="pt")
        return {"input_ids": tokens.input_ids, "attention_mask": tokens.attention_mask}

    def forward(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return {"loss": self.model(**batch).loss}

    @torch.no_grad()
    def loss_on(self, readings: Sequence[ModelOutput]) -> float:
        """Cross-entropy for each token of the questions."""
        total = tokens = 0.0
        for start in range(0, len(readings), _BATCH):
            batch = send_to_device(self.batch(readings[start : start + _BATCH]), device())
            count = int((batch["labels"] >= 0).sum())
            with autocast():
                total += count * self(batch)["loss"].item()
            tokens += count
        return total / tokens

    @torch.no_grad()
    def write(self, prompts: Sequence[Prompt]) -> list[str]:
        """A question for each prompt, or "" where it needed a character that the tokenizer lacks."""
        self.check_language([prompt.passage for prompt in prompts], "these tables")
        questions = []
        for start in tqdm(range(0, len(prompts), _BATCH), "writing questions", delay=5, mininterval=5):
            inputs = send_to_device(self.encode(prompts[start : start + _BATCH]), device())
            with autocast():
                written = self.model.generate(**inputs, num_beams=4, max_new_tokens=QUESTION_TOKENS).tolist()
            for ids in written:
                whole = self.tokenizer.unk_token_id not in ids
                questions.append(self.tokenizer.decode(ids, skip_special_tokens=True).strip() if whole else "")
        return questions


def train_writer(
    files: Sequence[Path], out: Path, settings: WriterSettings, log: Log | None = None, *, force: bool = False
) -> dict[str, float]:
    """Fine-tune a writer and save it. The last twentieth of each file, up to 250 questions, is dev data."""
    output = Output(out, [*files, Path(settings.checkpoint)], folder=True, force=force)
    by_file = {path: read_readings(path) for path in files}
    writer = QuestionWriter(settings.checkpoint, settings.max_tokens)
    training: list[ModelOutput] = []
    dev: list[ModelOutput] = []
    for path, readings in by_file.items():
        writer.check_language([reading.question for reading in readings], path)
        held = min(250, ceil(len(readings) / 20))
        training += readings[:-held]
        dev += readings[-held:]
    if not training:
        raise FewtabError("the reading-comprehension data has no question to train on besides its dev share")
    per_epoch = ceil(len(training) / settings.batch_size)

    @lru_cache(maxsize=1)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([settings.seed, epoch]).permutation(len(training))

    def batch_at(number: int) -> dict[str, torch.Tensor]:
        epoch, place = divmod(number, per_epoch)
        return writer.batch([training[at] for at in order(epoch)[place::per_epoch]])

    results = {"training_questions": len(training), "dev_questions": len(dev), "dev_loss_before": writer.loss_on(dev)}
    schedule = Schedule(ceil(settings.epochs * per_epoch), settings.learning_rate, seed=settings.seed)
    checkpoints = checkpoint_folder(train_writer, [*files, settings.checkpoint], settings)
    train(writer, batch_at, schedule, checkpoints=checkpoints, log=log, name="question writer")
    results["dev_loss"] = writer.loss_on(dev)
    with output.writing() as partial:
        writer.model.save_pretrained(partial)
        writer.tokenizer.save_pretrained(partial)
        write_manifest(partial, FORMAT, VERSION, settings=asdict(settings), results=results)
    remove(checkpoints)
    return results
