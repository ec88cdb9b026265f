"""The thesis's baselines, and their comparison."""

import shutil
from typing import get_args

import pytest
import torch
from transformers import BertConfig, TapasConfig, TapasModel

from fewtab import paths
from fewtab.artifacts import read_json
from fewtab.baselines.comparison.fillers import FillerExperiment, untrained
from fewtab.baselines.comparison.settings import FillerComparisonSettings, FillerName
from fewtab.datasets.dataset import LabelledSet
from fewtab.datasets.fill.store import read_split, write_fill_sets
from fewtab.errors import FewtabError
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.mucef.training import train_network
from fewtab.pipeline.params import parse_params
from fewtab.problems.fill import FillExample, guesses
from fewtab.tables.table import Table
from flows.compare_fillers import compare_fillers

TEAS = Table.from_rows(
    ["品名", "产地", "价格"], [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"], ["乌龙", "安溪", "95"]]
)
EXAMPLES = [
    FillExample.blanking(TEAS, [(1, 1)], "龙井产自杭州"),
    FillExample.blanking(TEAS, [(2, 1), (3, 1)], "黄山的毛峰和安溪的乌龙"),
]


@pytest.fixture(scope="module")
def tiny_t5(tiny_backbone, tmp_path_factory):
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    folder, tokenizer = tmp_path_factory.mktemp("t5"), AutoTokenizer.from_pretrained(tiny_backbone)
    tokenizer.add_tokens([f"<extra_id_{number}>" for number in range(24)])
    tokenizer.save_pretrained(folder)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "vocab_size": len(tokenizer)}
    T5ForConditionalGeneration(T5Config(**sizes, decoder_start_token_id=0, eos_token_id=102)).save_pretrained(folder)
    return folder


def start(name, backbone, **settings):
    torch.manual_seed(0)
    return untrained(name, str(backbone), FillerComparisonSettings(**{"layers": 1, "tapas": "", **settings}), EXAMPLES)


@pytest.mark.parametrize("name", ["lstm", "bert2bert", "tapas"])
def test_a_sequence_model_learns_examples_and_gives_one_value_a_cell(name, tiny_backbone):
    network = start(name, tiny_backbone)[1]
    train_network(network, EXAMPLES, EnglishSettings(steps=120, learning_rate=1e-2), MucefSettings(bf16=False))
    assert guesses(network.fill(EXAMPLES)) == [["杭州"], ["黄山", "安溪"]]
    tall = Table.from_rows(["品名", "产地"], [[f"茶{n}", ""] for n in range(40)])
    assert len(network.fill([FillExample(tall, tuple(tall.blanks()), "无")])[0]) == 40


def test_tapas_is_told_each_tokens_column_row_and_rank(tiny_backbone):
    title, tapas = start("tapas", tiny_backbone)
    assert title == "TAPAS (warm-started from BERT)"
    example = FillExample.blanking(TEAS, [(1, 2), (2, 1), (3, 1)], "")
    source = tapas.source(example)
    assert source[source[:, 0] == tapas.vocabulary.mcv, 1:4].tolist() == [[1, 3, 1], [1, 2, 2], [1, 2, 3]]
    assert {tuple(ids) for ids in source[source[:, 5] > 0][:, [3, 5, 6]].tolist()} == {(2, 1, 2), (3, 2, 1)}


def test_tapas_takes_published_weights_when_there_are_any(tiny_backbone, tmp_path):
    words = BertConfig.from_pretrained(tiny_backbone).vocab_size
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    stored = TapasModel(TapasConfig(vocab_size=words, **sizes))
    stored.save_pretrained(tmp_path)
    title, tapas = start("tapas", tiny_backbone, tapas=str(tmp_path))
    assert title == f"TAPAS ({tmp_path})"
    (layer,) = tapas.encoder.encoder.layer
    assert torch.equal(layer.output.dense.weight, stored.encoder.layer[0].output.dense.weight)
    assert tapas(tapas.training_batch(EXAMPLES))["tokens"] > 0
    with pytest.raises(FewtabError, match="not a TAPAS"):
        start("tapas", tiny_backbone, tapas=str(tiny_backbone))


def test_the_flow_trains_each_model_for_the_time_given_and_only_once(
    workspace, models, fill_data, tiny_backbone, tiny_t5
):
    splits = {split: read_split(fill_data, "corpus", split)[:4] for split in ("train", "dev", "query")}
    write_fill_sets(paths.FILL, [LabelledSet("teas", "fill", "", **splits, language="en")])
    shutil.copytree(models / "mucef", paths.MUCEF)
    mucef = {"en": {"backbone": str(tiny_backbone), "batch_size": 2}}
    compared = {"minutes": 0.002, "layers": 1, "t5": str(tiny_t5), "tapas": ""}
    params = parse_params({"mucef": mucef, "compare_fillers": compared}, "test")
    compare_fillers(params)

    sentence, *trained, ours = read_json(paths.COMPARE_FILLERS_REPORT / "results.json")
    assert len(trained) == len(get_args(FillerName.__value__)) - 1
    assert all(row["minutes"] >= 0.002 and row["steps"] for row in trained)
    assert sentence["exact_match"] == 0 < ours["exact_match"]
    assert "| TAPAS (warm-started from BERT) |" in (paths.COMPARE_FILLERS_REPORT / "results.md").read_text()
    assert (paths.COMPARE_FILLERS_REPORT / "scores.png").stat().st_size
    again = FillerExperiment(paths.STATE / "fillers", paths.FILL, params.mucef, params.compare_fillers).rows("lstm")
    assert again == trained[:1]
