from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from fewtab.fewtpt.encoding import layouts
from fewtab.fewtpt.encoding.batch import collate
from fewtab.fewtpt.masking import mask
from fewtab.fewtpt.objectives import SMOOTHING, ColumnRelevancePrediction
from fewtab.fewtpt.spatial import GatedCellFusion, SpatialAttention
from fewtab.fewtpt.storage import load_model
from fewtab.fewtpt.supervision import Targets
from fewtab.fewtpt.token_encoder import TokenEncoder
from fewtab.nn.bert import BertShape
from fewtab.nn.published import load_bert
from fewtab.problems.example import Example
from fewtab.tables.table import Table

TEAS = Table.from_rows(["品名", "产地", "价格"], [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"]])


@pytest.fixture(scope="module")
def inference(pretrained):
    return load_model(pretrained)


@pytest.mark.parametrize("frozen", [0, 1, 2])
def test_packed_layers_compute_what_bert_does(tiny, frozen):
    bert, _ = load_bert(tiny.model.backbone, 2)
    backbone = TokenEncoder(BertShape.of(bert.config), tiny.model.layers).eval()
    backbone.start_from(bert.bert.state_dict())
    backbone.freeze(frozen)
    strings = [(200, 201, 202), (300,), tuple(range(400, 421))]
    ours = backbone([layouts.alone(ids, 101, 102) for ids in strings])
    theirs = torch.cat([bert.bert(torch.tensor([[101, *ids, 102]])).last_hidden_state[0] for ids in strings])
    torch.testing.assert_close(ours, theirs, atol=5e-3 if frozen else 1e-5, rtol=0)


@pytest.mark.parametrize(("bias", "kept"), [(50.0, 0), (-50.0, 2)])
def test_the_gate_chooses_between_name_and_value_and_adds_the_type(bias, kept):
    fusion, parts = GatedCellFusion(4), torch.randn(3, 3, 4)
    torch.nn.init.constant_(fusion.gate.bias, bias)
    torch.testing.assert_close(fusion(parts), parts[:, kept] + parts[:, 1])


def test_a_column_is_equation_3_over_its_cells(inference):
    attention, cells = SpatialAttention(8), torch.randn(9, 8)
    query, key, value = attention.qkv(cells[1::3]).chunk(3, dim=1)
    expected = ((query * key).sum(1) / 8**0.5).softmax(0) @ value
    torch.testing.assert_close(attention(cells, collate([inference.encoder(TEAS, "")]).columns)[1], expected)


def test_column_relevance_is_finite_on_a_target_with_zeros(inference):
    objective = ColumnRelevancePrediction(32)
    torch.nn.init.zeros_(objective.read_out.weight)
    output = inference.model.cpu()(collate([inference.encoder(TEAS, "价格")]))
    loss = objective(output, Targets(torch.tensor([0]), torch.tensor([[0.0, 0.0, 0.7]])))
    target = (1 - SMOOTHING) * np.array([0, 0, 1]) + SMOOTHING / 3
    assert loss.item() == pytest.approx(np.mean(np.log(1 / 3 / target)), abs=1e-3)


def test_masking_takes_the_papers_shares_and_hides_a_name_everywhere(inference):
    rng, blank = Random(0), inference.encoder.vocabulary.mask
    encoded = inference.encoder(TEAS, "杭州的龙井一百二十元")
    draws = [mask(encoded, inference.encoder, rng) for _ in range(1500)]
    assert np.mean([len(draw.text) for draw in draws]) / 10 == pytest.approx(0.20, abs=0.015)
    assert np.mean([len(draw.names) for draw in draws]) / 3 == pytest.approx(0.15, abs=0.015)
    assert np.mean([len(draw.values) for draw in draws]) / 6 == pytest.approx(0.15, abs=0.015)
    for draw in draws:
        tokens = draw.encoded.tokens
        assert not set(draw.names.values()) & {*tokens.names, *tokens.values}
        for cell, answer in draw.values.items():
            assert (tokens.values[cell], draw.candidates[answer]) == ((blank,), encoded.tokens.values[cell])


def test_an_answer_does_not_depend_on_the_rest_of_the_batch(inference, samples):
    examples = [Example(sample.table, sample.questions[0][0]) for sample in samples[:12]]
    together = inference.predict("qa", examples)
    for example, answer in zip(examples, together, strict=True):
        assert inference.predict("qa", [example])[0].confidence == pytest.approx(answer.confidence, abs=0.03)


def test_shuffled_rows_give_the_same_cell(inference, samples):
    rng = Random(1)
    for sample in samples[:20]:
        table, text = sample.table, sample.questions[0][0]
        shuffled = replace(table, grid=(table.grid[0], *rng.sample(table.rows, len(table.rows))))
        first, second = inference.predict("qa", [Example(table, text), Example(shuffled, text)])
        assert table.rows[first.label[0]][first.label[1]] == shuffled.rows[second.label[0]][second.label[1]]
