"""A backbone's tokenizer, with its special tokens and a cache of the strings that it has split."""

import re
import sys

import numpy as np
from tokenizers import Tokenizer

from fewtab.errors import FewtabError
from fewtab.nn.cache import MB, byte_cache, get_or_make
from fewtab.tables.text import normalize_chars

type Ids = tuple[int, ...]

# The start, separator, mask and unknown tokens of each family of tokenizers.
_SPECIAL_TOKENS = {"WordPiece": ("[CLS]", "[SEP]", "[MASK]", "[UNK]"), "Unigram": ("<s>", "</s>", "<mask>", "<unk>")}
_LONG_NUMBER = re.compile(r"-?[\d,]{5,}(\.\d+)?|-?[\d,]+(\.\d+)")
_CACHED_BYTES = 24 * MB
_TOKEN_BYTES = 48  # an id and its offsets


def special_ids(tokenizer: Tokenizer) -> list[int]:
    """The ids of the start, separator, mask and unknown tokens."""
    ids = [tokenizer.token_to_id(token) for token in _SPECIAL_TOKENS.get(type(tokenizer.model).__name__, ())]
    if not ids or None in ids:
        raise FewtabError("the tokenizer is neither BERT's WordPiece nor XLM-R's SentencePiece")
    return [token for token in ids if token is not None]


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a cell that reads "[SEP]" stays text
        self.tokenizer = tokenizer
        self.cls, self.sep, self.mask, unknown = special_ids(tokenizer)
        # SentencePiece lists "</s>" among its ordinary pieces too, so a text could still produce it.
        self._as_text = dict.fromkeys((self.cls, self.sep, self.mask), unknown)
        self._cache = byte_cache(_CACHED_BYTES, lambda entry: _TOKEN_BYTES * len(entry[0]) + entry[2])

    def __reduce__(self) -> tuple[type, tuple[Tokenizer]]:
        return Vocabulary, (self.tokenizer,)  # loader workers get an empty cache

    def split(self, text: str) -> tuple[Ids, np.ndarray]:
        """The token ids of `text`, and their [tokens, 2] offsets into it."""
        return get_or_make(self._cache, text, lambda: (*self._encode(text), sys.getsizeof(text)))[:2]

    def _encode(self, text: str) -> tuple[Ids, np.ndarray]:
        valid = normalize_chars(text).encode(errors="replace").decode()  # half an emoji becomes one "?"
        encoding = self.tokenizer.encode(valid, add_special_tokens=False)
        ids = tuple(self._as_text.get(token, token) for token in encoding.ids)
        return ids, np.array(encoding.offsets, dtype=np.int32).reshape(-1, 2)

    def cell(self, text: str, limit: int, *, digits: bool = True) -> Ids:
        """The first `limit` token ids of a cell. Without `digits`, a long number is replaced by a short one: BERT
        learns nothing from its digits, and they would be a third of a financial table's tokens."""
        if not digits and (number := _LONG_NUMBER.fullmatch(text.strip())):
            text = "10.5" if number.lastindex else "10000"
        return self.split(text[: 8 * limit])[0][:limit]
