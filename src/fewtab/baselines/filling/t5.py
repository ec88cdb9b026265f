"""T5 with a sentinel token for each missing cell, as it was pre-trained."""

import re
from collections.abc import Sequence

import torch
from accelerate.utils import send_to_device
from transformers import AutoModelForSeq2SeqLM

from fewtab.mucef.filler import Network, headers_of, parts_of
from fewtab.nn.hardware import autocast, device
from fewtab.nn.published import published, published_tokenizer
from fewtab.problems.fill import Filled, FillExample

_CELLS = 24  # in one prompt
_INPUT_TOKENS, _OUTPUT_TOKENS, _BATCH = 384, 192, 32
_SENTINEL = re.compile(r"<extra_id_(\d+)>")


def _prompt(example: FillExample, first: int) -> str:
    cells = []
    for number, (row, column) in enumerate(example.missing[first : first + _CELLS]):
        of_row, of_column = headers_of(example, row, column)
        cells.append(f"{of_row[:30]} {of_column[:40]}: <extra_id_{number}>".strip())
    return f"{example.table.title} | {example.table.section} | {' | '.join(cells)} | {example.text}"


class T5Filler(Network):
    def __init__(self, checkpoint: str) -> None:
        super().__init__()
        self.model = published(AutoModelForSeq2SeqLM.from_pretrained, checkpoint, dtype=torch.float32, dropout_rate=0.0)
        self.tokenizer = published_tokenizer(checkpoint)

    def _tokens(self, texts: list[str], most: int) -> dict[str, torch.Tensor]:
        tokens = self.tokenizer(texts, max_length=most, truncation=True, padding=True, return_tensors="pt")
        return {"input_ids": tokens.input_ids, "attention_mask": tokens.attention_mask}

    def lesson(self, examples: Sequence[FillExample]) -> dict[str, torch.Tensor]:
        targets = ["".join(f"<extra_id_{n}> {value}" for n, value in enumerate(e.values[:_CELLS])) for e in examples]
        labels = self._tokens(targets, _OUTPUT_TOKENS)
        inputs = self._tokens([_prompt(example, 0) for example in examples], _INPUT_TOKENS)
        return inputs | {"labels": labels["input_ids"].masked_fill(labels["attention_mask"] == 0, -100)}

    def forward(self, lesson: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return {"tokens": self.model(**lesson).loss}

    @torch.inference_mode()
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        """Greedy, in batches of like size. A cell whose sentinel it never writes stays empty."""
        parts = parts_of(examples, _CELLS)
        filled = [[Filled("", 0.0, "none")] * len(example.missing) for example in examples]
        for start in range(0, len(parts), _BATCH):
            some = parts[start : start + _BATCH]
            inputs = self._tokens([_prompt(examples[at], first) for at, first in some], _INPUT_TOKENS)
            most = min(_OUTPUT_TOKENS, 20 + 16 * (len(examples[some[0][0]].missing) - some[0][1]))
            with autocast():
                written = self.model.generate(**send_to_device(inputs, device()), max_new_tokens=most)
            for (at, first), text in zip(some, self.tokenizer.batch_decode(written), strict=True):
                _, *pieces = _SENTINEL.split(re.sub("<pad>|<unk>|</s>", " ", text))
                for number, value in reversed(list(zip(map(int, pieces[::2]), pieces[1::2], strict=True))):
                    if number < _CELLS and first + number < len(filled[at]):
                        filled[at][first + number] = Filled(value.strip(), 0.0, "generated")
        return filled
