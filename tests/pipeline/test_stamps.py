import json
import subprocess
import sys
from pathlib import Path

import pytest

from fewtab import paths
from fewtab.cli.main import main
from fewtab.pipeline.inputs import anchored
from fewtab.pipeline.params import load_params


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    main(["init", str(tmp_path)])
    monkeypatch.chdir(tmp_path)


def check():
    return subprocess.run([sys.executable, "-m", "fewtab", "stage", "check"], capture_output=True, text=True)


def stamps():
    assert check().returncode == 0
    return {stamp.stem: stamp.read_text() for stamp in paths.STAMPS.iterdir()}


def stale_after(path, text):
    before = stamps()
    with Path(path).open("a") as file:
        file.write(text)
    return {stage for stage, stamp in stamps().items() if stamp != before[stage]}


def test_a_change_of_code_makes_only_the_stages_that_import_it_stale():
    assert stale_after("tasks/gates.py", "# changed\n") == {"validate", "fewtud", "fill_data"}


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
    assert stale_after("mine.py", "# changed\n") == {"grid"}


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
