"""T5 with a sentinel token for each missing cell, as in its pre-training."""

import re
from collections.abc import Sequence

import torch

from fewtab.mucef.filler import UNFILLED, Generator, headers_of
from fewtab.nn.text_to_text import TextToText
from fewtab.problems.fill import Filled, FillExample

_SENTINEL = re.compile(r"<extra_id_(\d+)>")


class T5Filler(TextToText, Generator):
    max_cells = 24

    def __init__(self, checkpoint: str) -> None:
        super().__init__(checkpoint, input_tokens=384, output_tokens=192, dropout_rate=0.0)

    def collate(self, parts: Sequence[FillExample]) -> dict[str, torch.Tensor]:
        targets = ["".join(f"<extra_id_{i}> {value}" for i, value in enumerate(part.values)) for part in parts]
        return self.text_batch(list(map(_prompt, parts)), targets)

    def generate(self, parts: Sequence[FillExample]) -> list[list[Filled]]:
        """Greedy decoding. A cell whose sentinel is never written stays empty, and its first sentinel counts."""
        limit, filled = min(self.output_tokens, 20 + 16 * len(parts[0].missing)), []
        for text in self.tokenizer.batch_decode(self.generate_ids(list(map(_prompt, parts)), limit)):
            _, *pieces = _SENTINEL.split(re.sub("<pad>|<unk>|</s>", " ", text))
            pairs = reversed(list(zip(pieces[::2], pieces[1::2], strict=True)))
            values = {int(number): Filled(value.strip(), 0.0, "generated") for number, value in pairs}
            filled.append([values.get(i, UNFILLED) for i in range(self.max_cells)])
        return filled


def _prompt(part: FillExample) -> str:
    headers = (headers_of(part, *position) for position in part.missing)
    cells = [f"{row[:30]} {column[:40]}: <extra_id_{i}>".strip() for i, (row, column) in enumerate(headers)]
    return " | ".join([part.table.title, part.table.section, *cells, part.text])
