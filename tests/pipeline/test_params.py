import re

import pytest
from prefect._internal.schemas.validators import validate_parameter_size_field

from fewtab.errors import FewtabError
from fewtab.pipeline.flow_runs import abridged
from fewtab.pipeline.params import Params, load_params, overridden


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "params.yaml").write_text(text)
        return load_params(tmp_path / "params.yaml")

    return load


def test_missing_keys_take_their_defaults_and_numbers_read_as_dvc_reads_them(load):
    params = load("crawl:\npretrain: {learning_rate: 1e-4, dropout: 0, objectives: [mlm]}")
    assert (params.pretrain.learning_rate, params.pretrain.objectives) == (0.0001, ("mlm",))
    assert params.crawl == Params().crawl


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pretrian: {}", "unknown key pretrian; did you mean pretrain?"),
        ("pretrain: {model: {layer: 2}}", "unknown key pretrain.model.layer; did you mean layers?"),
        ("pretrain: {steps: 0}", "pretrain.steps must be at least 1, not 0"),
        ("pretrain: {steps: '5'}", 'pretrain.steps: should be a valid integer, not "5"'),
        ("pretrain: {steps: true}", "pretrain.steps: should be a valid integer, not true"),
        ("pretrain: {steps: 2.5}", "pretrain.steps: should be a valid integer, not 2.5"),
        ("pretrain: {learning_rate: .nan}", "pretrain.learning_rate must be between"),
        ("grid: {split: test}", "grid.split: should be 'query' or 'dev'"),
        ("extract: {sources: pages}", "extract.sources: should be a valid array"),
        ("datasets: {own: [{name: a, task: qa}]}", "datasets.own.0.examples is missing"),
        ("grid: 3", "grid: should be an object, not 3"),
        ("grid: {draws: 1, draws: 2}", 'duplicate key "draws"'),
        ("- grid", "one section a stage"),
    ],
)
def test_a_fault_is_refused_by_name(load, text, message):
    with pytest.raises(FewtabError, match=f"(?s)params.yaml: .*{re.escape(message)}"):
        load(text)


def test_all_faults_are_named_at_once(load):
    with pytest.raises(FewtabError, match=r"(?s)crawl\.retries.*grid\.draws"):
        load("crawl: {retries: -1}\ngrid: {draws: 99}")


def test_dotted_and_nested_overrides_agree_and_keep_the_other_keys():
    sections = {"pretrain": {"steps": 1, "model": {"layers": 2, "width": 8}}}
    expected = {"pretrain": {"steps": 1, "model": {"layers": 4, "width": 8}}}
    assert overridden(sections, {"pretrain.model.layers": 4}) == expected
    assert overridden(sections, {"pretrain": {"model": {"layers": 4}}}) == expected
    assert sections["pretrain"]["model"]["layers"] == 2


def test_a_flow_run_with_100_000_seeds_stays_within_prefects_limit_on_parameters():
    seeds = [f"https://example.org/{n}" for n in range(100_000)]
    shown = abridged({"crawl": {"seeds": seeds, "retries": 2}})
    validate_parameter_size_field(shown)
    assert shown["crawl"]["retries"] == 2
    assert seeds[0] in shown["crawl"]["seeds"]
    with pytest.raises(ValueError, match="less than 524,288 bytes"):
        validate_parameter_size_field({"seeds": seeds})
