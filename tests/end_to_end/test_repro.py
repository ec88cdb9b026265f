import json
import re
from contextlib import contextmanager
from dataclasses import replace

from fewtab.artifacts import remove
from fewtab.corpus import store
from fewtab.pipeline.tracking.store import EXPERIMENT
from fewtab.yaml_file import read_yaml


def stages_run(output):
    return re.findall(r"Running stage '(\w+)'", output)


def runs(workspace, stage):
    experiment = workspace.mlflow.get_experiment_by_name(EXPERIMENT)
    return workspace.mlflow.search_runs([experiment.experiment_id], f"tags.stage = '{stage}'", order_by=["start_time"])


@contextmanager
def restored(workspace):
    before = {name: (workspace.folder / name).read_bytes() for name in ("params.yaml", "dvc.lock")}
    try:
        yield
    finally:
        for name, content in before.items():
            (workspace.folder / name).write_bytes(content)
        workspace.run("dvc", "checkout", "--force")


def test_a_second_repro_retrains_and_registers_nothing(workspace):
    versions = len(workspace.mlflow.search_model_versions())
    assert stages_run(workspace.run("dvc", "repro")) == ["check"]
    assert len(workspace.mlflow.search_model_versions()) == versions > 0


def test_a_reworded_flow_and_a_looser_gate_retrain_nothing(workspace):
    flow = workspace.folder / "flows/pretrain.py"
    text = flow.read_text()
    with restored(workspace):
        try:
            flow.write_text("# A comment.\n" + text.replace('"""', '"""Reworded. ', 1))
            workspace.set({"validate.min_tables": 9})
            assert stages_run(workspace.run("dvc", "repro")) == ["check", "validate"]
        finally:
            flow.write_text(text)


def test_a_few_shot_parameter_reruns_only_the_stages_after_it(workspace):
    with restored(workspace):
        workspace.set({"adapt.max_steps": 3})
        assert stages_run(workspace.run("dvc", "repro")) == ["check", "grid", "report"]


def test_a_bad_parameter_is_refused_before_a_stage_that_does_not_read_it(workspace):
    with restored(workspace):
        workspace.set({"grid.drawz": 2, "crawl.sample_pages": 21})
        output = workspace.run("dvc", "repro", "crawl", fails=True)
    assert "unknown key grid.drawz; did you mean draws?" in output
    assert stages_run(output) == ["check"]
    assert "Traceback" not in output


def test_a_broken_corpus_stops_the_run_before_training_and_names_its_rows(workspace):
    corpus = workspace.folder / "data/tpc"
    records, set_aside = list(store.read_corpus(corpus)), list(store.read_set_aside(corpus))
    broken = replace(records[3], row_relevance=(7.0,) * len(records[3].row_relevance))
    with restored(workspace):
        remove(corpus)
        store.write_corpus(corpus, [*records[:3], broken, *records[4:]], set_aside)
        workspace.run("dvc", "commit", "--force", "corpus")
        output = workspace.run("dvc", "repro", "pretrain", fails=True)
        page = (workspace.folder / "reports/validate/corpus.html").read_text()
    assert stages_run(output) == ["check", "validate"]
    assert "Traceback" not in output
    for text in (output, page):
        assert "Relevance scores lie between 0 and 1" in text
        assert broken.id in text
    attached = workspace.mlflow.list_artifacts(runs(workspace, "validate")[-1].info.run_id)
    assert "corpus.html" in [artifact.path for artifact in attached]


def test_the_pretraining_run_has_a_name_lineage_curves_and_a_plot(workspace):
    run = runs(workspace, "pretrain")[0]
    locked = read_yaml(workspace.folder / "dvc.lock")["stages"]["corpus"]["outs"][0]
    assert run.info.run_name == "pretrain-1"
    assert run.data.params["steps"] == "4"
    assert re.fullmatch("[0-9a-f]{40}", run.data.tags["mlflow.source.git.commit"])
    assert run.data.tags[f"hash.{locked['path']}"] == locked["md5"]
    assert locked["md5"] in [used.dataset.digest for used in run.inputs.dataset_inputs]
    assert workspace.mlflow.get_metric_history(run.info.run_id, "loss")
    assert "curves.png" in [artifact.path for artifact in workspace.mlflow.list_artifacts(run.info.run_id)]
    assert not list((workspace.folder / ".fewtab/checkpoints").iterdir())


