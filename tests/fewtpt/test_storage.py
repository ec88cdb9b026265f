import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from fewtab.errors import FewtabError
from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.encoding import features
from fewtab.fewtpt.fit import score
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.storage import load_model, save_model
from fewtab.problems import tasks_of
from fewtab.problems.example import Example
from fewtab.tables.table import Table

VERSION_1 = Path(__file__).parents[1] / "release/v1/models/fewtpt"
TEAS = Table.from_rows(["品名", "产地", "价格"], [["龙井", "杭州", "120"], ["毛峰", "黄山", "90"]])
ASKED = [Example(TEAS, "龙井的价格是多少"), Example(TEAS, "毛峰产自黄山")]


def predictions(model):
    return {task: model.predict(task, ASKED) for task in HEADS}


@pytest.fixture
def folder(tmp_path):
    """The pinned version 1 model, saved in the present format."""
    save_model(load_model(VERSION_1), tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, **changes):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))


def test_every_task_of_the_model_has_a_head():
    assert set(HEADS) == set(tasks_of("FewTPT"))


def test_a_version_1_folder_survives_saving_in_the_present_format(folder):
    old, new = load_model(VERSION_1), load_model(folder)
    assert predictions(new) == predictions(old)
    assert (new.card, new.calibration, new.no_answer_threshold) == (old.card, old.calibration, old.no_answer_threshold)
    assert new.card.to_json() == json.loads((VERSION_1 / "manifest.json").read_text())["card"]
    assert new.labels("classification") == old.labels("classification") != ()


def test_a_folder_without_a_head_fails_only_where_that_head_is_needed(folder, tmp_path):
    whole, older = load_model(folder), load_model(folder)
    del older.model.heads["schema"]
    save_model(older, tmp_path / "older")
    older = load_model(tmp_path / "older")
    assert older.predict("qa", ASKED) == whole.predict("qa", ASKED)
    with pytest.raises(FewtabError, match="without a schema head"):
        older.predict("schema", ASKED)

    dev = {"qa": [Example(TEAS, "龙井的价格", (0, 2))], "schema": [Example(TEAS, "龙井的价格", ("价格",))]}
    assert set(score(older, dev)) == {"dev_qa_accuracy", "dev_score"}
    assert adapt(older, dev, (), AdaptSettings(min_steps=1, max_steps=1), 0).supports("schema")


def test_a_folder_from_before_some_features_gives_them_no_weight(folder, monkeypatch):
    added = ["share_found", "mass_matched", "idf", "log_items"]
    weights, width = load_file(folder / "model.safetensors"), load_model(folder).model.settings.width
    columns = {
        "features.0.weight": [features.COLUMN[name] for name in added],
        "heads.selection.overlap.weight": [3, 4],
        "heads.selection.ranker.weight": [7, 8],
        "heads.selection.token.0.weight": [width + 6],
    }
    expected = {name: weights[name].index_fill(-1, torch.tensor(new), 0) for name, new in columns.items()}
    for name, new in columns.items():
        weights[name] = weights[name][..., [i for i in range(weights[name].shape[-1]) if i not in new]]
    save_file(weights, folder / "model.safetensors")
    monkeypatch.setattr(features, "ADDED_IN_VERSION", dict.fromkeys(added, 2))
    loaded = load_model(folder).model.cpu().state_dict()
    torch.testing.assert_close({name: loaded[name] for name in columns}, expected, rtol=0, atol=0)


@pytest.mark.parametrize("change", [{"version": 99}, {"feature_version": 99}, {"heads": {"poetry": {"labels": []}}}])
def test_a_newer_folder_is_refused(folder, change):
    edit_manifest(folder, **change)
    with pytest.raises(FewtabError, match="a newer fewtab"):
        load_model(folder)


def test_weights_that_are_cut_or_incomplete_are_refused_by_name(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "model")
    weights = load_file(VERSION_1 / "model.safetensors")
    del weights["schema.column.0.bias"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(FewtabError, match=rf"{folder}: .*damaged.*schema\.column\.0\.bias"):
        load_model(folder)
    (folder / "model.safetensors").write_bytes((VERSION_1 / "model.safetensors").read_bytes()[:1000])
    with pytest.raises(FewtabError, match="damaged"):
        load_model(folder)
