"""The models that write values token by token: the thesis's, and the two baselines that share its decoder."""

from copy import deepcopy
from dataclasses import replace
from random import Random

import pytest
import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from fewtab.baselines.comparison.fillers import untrained
from fewtab.baselines.comparison.settings import FillerComparisonSettings
from fewtab.mucef.model import Checkpoint, MuCeF
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.mucef.thesis import Thesis
from fewtab.mucef.training import train_network
from fewtab.problems.fill import FillExample, exact_match, guesses
from fewtab.tables.table import Table

WORDS = [chr(0x5000 + i) for i in range(200)]


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """A random one-layer BERT. Its embeddings are large, so that a short training does not reshape them."""
    folder = tmp_path_factory.mktemp("backbone")
    tokens = ["[PAD]", "[unused1]", "[unused2]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"01234产地是", *WORDS]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    bert = BertForMaskedLM(BertConfig(vocab_size=len(tokens), **sizes))
    for embeddings in (bert.bert.embeddings.word_embeddings, bert.bert.embeddings.position_embeddings):
        torch.nn.init.normal_(embeddings.weight, std=0.5)
    bert.save_pretrained(folder)
    return str(folder)


def train(network, examples, steps, rate):
    training = EnglishSettings(steps=steps, learning_rate=rate, backbone_learning_rate=rate)
    train_network(network, examples, training, MucefSettings(bf16=False))


def origin(word, distractors):
    return FillExample.blanking(Table.from_rows(["产地"], [[word]]), [(1, 0)], f"产地是{word}{''.join(distractors)}")


def fitted_scores(name, backbone):
    """Trains on 32 examples. Returns the exact match on them, and on 32 whose values are in no training text."""
    rng = Random(0)
    seen, unseen = ([origin(word, rng.sample(WORDS[64:], 8)) for word in words] for words in (WORDS[:32], WORDS[32:64]))
    torch.manual_seed(0)
    network = untrained(name, backbone, FillerComparisonSettings(layers=1, tapas=""), seen)[1]
    train(network, seen, 100, 2e-3)
    return [exact_match(examples, guesses(network.fill(examples))) for examples in (seen, unseen)]


@pytest.mark.parametrize("name", ["bert2bert", "tapas"])
def test_a_baseline_fits_32_examples(name, backbone):
    assert fitted_scores(name, backbone)[0] == 100


def test_the_thesis_model_fits_32_examples_and_then_copies_words_that_it_never_saw(backbone):
    seen, unseen = fitted_scores("thesis", backbone)
    assert seen == 100
    assert unseen >= 50


def test_the_thesis_model_learns_a_chain_longer_than_three_and_survives_copying_and_saving(backbone, tmp_path):
    values = [WORDS[4] + WORDS[5], *WORDS[6:9]]
    table = Table.from_rows(WORDS[:4], [values])
    examples = [FillExample.blanking(table, [(1, x) for x in range(count)], "".join(values)) for count in (1, 4)]
    torch.manual_seed(0)
    network = Thesis.from_backbone(backbone, 1, "zh", examples)
    train(network, examples, 60, 1e-2)
    MuCeF({"zh": Checkpoint(deepcopy(network), "thesis")}).save(tmp_path / "model")
    loaded = MuCeF.load(tmp_path / "model")
    assert guesses(loaded.fill(examples)) == [values[:1], values]
    assert guesses(deepcopy(network).fill(examples[:1])) == [values[:1]]
    tall = Table.from_rows(WORDS[:2], [[word, ""] for word in WORDS[:40]])
    assert len(loaded.fill([replace(examples[0], table=tall, missing=tuple(tall.blanks()))])[0]) == 40
