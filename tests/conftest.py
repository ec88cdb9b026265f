import os
import shutil
import string
from pathlib import Path
from unittest import mock

import pytest

from fewtab.corpus.alignment import relevance
from fewtab.corpus.record import Record
from fewtab.corpus.store import write_corpus
from fewtab.datasets.fill.building import build_fill_sets
from fewtab.datasets.fill.store import read_language, write_fill_sets
from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.datasets.store import write_datasets
from fewtab.fewtpt.pretrain import pretrain
from fewtab.fewtpt.settings import ModelSettings, PretrainSettings
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import build_sets
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.mucef.model import MuCeF
from fewtab.mucef.settings import ChineseSettings, FillDataSettings, MucefSettings
from fewtab.mucef.training import calibrate, train_checkpoint
from fewtab.nn.card import ModelCard
from fewtab.synthesis.sample import labelled_sample
from fewtab.usage_reporting import turn_off_usage_reporting


def pytest_configure():
    turn_off_usage_reporting()


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and hard cases beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is not here")
    return folder


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """The folder of a random two-layer BERT whose vocabulary is ASCII and GB 2312's symbols and common characters."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    rows = (0xA1, 0xA3, *range(0xB0, 0xD8))
    chinese = [bytes([row, cell]).decode("gb2312", "ignore") for row in rows for cell in range(0xA1, 0xFF)]
    plain = string.ascii_lowercase + string.digits
    special = ["[PAD]", *(f"[unused{n}]" for n in range(1, 100)), "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = dict.fromkeys(filter(str.strip, [*special, *plain, *string.punctuation, *chinese]))
    vocabulary = {token: at for at, token in enumerate([*tokens, *(f"##{character}" for character in plain)])}

    folder = tmp_path_factory.mktemp("backbone")
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(vocabulary), hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertForMaskedLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def samples():
    return labelled_sample(seed=0, tables=96)


@pytest.fixture(scope="session")
def corpus(samples, tmp_path_factory):
    records = []
    for sample in samples:
        if sample.split == "train":
            snippets = tuple(text for text, holds in sample.statements if holds)
            records.append(Record(sample.id, sample.table, "sample", (), snippets, *relevance(sample.table, snippets)))
    folder = tmp_path_factory.mktemp("corpus") / "tpc"
    write_corpus(folder, records)
    return folder


@pytest.fixture(scope="session")
def records():
    """Corpus records that are not among the sample's labelled tables."""
    return [Record(s.id, s.table, f"site/{s.id}", domains=s.domains) for s in labelled_sample(seed=7, tables=192)]


@pytest.fixture(scope="session")
def artifacts(tmp_path_factory, records):
    """A folder with the generated sample's `datasets`, a corpus `tpc`, and the `fewtud` built from them."""
    folder = tmp_path_factory.mktemp("data")
    write_datasets(folder / "datasets", load_datasets(DatasetSettings(names=("sample",), sample_tables=192)))
    write_corpus(folder / "tpc", records[:96], records[96:])
    write_benchmark(
        folder / "fewtud", build_sets(folder / "datasets", folder / "tpc", BenchmarkSettings(dev_examples=40))
    )
    return folder


@pytest.fixture(scope="session")
def sample(artifacts):
    return Benchmark(artifacts / "fewtud")


@pytest.fixture(scope="session")
def tiny(tiny_backbone):
    model = ModelSettings(backbone=str(tiny_backbone), layers=2, width=32, cell_layers=1)
    return PretrainSettings(model=model, steps=80, tables_per_batch=2, frozen_layers=2, learning_rate=5e-3, bf16=False)


@pytest.fixture(scope="session")
def pretrained(corpus, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    pretrain(corpus, folder / "model", folder / "checkpoints", tiny, lambda step, losses: None)
    return folder / "model"


@pytest.fixture(scope="session")
def fill_data(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fill") / "data"
    write_fill_sets(
        folder, build_fill_sets(corpus, DatasetSettings(), FillDataSettings(english=(), generated_chinese=300))
    )
    return folder


@pytest.fixture(scope="session")
def tiny_mucef(tiny_backbone):
    chinese = ChineseSettings(str(tiny_backbone), layers=1, steps=120, batch_size=4, learning_rate=4e-3)
    return MucefSettings(zh=chinese, bf16=False)


@pytest.fixture(scope="session")
def models(pretrained, fill_data, tiny_mucef, tmp_path_factory):
    """A folder with a tiny FewTPT and a tiny Chinese MuCeF."""
    folder = tmp_path_factory.mktemp("models")
    shutil.copytree(pretrained, folder / "fewtpt")
    train, dev = (read_language(fill_data, "zh", split) for split in ("train", "dev"))
    checkpoint = train_checkpoint("zh", train, tiny_mucef, tmp_path_factory.mktemp("state"))
    MuCeF({"zh": calibrate(checkpoint, dev, tiny_mucef.precision)}, ModelCard(data=["corpus"])).save(folder / "mucef")
    return folder


@pytest.fixture(autouse=True)
def own_environment():
    """A Dask cluster leaves OMP_NUM_THREADS=1 behind, and a later test's child would round unlike its parent."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Indexes and downloads stay out of the user's cache."""
    monkeypatch.setattr("fewtab.paths.cache", lambda: tmp_path_factory.getbasetemp() / "cache")
