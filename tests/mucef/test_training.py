"""Training and calibrating a checkpoint."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from fewtab.datasets.fill.store import read_split
from fewtab.errors import FewtabError
from fewtab.mucef.model import Checkpoint, architecture_named
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.mucef.training import calibrate, train_checkpoint, train_network
from fewtab.problems.fill import Filled, FillExample
from fewtab.tables.table import Table


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(fill_data, tiny_mucef, tmp_path):
    settings = replace(tiny_mucef, zh=replace(tiny_mucef.zh, steps=6), checkpoint_seconds=0)
    examples, steps = read_split(fill_data, "corpus", "train")[:40], []

    def die(step, losses):
        if step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_checkpoint("zh", examples, settings, tmp_path / "killed", die)
    for _ in range(2):  # the second call finds it finished
        resumed = train_checkpoint("zh", examples, settings, tmp_path / "killed", lambda step, _: steps.append(step))
    assert steps == [4, 5, 6]
    whole = train_checkpoint("zh", examples, settings, tmp_path / "whole")
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=1e-6)


def test_a_language_without_examples_is_refused(tiny_mucef, tmp_path):
    with pytest.raises(FewtabError, match="no training examples in zh"):
        train_checkpoint("zh", [], tiny_mucef, tmp_path)


@pytest.mark.parametrize(("value", "guess"), [("35", "3.5"), ("5", "-5")])
def test_the_threshold_keeps_out_a_number_with_the_wrong_point_or_sign(value, guess):
    example = FillExample.blanking(Table.from_rows(["价格"], [[value]]), [(1, 0)], "")
    filled = [[Filled(value, 0.99, "text")]] * 30 + [[Filled(guess, 0.8, "text")]] * 30
    checkpoint = Checkpoint(SimpleNamespace(fill=lambda examples: filled), "copier")
    calibrated = calibrate(checkpoint, [example] * 60, precision=0.99)
    assert {cell.value for (cell,) in calibrated.fill([example] * 60) if cell.confidence >= calibrated.threshold} == {
        value
    }


@pytest.mark.parametrize("architecture", ["copier", "thesis"])
def test_both_architectures_train_and_fill_in_bf16(architecture, fill_data, tiny_backbone, monkeypatch):
    monkeypatch.setattr("fewtab.nn.hardware.has_bf16", lambda kind: True)
    examples = read_split(fill_data, "corpus", "dev")[:2]
    network = architecture_named(architecture).from_backbone(str(tiny_backbone), 1, "zh", examples)
    assert train_network(network, examples, EnglishSettings(steps=2), MucefSettings())["loss"] > 0
    assert list(map(len, network.fill(examples))) == [len(example.missing) for example in examples]
