"""A published T5-type model with its tokenizer, in the form that the training loop takes."""

from collections.abc import Sequence

import torch
from accelerate.utils import send_to_device
from torch import nn
from transformers import AutoModelForSeq2SeqLM

from fewtab.nn.hardware import autocast, device
from fewtab.nn.published import published, published_tokenizer


class TextToText(nn.Module):
    def __init__(self, checkpoint: str, input_tokens: int, output_tokens: int, **config: float) -> None:
        super().__init__()
        self.model = published(AutoModelForSeq2SeqLM.from_pretrained, checkpoint, dtype=torch.float32, **config)
        self.tokenizer = published_tokenizer(checkpoint)
        self.input_tokens, self.output_tokens = input_tokens, output_tokens
        self.to(device())

    def _encode(self, texts: Sequence[str], limit: int) -> dict[str, torch.Tensor]:
        tokens = self.tokenizer(list(texts), max_length=limit, truncation=True, padding=True, return_tensors="pt")
        return {"input_ids": tokens.input_ids, "attention_mask": tokens.attention_mask}

    def text_batch(self, inputs: Sequence[str], targets: Sequence[str]) -> dict[str, torch.Tensor]:
        ids, mask = self._encode(targets, self.output_tokens).values()
        return self._encode(inputs, self.input_tokens) | {"labels": ids.masked_fill(mask == 0, -100)}

    def forward(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return {"loss": self.model(**batch).loss}

    def generate_ids(self, inputs: Sequence[str], limit: int, beams: int = 1) -> list[list[int]]:
        batch = send_to_device(self._encode(inputs, self.input_tokens), device())
        with autocast():
            return self.model.generate(**batch, num_beams=beams, max_new_tokens=limit).tolist()
