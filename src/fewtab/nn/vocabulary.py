"""The backbone's WordPiece vocabulary, applied once to each distinct string."""

import re
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from fewtab.tables.text import normalize_chars

type Ids = tuple[int, ...]
_LONG_NUMBER = re.compile(r"-?[\d,]{5,}(\.\d+)?|-?[\d,]+(\.\d+)")


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a cell that reads "[SEP]" stays text
        self.tokenizer = tokenizer
        self.cls, self.sep, self.mask = map(tokenizer.get_vocab().__getitem__, ("[CLS]", "[SEP]", "[MASK]"))
        self.split = lru_cache(maxsize=1 << 17)(self._split)

    def __reduce__(self) -> tuple[type, tuple[Tokenizer]]:
        return Vocabulary, (self.tokenizer,)  # for batch workers that are spawned; the cache cannot be sent

    def _split(self, text: str) -> tuple[Ids, np.ndarray]:
        """Token ids, and [tokens, 2] offsets into the text."""
        encoding = self.tokenizer.encode(normalize_chars(text), add_special_tokens=False)
        return tuple(encoding.ids), np.array(encoding.offsets, dtype=np.int32).reshape(-1, 2)

    def cell(self, text: str, limit: int, *, digits: bool = True) -> Ids:
        """The first tokens of a cell. Without `digits`, a long number is read as a short one of its kind: BERT
        makes nothing of its digits, and they would be a third of a financial table's tokens."""
        if not digits and (number := _LONG_NUMBER.fullmatch(text.strip())):
            text = "10.5" if number.lastindex else "10000"
        return self.split(text[: 8 * limit])[0][:limit]
