import mlflow
import pytest

from fewtab.errors import FewtabError
from fewtab.pipeline.tracking import registry
from fewtab.pipeline.tracking.curves import Curves
from fewtab.pipeline.tracking.runs import stage_run


def test_champion_moves_only_to_a_better_score_on_the_same_dev_data(store, tmp_path):
    code = tmp_path / "code.py"
    code.write_text("import mlflow\nclass M(mlflow.pyfunc.PythonModel):\n    pass\nmlflow.models.set_model(M())")
    rescored = []

    def rescore(folder):
        rescored.append((folder / "name").read_text())
        return {"dev_score": 0.95, "dev_qa_accuracy": 0.95}

    def enter(name, score, dev_data, **other_tasks):
        (tmp_path / "weights").mkdir(exist_ok=True)
        (tmp_path / "weights/name").write_text(name)
        artifacts = {"model": str(tmp_path / "weights")}
        with stage_run("register"):
            logged = mlflow.pyfunc.log_model(python_model=code, artifacts=artifacts, pip_requirements=[], name=name)
        scores = {"dev_qa_accuracy": score, **other_tasks}
        scores["dev_score"] = sum(scores.values()) / len(scores)
        registry.challenge(mlflow.register_model(logged.model_uri, "FewTPT"), scores, dev_data, rescore)
        return int(store.get_model_version_by_alias("FewTPT", registry.CHAMPION).version)

    assert enter("first", 0.5, "a") == 1
    assert enter("worse", 0.4, "a") == 1
    assert enter("equal", 0.5, "a") == 1
    assert enter("better", 0.6, "a") == 4
    assert enter("lucky", 0.9, "easier") == 4
    assert enter("best", 0.96, "easier") == 6
    assert enter("an_easy_new_task", 0.95, "easier", dev_verification_macro_f1=1.0) == 6
    assert enter("a_hard_new_task", 0.97, "easier", dev_verification_macro_f1=0.1) == 8
    assert rescored == ["better"]


@pytest.mark.parametrize("uri", ["models:/FewTPT/99", "models:/Other@champion", "runs:/0/model", "models:/"])
def test_a_uri_that_names_no_model_is_refused(store, uri):
    with pytest.raises(FewtabError, match=uri):
        registry.load_registered(uri)


def test_serving_installs_neither_fewtab_by_name_nor_a_local_build():
    requirements = registry.serving_requirements()
    assert [line for line in requirements if line.startswith("torch==")]
    assert not [line for line in requirements if "+" in line or line.startswith(("fewtab", "prefect"))]


def test_a_resumed_run_keeps_the_curve_from_before_the_kill(store, tmp_path):
    journal = tmp_path / "curves.jsonl"
    with stage_run("pretrain") as killed:
        Curves(journal)(1, {"loss": 3.0})
    store.update_run(killed.info.run_id, status="RUNNING")
    journal.write_text(journal.read_text() + '[2, {"lo')
    with stage_run("pretrain") as run:
        curves = Curves(journal)
        curves(2, {"loss": 2.0})
        curves.report({"seconds": 1.0}, tmp_path / "report")
    assert store.get_run(killed.info.run_id).info.status == "KILLED"
    assert run.info.run_name == "pretrain-2"
    assert [point.value for point in store.get_metric_history(run.info.run_id, "loss")] == [3.0, 2.0]
    assert (tmp_path / "report/curves.csv").read_text() == "step,loss\n1,3.0\n2,2.0\n"
