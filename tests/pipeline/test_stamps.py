import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fewtab
from fewtab import paths
from fewtab.cli.main import main
from fewtab.pipeline.inputs import anchored
from fewtab.pipeline.params import load_params
from fewtab.pipeline.stamps import stages
from fewtab.pipeline.workspace import CONFIG_FILES


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    main(["init", str(tmp_path)])
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A copy of the fewtab package that `check` runs from, and that a test may edit."""
    shutil.copytree(Path(fewtab.__file__).parent, tmp_path / "lib/fewtab")
    for name in ("flows", "tasks", *CONFIG_FILES):
        (tmp_path / name).copy(placed(tmp_path / "lib/fewtab/pipeline/files" / name))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    return tmp_path / "lib/fewtab"


def placed(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def check():
    return subprocess.run([sys.executable, "-m", "fewtab", "stage", "check"], capture_output=True, text=True)


def stamps():
    assert (done := check()).returncode == 0, done.stderr
    return {stamp.stem: stamp.read_text() for stamp in paths.STAMPS.iterdir()}


def stale_since(before):
    return {stage for stage, stamp in stamps().items() if stamp != before[stage]}


def append(path, text):
    with Path(path).open("a") as file:
        file.write(text)


def stale_after(path, text):
    before = stamps()
    append(path, text)
    return stale_since(before)


def test_comments_docstrings_and_reports_retrain_nothing(library):
    before = stamps()
    for source in (*library.rglob("*.py"), *Path("flows").glob("*.py"), *Path("tasks").glob("*.py")):
        if "files" not in source.parts:
            text = re.sub(r'(?m)^( *""")(?=[A-Z])', r"\1Reworded. ", source.read_text())
            source.write_text("# A comment.\n" + text.replace('doc="', 'doc="reworded '))
    assert stale_since(before) == set()

    for template in (library / "reports/templates").iterdir():
        append(template, "<p>Reworded")
    for source in (library / "reports").glob("*.py"):
        append(source, "CHANGED = True\n")
    stale = stale_since(before)
    assert "report" in stale
    assert stale <= {"validate", "report", "register", "register_mucef"}
    # Of what those stages write, later stages read only a count of expectations.
    dependencies = {path for stage in stages().values() for path in stage.get("deps", ()) if "reports" in path}
    assert dependencies == {"reports/validate/corpus-totals.json"}

    before = stamps()
    append(library / "fewtpt/model.py", "CHANGED = True\n")
    append(library / "fewtpt/notes.txt", "No module names this file.")
    assert {"pretrain", "fit"} <= stale_since(before) <= {"pretrain", "fit", "register", "grid", "register_mucef"}
    assert "notes.txt" not in stamps()["pretrain"]


def test_editing_a_task_makes_only_the_stage_that_calls_it_stale():
    before, tasks = stamps(), Path("tasks/corpus.py")
    tasks.write_text(tasks.read_text().replace("SHARDS_AHEAD = 256", "SHARDS_AHEAD = 8"))
    assert stale_since(before) == {"extract"}


def test_another_tracking_server_makes_only_registration_stale(monkeypatch):
    before = stamps()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://ada:secret@127.0.0.1:5000")
    assert stale_since(before) == {"register", "register_mucef"}
    assert "secret" not in (paths.STAMPS / "register.json").read_text()


def test_the_corpus_does_not_depend_on_the_model():
    found = {stage: json.loads(stamp)["code"] for stage, stamp in stamps().items()}
    assert "fewtab.fewtpt.model" in found["pretrain"]
    assert not [name for name in (*found["corpus"], *found["extract"]) if name.startswith("fewtab.fewtpt")]
    assert [name for name in found["extract"] if name.startswith("fewtab.tables.headers/")], "the classifier's weights"


def test_a_new_page_in_a_source_makes_extract_stale():
    Path("pages").mkdir()
    paths.PARAMS.write_text("extract: {sources: [pages]}")
    assert stale_after("pages/a.html", "<table>") == {"extract"}


def test_a_change_to_the_users_learner_makes_the_grid_stale():
    Path("mine.py").write_text("class Mine: ...\n")
    paths.PARAMS.write_text("grid: {models: {mine: 'mine:Mine'}}")
    assert stale_after("mine.py", "CHANGED = True\n") == {"grid"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extract: {sources: [pages]}", "extract.sources: there is no file or folder pages"),
        ("grid: {models: {mine: 'mine:Mine'}}", "grid.models: there is no module mine"),
    ],
)
def test_a_missing_input_is_refused_by_its_key(text, message):
    paths.PARAMS.write_text(text)
    assert check().stderr == f"fewtab: params.yaml: {message}\n"


def test_a_deployment_reads_relative_paths_from_the_users_workspace(tmp_path, monkeypatch):
    Path("pages").mkdir()
    params = load_params(overrides={"extract.sources": ["pages"]})
    assert anchored(params) == params
    monkeypatch.setenv(paths.HOME_VARIABLE, str(tmp_path))
    monkeypatch.chdir("flows")
    assert anchored(params).extract.sources == (str(tmp_path / "pages"),)
    assert anchored(params).pretrain == params.pretrain
