import io
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from fewtab.artifacts import read_json, write_json
from fewtab.cli.main import main
from fewtab.hashing import file_hash
from fewtab.pipeline.params import load_params, read_sections
from fewtab.pipeline.workspace import CONFIG_FILES, RECORD, check_version, installed_template, template_folder

FIRST_RELEASE = "1155a49"


@pytest.fixture
def fewtab(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and returns its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path.copy())

    def run(*arguments, fails=False):
        status, output = main(arguments), "".join(capsys.readouterr())
        assert bool(status) == fails, output
        return output

    return run


@pytest.fixture
def first_release(tmp_path):
    """Fills the folder with the files that `init` copied in 0.1.0."""
    command = ["git", "archive", FIRST_RELEASE, "flows", "tasks", "params.yaml", *CONFIG_FILES]
    archive = subprocess.run(command, cwd=template_folder(), capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout has no git history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".fewtab"}


def edit(name):
    Path(name).write_text(Path(name).read_text() + "# mine\n")


@pytest.mark.parametrize("command", [["stage", "check"], ["stage", "fit"], ["up"]])
def test_a_workspace_of_the_first_release_is_told_to_upgrade(fewtab, first_release, command):
    assert "made by fewtab 0.1.0" in (output := fewtab(*command, fails=True))
    assert "`fewtab upgrade`" in output


def test_upgrading_replaces_unedited_files_and_keeps_everything_else(fewtab, first_release):
    edited = ["flows/fit.py", "tasks/grid.py", "prefect.toml"]
    users = ["flows/mine.py", "tasks/gates.py", "data/tpc/shard", "models/fewtpt/weights", "mlruns/1/artifact"]
    for name in edited:
        edit(name)
    for name in users:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine = 1\n")
    before, params = contents(), load_params()

    output = fewtab("upgrade")

    after, template = contents(), installed_template().files
    assert all(after[name] == before[name] for name in (*edited, *users))
    assert load_params() == replace(params, programs=replace(params.programs, steps=0))  # as a new demo has it
    assert all(name in output for name in (*edited, "tasks/gates.py"))
    unmerged = {"flows/fit.py.new", "tasks/gates.py.new"}
    assert set(after) == {*template, *edited, *users, *unmerged, "params.yaml", RECORD}
    assert all(file_hash(Path(name)) == template[name] for name in set(template) - {*edited, *users})

    assert "mv flows/fit.py.new flows/fit.py" in fewtab("stage", "check", fails=True)
    assert "flows/fit.py" in fewtab("upgrade")
    assert contents() == after
    for name in unmerged:
        Path(name).replace(name.removesuffix(".new"))
    fewtab("stage", "check")


def test_upgrading_adds_a_missing_section_and_keeps_values_and_comments(fewtab):
    fewtab("init", ".")
    Path("params.yaml").write_text("# mine\npretrain:\n  learning_rate: 1e-4  # tuned\n")
    fewtab("upgrade")
    assert Path("params.yaml").read_text().startswith("# mine\npretrain:\n  learning_rate: 1e-4  # tuned\n")
    assert {"crawl", "fit", "mucef"} <= set(read_sections(Path("params.yaml")))


def test_another_build_of_the_same_version_is_upgraded_and_a_begun_merge_is_kept(fewtab):
    fewtab("init", ".")
    record = read_json(Path(RECORD))
    write_json(Path(RECORD), record | {"files": record["files"] | {"flows/fit.py": "earlier"}})
    edit("flows/fit.py")
    Path("flows/fit.py.new").write_text("half merged")
    assert "another build" in fewtab("stage", "check", fails=True)
    fewtab("upgrade")
    assert read_json(Path(RECORD)) == record
    assert b"half merged" in contents().values()


def test_a_workspace_of_a_later_version_is_left_alone(fewtab):
    fewtab("init", ".")
    write_json(Path(RECORD), {"version": "0.100.0", "files": {}})
    before = contents()
    assert "needs fewtab 0.100.0" in fewtab("upgrade", fails=True)
    assert contents() == before


def test_only_a_workspace_is_upgraded_and_the_checkout_needs_no_record(fewtab):
    assert "not a workspace" in fewtab("upgrade", fails=True)
    assert not contents()
    assert not (template_folder() / RECORD).exists()
    check_version(template_folder())
