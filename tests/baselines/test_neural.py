"""Flat BERT, TaBERT and SDCUP."""

import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from transformers import BertModel

from fewtab.baselines.flat import load_flat_bert
from fewtab.baselines.sdcup import load_sdcup
from fewtab.baselines.tabert.pretrain import load_tabert, masked_batch, pretrain_tabert
from fewtab.errors import FewtabError
from fewtab.fewtpt.adaptation import FewTPTLearner
from fewtab.fewtpt.encoding import layouts
from fewtab.fewtpt.encoding.batch import collate
from fewtab.fewtpt.settings import AdaptSettings, EncodingSettings
from fewtab.nn.bert import MAX_TOKENS
from fewtab.problems import TASKS, tasks_of
from fewtab.problems.scoring import EvalSet
from fewtab.tables.table import Table

TEAS = Table.from_rows(
    ["品名", "产地"], [["龙井", "杭州"], ["毛峰", "黄山"], ["乌龙", "安溪"], ["白茶", "福鼎"], ["红茶", "祁门"]]
)


@pytest.fixture(scope="module")
def plain(tiny):
    model = replace(tiny.model, cell_layers=0, encoding=EncodingSettings("linearised", match_features=False))
    return replace(tiny, model=model, frozen_layers=0, steps=120, backbone_learning_rate=5e-3)


@pytest.fixture(scope="module")
def pretraining(corpus, plain, tmp_path_factory):
    folder, curve = tmp_path_factory.mktemp("tabert"), {}
    pretrain_tabert(corpus, folder / "model", folder / "state", plain, curve.__setitem__)
    return folder / "model", curve


@pytest.fixture
def tabert(pretraining, plain):
    return load_tabert(pretraining[0], plain.model)


@pytest.fixture
def bert(plain):
    torch.manual_seed(0)
    return load_flat_bert(plain.model)


def ids_of(sequence):
    return np.frombuffer(sequence, np.int32).reshape(-1, 3)


def detokenized(model, encoded):
    tokenizer = model.encoder.vocabulary.tokenizer
    return ["".join(map(tokenizer.id_to_token, ids_of(sequence)[:, 0])) for sequence in encoded.layout.sequences]


def test_flat_bert_is_transformers_bert_on_the_rows_in_order(bert, tiny_backbone):
    encoded = bert.encoder(TEAS.selected(range(3)), "哪里")
    assert detokenized(bert, encoded) == ["[CLS]哪里[SEP]品名|产地[SEP]龙井|杭州[SEP]毛峰|黄山[SEP]"]
    ids = torch.tensor(ids_of(encoded.layout.sequences[0]).T[:, None]).long()
    theirs = BertModel.from_pretrained(tiny_backbone)(ids[0], token_type_ids=ids[1])[0][0]
    output = bert.model(collate([encoded]))
    torch.testing.assert_close(output.tokens, theirs)
    torch.testing.assert_close(output.cells[-1], theirs[-3:-1].mean(0))


def test_the_snapshot_is_the_three_rows_that_share_most_with_the_text(tabert):
    encoded = tabert.encoder(TEAS, "祁门白茶毛峰")
    assert encoded.cells.rows == [0, 2, 4, 5]
    assert detokenized(tabert, encoded)[0] == "[CLS]祁门白茶毛峰[SEP]品名|文本|毛峰[SEP]产地|文本|黄山[SEP]"
    bare = detokenized(tabert, tabert.encoder(replace(TEAS.selected(range(2)), header_rows=0), "茶"))
    assert bare == ["[CLS]茶[SEP]文本|品名[SEP]文本|产地[SEP]", "[CLS]茶[SEP]品名|文本|龙井[SEP]产地|文本|杭州[SEP]"]


def test_vertical_attention_joins_the_rows_of_one_table_and_no_others(tabert):
    def first_row(*tables):
        return tabert.model(collate([tabert.encoder(table, "哪里") for table in tables])).cells[2:4]

    two = TEAS.selected([0, 1, 2])
    torch.testing.assert_close(first_row(two), first_row(two, TEAS, two))
    assert not torch.allclose(first_row(two), first_row(TEAS.selected([0, 1, 3])), atol=1e-5)


def test_a_masked_column_hides_its_name_in_every_row_and_shows_its_values(tabert):
    encoded, decode = tabert.encoder(TEAS.selected(range(3)), ""), tabert.encoder.vocabulary.tokenizer.decode
    for seed in range(10):
        masked = masked_batch([encoded], tabert.encoder, Random(seed))
        (column,) = set(masked.columns[:, 0].tolist())
        shown = decode(ids_of(b"".join(masked.batch.sequences.starts))[:, 0].tolist()).replace(" ", "")
        values = [row[column] for row in TEAS.rows[:2]]
        assert decode(masked.columns[:, 1].tolist()).replace(" ", "") == TEAS.header[column] + "文本"
        assert decode(masked.values[:, 2].tolist()).replace(" ", "") == "".join(values)
        assert TEAS.header[column] not in shown
        assert all(value in shown for value in values)