def test_dvc_shows_every_metric_and_plot(workspace):
    declared = read_yaml(workspace.folder / "dvc.yaml")
    metrics = json.loads(workspace.run("dvc", "metrics", "show", "--json"))[""]["data"]
    assert {path for path, found in metrics.items() if found.get("data")} == set(declared["metrics"])
    plots = json.loads(workspace.run("dvc", "plots", "show", "--json"))
    assert "errors" not in plots
    assert len(plots["data"]) == len(declared["plots"])


ASK = """
import json, sys, mlflow
model = mlflow.pyfunc.load_model("models:/FewTPT@champion")
table = {"header": ["品名", "价格"], "rows": [["龙井", "120"], ["毛峰", "90"]]}
answers = model.predict([
    {"task": "verification", "table": table, "text": "龙井的价格是120"},
    {"task": "qa", "table": table, "text": "毛峰的价格是多少"},
    {"task": "classification", "table": table},
])
gap = table | {"rows": [["龙井", "120"], ["毛峰", None]]}
filler = mlflow.pyfunc.load_model("models:/MuCeF@champion")
answers += filler.predict([{"task": "fill", "table": gap, "text": "毛峰卖90"}])
try:
    model.predict([{"task": "qa", "table": "params.yaml", "text": "多少"}])
except mlflow.MlflowException as error:
    print("RESULT", json.dumps([answers, error.message, sys.modules["fewtab"].__file__]))
"""


def test_the_champion_answers_in_a_clean_process_from_its_own_code_and_only_inline_tables(workspace):
    output = workspace.run("python", "-c", f"import os; os.environ['DO_NOT_TRACK'] = 'true'\n{ASK}")
    (verdict, cell, labels, filled), refusal, code = json.loads(re.search("RESULT (.*)", output)[1])
    assert isinstance(verdict["prediction"], bool)
    assert cell["prediction"] in ("品名", "价格", "龙井", "120", "毛峰", "90")
    assert isinstance(labels["prediction"], list)
    assert [entry["cell"] for entry in filled["cells"]] == [[1, 1]]
    assert "must be inline" in refusal
    assert code.endswith("/code/fewtab/__init__.py")
    for name in ("FewTPT", "MuCeF"):
        card = workspace.mlflow.get_model_version_by_alias(name, "champion").description
        assert card.startswith(f"# {name}")
        assert "scores mean nothing" in card


def test_commands_take_a_registered_model_by_its_uri(workspace, tmp_path):
    (tmp_path / "teas.csv").write_text("品名,价格\n龙井,120\n毛峰,90\n")
    arguments = ["verify", tmp_path / "teas.csv", "龙井的价格是120", "--json"]
    registered = workspace.run("fewtab", *arguments, "--model", "models:/FewTPT/1")
    assert re.search("{.*}", registered)[0] in workspace.run("fewtab", *arguments)


def test_a_moved_workspace_reruns_nothing_finds_its_models_and_logs_finetuning(workspace, tmp_path):
    moved = replace(workspace, folder=workspace.folder.with_name("moved"))
    tables = [[["龙井", "120"], ["毛峰", None], ["祁红", str(price)]] for price in range(12)]
    lines = [
        {"table": {"header": ["品名", "价格"], "rows": rows}, "text": "毛峰卖90元。", "label": ["90"]}
        for rows in tables
    ]
    (tmp_path / "fill.jsonl").write_text("\n".join(map(json.dumps, lines)))
    workspace.folder.rename(moved.folder)
    try:
        assert stages_run(moved.run("dvc", "repro")) == ["check"]
        arguments = ["fill", tmp_path / "fill.jsonl", "-o", tmp_path / "out", "--model", "models:/MuCeF@champion"]
        assert "holds the" in moved.run("fewtab", "finetune", *arguments)
        (run,) = runs(moved, "finetune")
        assert {"starting.score", "finetuned.low"} <= set(run.data.metrics)
        assert "/moved/" in run.info.artifact_uri
    finally:
        moved.folder.rename(workspace.folder)
        workspace.run("fewtab", "stage", "check")
