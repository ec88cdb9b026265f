"""The comparison and the ablation, as flows."""

import shutil
from random import Random

import mlflow
import pytest

from fewtab import paths
from fewtab.artifacts import read_json
from fewtab.baselines.comparison.settings import LearnerComparisonSettings
from fewtab.baselines.comparison.systems import ablated, compared
from fewtab.errors import FewtabError
from fewtab.fewtud.grid import Result
from fewtab.fewtud.sampling import eval_sample
from fewtab.pipeline.params import overridden, parse_params
from fewtab.pipeline.tracking.runs import flatten
from fewtab.problems import TASKS, tasks_of
from fewtab.reports.learners import ablation_table
from flows.ablate_fewtpt import ablate_fewtpt
from flows.compare_learners import compare_learners
from tasks.comparisons import learner_experiment


@pytest.fixture
def sections(workspace, corpus, artifacts, tiny_backbone):
    shutil.copytree(corpus, paths.TPC)
    shutil.copytree(artifacts / "fewtud", paths.FEWTUD)
    study = {"minutes": 0.002, "steps": [1, 2], "draws": 2, "query_examples": 30, "dev_examples": 20}
    return {"pretrain": {"model": {"backbone": str(tiny_backbone)}}, "compare_learners": study}


def finished():
    return {path: path.stat().st_mtime_ns for path in paths.STUDY.rglob("*") if path.is_file()}


def test_the_comparison_then_the_ablation_on_equal_terms_with_nothing_done_twice(sections):
    params = parse_params(overridden(sections, {"compare_learners.sets": ["qa", "selection"]}), "test")
    compare_learners(params)
    results = [Result(**fields) for fields in read_json(paths.REPORTS / "compare_learners/results.json")]
    assert [(r.set, r.model, r.n, r.draw, r.split) for r in results] == [
        (name, model, n, draw, "query")
        for name in ("qa", "selection")
        for model in ("lexical", "BERT", "TaBERT", "FewTPT-paper", "FewTPT")
        for n, draw in ((1, 0), (1, 1), (10, 0))
    ]
    page = (paths.REPORTS / "compare_learners/results.md").read_text(encoding="utf-8")
    assert "| set | metric | N | draws | lexical | BERT | TaBERT | FewTPT-paper | FewTPT |" in page
    assert page.count("chosen") == 2 * 4
    before = finished()
    compare_learners(params)
    assert finished() == before

    ablate_fewtpt(params)
    assert finished().items() >= before.items()
    assert len(list((paths.STUDY / "models").iterdir())) == 11  # the paper's model and ours serve both
    results = read_json(paths.REPORTS / "ablate_fewtpt/results.json")
    assert {(r["split"], r["n"]) for r in results} == {("dev", 2)}
    assert len(results) == 11 * 2 * 2
    assert all((paths.REPORTS / name / "scores.png").stat().st_size for name in ("compare_learners", "ablate_fewtpt"))
    runs = {run.info.run_name: run for run in mlflow.search_runs(experiment_names=["fewtab"], output_format="list")}
    assert runs["pretrain-TaBERT-1"].data.metrics["seconds"] >= 0.12
    assert "qa/BERT/accuracy" in runs["compare_learners-1"].data.metrics


def test_rate_and_steps_are_chosen_on_dev_and_used_on_query(sections, monkeypatch):
    asked = []

    def run(runner, choice, n, draw, split):
        asked.append((*choice[:2], split))
        score = {(1e-4, 1): 10, (3e-4, 1): 30, (3e-4, 2): 20}[choice[:2]]
        return Result("BERT", "qa", "qa", "", n, draw, split, 0, {"accuracy": score}, 0)

    monkeypatch.setattr("fewtab.baselines.comparison.learners._SetRuns.run", run)
    params = parse_params(overridden(sections, {"compare_learners.learning_rates": [1e-4, 3e-4]}), "test")
    list(
        learner_experiment(params).score(compared(params.pretrain, params.compare_learners)[1], "qa", [(1, 0)], "query")
    )
    assert asked == [(1e-4, 1, "dev"), (3e-4, 1, "dev"), (3e-4, 2, "dev"), (3e-4, 1, "query")]


def test_a_bad_sdcup_file_is_refused_before_anything_is_trained(sections, workspace):
    (workspace / "sdcup.bin").write_text("<html>Not found</html>")
    params = parse_params(overridden(sections, {"compare_learners.sdcup": "sdcup.bin"}), "test")
    with pytest.raises(FewtabError, match=r"sdcup\.bin: not a whole PyTorch file"):
        compare_learners(params)
    assert not paths.STUDY.exists()
    sdcup = compared(params.pretrain, params.compare_learners)[2]
    assert [task for task in tasks_of("FewTPT") if sdcup.takes(task)] == ["verification", "selection"]


def test_each_step_of_the_ablation_changes_its_own_switches_alone(tiny):
    systems = ablated(tiny, LearnerComparisonSettings())
    switches = {system.name: set(flatten(system.settings).items()) for system in systems}
    changed = [{key for key, _ in switches[system.name] - switches[system.against]} for system in systems[2:]]
    assert changed == [
        {"objectives"},
        {"objectives"},
        {"model.gated_fusion"},
        {"model.encoding.match_features"},
        {"model.cell_layers", "model.width", "learning_rate"},
        {"model.encoding.layout", "frozen_layers", "tables_per_batch"},
        {"objectives"},
        {"model.cell_layers"},
        {"balance"},
    ]


def test_a_gain_is_taken_draw_by_draw(tiny):
    systems = ablated(tiny, LearnerComparisonSettings())[:2]
    scores = {"BERT": (10, 20, 30), "MLM": (11, 22, 33)}
    results = [
        Result(model, "qa", "qa", "", 2, draw, "dev", 0, {"accuracy": score}, 7)
        for model, draws in scores.items()
        for draw, score in enumerate(draws)
    ]
    assert ablation_table(results, systems).splitlines()[-1] == "| + MLM | 22.0 ± 11.0 | +2.0 ± 1.0 | 7 |"


def test_a_sample_of_an_evaluation_set_is_whole_cases_and_the_same_every_time(sample):
    rng = Random(0)
    for name in tasks_of("FewTPT"):
        task, examples = TASKS[name], sample[name].query
        assert eval_sample(task, examples, len(examples)) == examples
        for most in rng.sample(range(10, len(examples)), 5):
            chosen = eval_sample(task, examples, most)
            assert chosen == eval_sample(task, examples, most)
            assert 0 < len(chosen) <= most
            if name == "selection":
                lists = [[chosen[i].label for i in case] for case in task.cases(chosen)]
                assert all(sorted(labels) == [False] * 9 + [True] for labels in lists)