def test_tabert_learns_its_objectives(pretraining):
    curve = pretraining[1]
    for objective in ("mlm_text", "masked_columns", "cell_values"):
        losses = [step[objective] for step in curve.values() if objective in step]
        assert np.mean(losses[-5:]) < 0.85 * losses[0]


@pytest.mark.parametrize("name", ["bert", "tabert"])
def test_any_table_is_read_within_berts_length(name, request):
    model, rng = request.getfixturevalue(name), Random(0)
    for _ in range(40):
        height, width = rng.choice([1, 2, 5, 60]), rng.choice([1, 2, 7, 90])
        grid = tuple(tuple("茶" * rng.choice([0, 1, 30]) for _ in range(width)) for _ in range(height))
        merges = ((0, 0, height - 1, 0),) if height > 1 and rng.random() < 0.3 else ()
        table = Table(grid, rng.randint(0, min(2, height)), 0, merges, rng.choice(["", "标题"]))
        encoded = model.encoder(table, rng.choice(["", "哪种茶", "茶" * 250]))
        assert max(map(layouts.length, encoded.layout.sequences)) <= MAX_TOKENS
        output = model.model(collate([encoded]))
        assert all(part.isfinite().all() for part in (output.nodes, output.rows, output.columns))


@pytest.mark.parametrize("task", tasks_of("FewTPT"))
@pytest.mark.parametrize("name", ["bert", "tabert"])
def test_a_baseline_learns_its_support_set(name, task, sample, request):
    chosen, metric = sample[task], TASKS[task].headline_metric
    support = [chosen.train[i] for case in TASKS[task].cases(chosen.train)[::7][:8] for i in case]
    settings = AdaptSettings(
        0, min_steps=100, max_steps=100, batch_size=8, learning_rate=5e-3, backbone_learning_rate=5e-3
    )
    eval_set = EvalSet(task, support)
    predictor = FewTPTLearner(request.getfixturevalue(name), settings).fit(task, support, chosen.labels, 0)
    assert eval_set.score(eval_set.predict(predictor))[metric] >= 70


@pytest.fixture(scope="module")
def uer(tiny_backbone):
    """The backbone's weights, named and laid out as in SDCUP's file."""
    renames = {
        r"embeddings\.token_type_embeddings": "embedding.segment_embedding",
        r"embeddings\.(word|position)_embeddings": r"embedding.\1_embedding",
        r"embeddings\.LayerNorm": "embedding.layer_norm",
        r"encoder\.layer": "encoder.transformer",
        r"attention\.self\.query": "self_attn.linear_layers.0",
        r"attention\.self\.key": "self_attn.linear_layers.1",
        r"attention\.self\.value": "self_attn.linear_layers.2",
        r"attention\.output\.dense": "self_attn.final_linear",
        r"attention\.output\.LayerNorm": "layer_norm_1",
        r"intermediate\.dense": "feed_forward.linear_1",
        r"output\.dense": "feed_forward.linear_2",
        r"output\.LayerNorm": "layer_norm_2",
        r"(layer_norm\w*)\.weight": r"\1.gamma",
        r"(layer_norm\w*)\.bias": r"\1.beta",
    }
    weights = {"target.mlm_linear_1.bias": torch.zeros(32)}
    for name, tensor in BertModel.from_pretrained(tiny_backbone).state_dict().items():
        for pattern, replacement in renames.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = torch.cat([torch.randn(1, 32), tensor]) if "segment" in name else tensor
    return weights


@pytest.mark.parametrize("prefix", ["", "pre_encoder.", "module.pre_encoder."])
def test_sdcups_file_gives_the_bert_that_it_holds(prefix, uer, bert, plain, tmp_path):
    path = tmp_path / "sdcup_base_model.bin-50000"
    torch.save({prefix + name: tensor for name, tensor in uer.items()}, path)
    sdcup, batch = load_sdcup(path, plain.model), collate([bert.encoder(TEAS, "哪里")])
    torch.testing.assert_close(sdcup.model.backbone.state_dict(), bert.model.backbone.state_dict())
    torch.testing.assert_close(sdcup.model(batch).tokens, bert.model(batch).tokens, atol=0.01, rtol=0.01)


def test_a_file_that_is_not_sdcups_is_refused_by_name(uer, plain, tmp_path):
    def refusal(stored, cut=None, **options):
        torch.save(stored, tmp_path / "model.bin", **options)
        (tmp_path / "model.bin").write_bytes((tmp_path / "model.bin").read_bytes()[:cut])
        with pytest.raises(FewtabError, match=r"model\.bin") as refused:
            load_sdcup(tmp_path / "model.bin", plain.model)
        return str(refused.value)

    assert "nothing but tensors" in refusal(uer | {"table": TEAS})
    assert "old format" in refusal(uer, _use_new_zipfile_serialization=False)
    assert "not a whole" in refusal(uer, 5000)
    assert "no encoder.transformer.1." in refusal({k: v for k, v in uer.items() if "transformer.1" not in k})
    assert "it has 9 words" in refusal(uer | {"embedding.word_embedding.weight": torch.zeros(9, 32)})
