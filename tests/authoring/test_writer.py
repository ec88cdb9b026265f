import string
from functools import partial

import mlflow
import pytest

from fewtab import paths
from fewtab.artifacts import read_json
from fewtab.authoring.reading_data import Prompt, read_reading_data
from fewtab.authoring.settings import WRITER, AuthoringSettings, DraftSettings, WriterSettings
from fewtab.authoring.writer import QuestionWriter, train_writer
from fewtab.cli.main import main
from fewtab.datasets.set_files import read_set
from fewtab.errors import FewtabError
from fewtab.nn.loop import Schedule


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_writer_learns_and_is_the_same_after_loading(tmp_path, tiny_t5, reading_file):
    options = ["--checkpoint", tiny_t5, "--epochs", "4", "--learning-rate", "0.02", "--max-tokens", "48"]
    assert main(["review", "train", str(reading_file), "-o", "writer", *options]) == 0
    results = read_json(tmp_path / "writer/manifest.json")["results"]
    assert (results["training_questions"], results["dev_questions"]) == (228, 12)
    assert results["dev_loss"] < results["dev_loss_before"] / 2
    writer, dev = QuestionWriter.load(tmp_path / "writer"), read_reading_data(reading_file)[-12:]
    assert writer.loss_on(dev) == pytest.approx(results["dev_loss"], abs=1e-4)
    assert all(question.startswith("请问") for question in writer.write([example.prompt for example in dev]))
    with pytest.raises(FewtabError, match="cannot write the language of these tables"):
        writer.write([Prompt("чай", "зелёный чай")])


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, tiny_t5, reading_file, monkeypatch):
    monkeypatch.setattr("fewtab.authoring.writer.Schedule", partial(Schedule, checkpoint_seconds=0))
    settings = WriterSettings(tiny_t5, epochs=0.4, max_tokens=48)
    steps = []

    def stop_once(step, losses):
        steps.append(step)
        if steps == [1, 2, 3]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_writer([reading_file], tmp_path / "stopped", settings, stop_once)
    resumed = train_writer([reading_file], tmp_path / "stopped", settings, stop_once)
    assert steps == [1, 2, 3, 3, 4, 5, 6]
    assert resumed == train_writer([reading_file], tmp_path / "unbroken", settings)


def test_a_checkpoint_without_the_datas_characters_is_refused(tmp_path, make_t5, reading_file):
    with pytest.raises(FewtabError, match=r"cannot write the language of .*train\.json.* loses 100%"):
        train_writer([reading_file], tmp_path / "writer", WriterSettings(make_t5(string.printable)))
    assert not (tmp_path / "writer").exists()


def test_an_encoder_is_no_writer(tmp_path, tiny_backbone, reading_file):
    with pytest.raises(FewtabError, match=r"checkpoint .*Seq2Seq"):
        train_writer([reading_file], tmp_path / "writer", WriterSettings(str(tiny_backbone)))


def test_a_folder_of_other_files_is_not_replaced(tmp_path, tiny_t5, reading_file):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FewtabError, match="name a new folder"):
        train_writer([reading_file], tmp_path, WriterSettings(tiny_t5))
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_three_flows(tmp_path, tiny_t5, reading_file, corpus, reviewed, monkeypatch):
    from prefect.testing.utilities import prefect_test_harness

    from fewtab.pipeline.params import Params
    from flows.authoring import collect_review, draft_review, train_question_writer

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    paths.TPC.parent.mkdir()
    paths.TPC.symlink_to(corpus)
    writer = WriterSettings(tiny_t5, epochs=3, learning_rate=0.02, max_tokens=48)
    params = Params(authoring=AuthoringSettings((str(reading_file),), "writer", "round", writer, DraftSettings(3)))
    with prefect_test_harness(server_startup_timeout=120):
        train_question_writer(params)
        draft_review(params)
        for name, verdict in [("li", "accept"), ("wang", "accept"), ("zhao", "reject")]:
            cells = {"verdict": verdict}
            reviewed("round/review.xlsx", f"round/returned/{name}.xlsx", lambda *_, cells=cells: cells)
        collect_review(params)
    questions = read_set(tmp_path / "round/candidates/qa")
    assert questions.source == "question writer" and all(each.text.startswith("请问") for each in questions.train)
    runs = {run.info.run_name: run.data.metrics for run in mlflow.search_runs(output_format="list")}
    assert runs["question-writer-1"]["dev_loss"] == read_json(WRITER / "manifest.json")["results"]["dev_loss"]
    assert runs["draft-review-1"]["qa"] == runs["collect-review-1"]["qa.accepted"] == len(questions.train)
    assert runs["collect-review-1"]["kappa"] == pytest.approx(-0.5)
