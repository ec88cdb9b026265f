"""A frozen sentence encoder: a vector for each token of a text, and their mean for the whole text."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.cache import MB, byte_cache
from fewtab.nn.hardware import device, has_bf16
from fewtab.nn.vocabulary import Vocabulary

MOST_TOKENS = 96
_BATCH_TOKENS = 2048


class Sentence(NamedTuple):
    ids: np.ndarray  # [tokens]
    offsets: np.ndarray  # [tokens, 2] into the text
    states: np.ndarray  # [tokens, width] of the last layer, in half precision
    mean: np.ndarray  # [width] of unit length


class SentenceEncoder:
    """Its weights are kept in bf16, which halves the file. They are widened where the hardware has no bf16."""

    def __init__(self, bert: Bert, shape: BertShape, vocabulary: Vocabulary) -> None:
        self.shape, self.vocabulary = shape, vocabulary
        self.bert = bert.requires_grad_(False).eval().to(device(), torch.bfloat16)
        self.dtype = torch.bfloat16 if has_bf16(device().type) else torch.float32
        for part in (bert.segments, bert.positions, bert.norm, bert.blocks):
            part.to(self.dtype)
        self._phrases = byte_cache(16 * MB, lambda phrase: phrase.mean.nbytes + 8 * len(phrase.ids))

    @classmethod
    def published(cls, name: str, layers: int) -> Self:
        from fewtab.nn.published import load_bert  # a trained model loads without transformers

        source, tokenizer = load_bert(name, layers)
        shape = BertShape.of(source.config)
        bert = Bert(shape, layers)
        bert.start_from(source.bert.state_dict())
        return cls(bert, shape, Vocabulary(tokenizer))

    def save(self, folder: Path) -> None:
        weights = {name: tensor.to("cpu", torch.bfloat16) for name, tensor in self.bert.state_dict().items()}
        save_file(weights, folder / "encoder.safetensors")
        self.vocabulary.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    @classmethod
    def load(cls, folder: Path, shape: BertShape, layers: int) -> Self:
        with torch.device("meta"):
            bert = Bert(shape, layers)
        bert.load_state_dict(load_file(folder / "encoder.safetensors"), assign=True)
        return cls(bert, shape, Vocabulary(Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())))

    def words(self, ids: np.ndarray) -> torch.Tensor:
        """[..., width] the tokens' embeddings, which no context has changed."""
        return self.bert.words.weight[torch.from_numpy(ids).to(device())].float().cpu()

    def __call__(self, texts: Sequence[str]) -> list[Sentence]:
        """Only the first `MOST_TOKENS` tokens of a text are read."""
        split = [(ids[:MOST_TOKENS], offsets[:MOST_TOKENS]) for ids, offsets in map(self.vocabulary.split, texts)]
        ends = np.cumsum([len(ids) + 2 for ids, _ in split]) // _BATCH_TOKENS
        sentences = []
        for members in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(ends)) + 1) if texts else ():
            batch = [split[i] for i in members]
            for (ids, offsets), states in zip(batch, self._states([ids for ids, _ in batch]), strict=True):
                mean = states.mean(0) / np.linalg.norm(states.mean(0))
                sentences.append(
                    Sentence(np.array(ids, dtype=np.int64), offsets, states[1:-1].astype(np.float16), mean)
                )
        return sentences

    def _states(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        rows = [[self.vocabulary.cls, *ids, self.vocabulary.sep] for ids in texts]
        lengths, bert = [len(row) for row in rows], self.bert
        words = torch.tensor([token for row in rows for token in row], device=device())
        places = torch.cat([torch.arange(length) for length in lengths]).to(device())
        with torch.no_grad(), torch.autocast(device().type, enabled=False):
            states = bert.norm(bert.words(words).to(self.dtype) + bert.segments.weight[0] + bert.positions(places))
            return np.split(bert.run(bert.blocks, lengths, states).float().cpu().numpy(), np.cumsum(lengths)[:-1])

    def phrases(self, texts: Sequence[str]) -> list[Sentence]:
        """The same without `states`, and cached: for headers and categories, which recur."""
        known = {text: self._phrases[text] for text in texts if text in self._phrases}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        for text, sentence in zip(new, self(new), strict=True):
            known[text] = self._phrases[text] = sentence._replace(states=sentence.states[:0].copy())
        return [known[text] for text in texts]
