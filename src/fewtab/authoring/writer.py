"""The question writer: a T5-type model that is given an answer and its passage, and writes the question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from itertools import batched
from math import ceil
from pathlib import Path
from typing import Self

import numpy as np
import torch
from accelerate.utils import send_to_device
from tqdm import tqdm

from fewtab.artifacts import read_manifest, remove, write_manifest
from fewtab.authoring.reading_data import Prompt, ReadingExample, read_reading_data
from fewtab.authoring.settings import WriterSettings
from fewtab.errors import FewtabError
from fewtab.nn.checkpoint import checkpoint_folder
from fewtab.nn.hardware import autocast, device
from fewtab.nn.loop import Log, Schedule, train
from fewtab.nn.text_to_text import TextToText
from fewtab.outputs import Output
from fewtab.tables.text import alphanumeric

FORMAT, VERSION = "question writer", 1
QUESTION_TOKENS = 64
MAX_LOST = 0.1  # of a text's letters; a tokenizer of the right language loses only rare ones
_BATCH = 16


class QuestionWriter(TextToText):
    def __init__(self, checkpoint: str, max_tokens: int) -> None:
        super().__init__(checkpoint, max_tokens, QUESTION_TOKENS)
        self.checkpoint = checkpoint

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder), read_manifest(folder, FORMAT, VERSION)["settings"]["max_tokens"])

    def check_language(self, texts: Sequence[str], source: object) -> None:
        """Refuses texts that the tokenizer cannot represent. English T5 silently drops every Chinese character."""
        texts = texts[:: max(1, len(texts) // 500)]
        returned = self.tokenizer.batch_decode(self.tokenizer(list(texts)).input_ids, skip_special_tokens=True)
        letters = Counter(alphanumeric("".join(texts)))
        lost = letters - Counter(alphanumeric("".join(returned)))
        if lost.total() > MAX_LOST * letters.total():
            raise FewtabError(
                f"{self.checkpoint} cannot write the language of {source}: its tokenizer loses "
                f"{lost.total() / letters.total():.0%} of the letters, such as "
                f"{' '.join(letter for letter, _ in lost.most_common(5))}. Start from a checkpoint for that language"
            )

    def batch(self, examples: Sequence[ReadingExample]) -> dict[str, torch.Tensor]:
        return self.text_batch([_input_text(prompt) for prompt, _ in examples], [question for _, question in examples])

    @torch.no_grad()
    def loss_on(self, examples: Sequence[ReadingExample]) -> float:
        """The mean cross-entropy of the questions' tokens."""
        total = tokens = 0.0
        for part in batched(examples, _BATCH, strict=False):
            batch = send_to_device(self.batch(part), device())
            count = int((batch["labels"] >= 0).sum())
            with autocast():
                total += count * self(batch)["loss"].item()
            tokens += count
        return total / tokens

    def write(self, prompts: Sequence[Prompt]) -> list[str]:
        """Writes a question for each prompt, or "" where it would need a character that the tokenizer lacks."""
        self.check_language([prompt.passage for prompt in prompts], "these tables")
        batches = list(batched(map(_input_text, prompts), _BATCH, strict=False))
        questions = []
        for texts in tqdm(batches, "writing questions", delay=5, mininterval=5):
            for ids in self.generate_ids(texts, QUESTION_TOKENS, beams=4):
                whole = self.tokenizer.unk_token_id not in ids
                questions.append(self.tokenizer.decode(ids, skip_special_tokens=True).strip() if whole else "")
        return questions


def _input_text(prompt: Prompt) -> str:
    return f"answer: {prompt.answer} context: {prompt.passage}"  # the answer is first, so truncation never removes it


def train_writer(
    files: Sequence[Path], out: Path, settings: WriterSettings, log: Log | None = None, *, force: bool = False
) -> dict[str, float]:
    """Fine-tunes a writer and saves it. The last 5% of each file, up to 250 questions, is dev data."""
    output = Output(out, [*files, Path(settings.checkpoint)], folder=True, force=force)
    by_file = {path: read_reading_data(path) for path in files}
    writer = QuestionWriter(settings.checkpoint, settings.max_tokens)
    training: list[ReadingExample] = []
    dev: list[ReadingExample] = []
    for path, examples in by_file.items():
        writer.check_language([example.question for example in examples], path)
        dev_size = min(250, ceil(len(examples) / 20))
        training += examples[:-dev_size]
        dev += examples[-dev_size:]
    if not training:
        raise FewtabError("the reading-comprehension data has no question to train on besides its dev share")
    per_epoch = ceil(len(training) / settings.batch_size)

    @lru_cache(maxsize=1)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([settings.seed, epoch]).permutation(len(training))

    def batch_at(number: int) -> dict[str, torch.Tensor]:
        epoch, index = divmod(number, per_epoch)
        return writer.batch([training[i] for i in order(epoch)[index::per_epoch]])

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
