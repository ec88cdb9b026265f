import json
import os
import signal
import stat
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from fewtab.artifacts import atomic, read_manifest
from fewtab.cli.terminal import show, show_json, warn
from fewtab.errors import FewtabError
from fewtab.outputs import RECEIPT, Output


@pytest.fixture(autouse=True)
def umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def write(output, text="new", names=("model/weights", "report.json")):
    with output.writing() as staged:
        files = [staged / name for name in names] if output.is_folder else [staged, Path(f"{staged}.marks")]
        for file in files:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)


def file_output(path, inputs=(), **options):
    return Output(path, inputs, companions=[".marks"], **options)


def snapshot(folder):
    """Each regular file's bytes, each link's target, and the kind of anything else."""

    def content(path):
        if path.is_symlink():
            return path.readlink()
        return path.read_bytes() if path.is_file() else stat.S_IFMT(path.stat().st_mode)

    return {
        parent / name: content(parent / name) for parent, folders, files in folder.walk() for name in folders + files
    }


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("seed", range(10))
def test_no_output_path_changes_an_input_or_a_strangers_file(tmp_path, seed):
    rng, outcomes = Random(seed), Counter()
    root = tmp_path / "a/b/c/work"  # deep enough that no run of ".." leaves tmp_path
    for name in ("t.csv", "notes", "full/notes", "full/report.json", "pages/a", "other.marks", "blocked/model"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"the user's {name}")
    (root / "empty").mkdir()
    (root / "linked").mkdir()
    links = {"to-input": "t.csv", "to-full": "full", "to-notes": "notes", "dangling": "gone", "loop": "loop"}
    for name, target in (links | {"linked/model": "../pages", "fresh.marks": "t.csv"}).items():
        (root / name).symlink_to(target)
    (root / "hard").hardlink_to(root / "t.csv")
    os.mkfifo(root / "fifo")
    inputs, strangers = [root / "t.csv", root / "pages"], snapshot(tmp_path)
    steps = [*{path.name: None for path in sorted(strangers)}, "nodir", "new", "other", "fresh", *[".."] * 6]

    for attempt in range(120):
        path = root.joinpath(*rng.choices(steps, k=rng.choice([1, 1, 2, 3])))
        folder, force, before = rng.random() < 0.5, rng.random() < 0.3, snapshot(tmp_path)
        try:
            write(Output(path, inputs, folder=folder, companions=[".marks"], force=force), f"ours {attempt}")
        except FewtabError:
            assert snapshot(tmp_path) == before, path
            outcomes["refused"] += 1
            continue
        outcomes["written"] += 1
        target, after = path.resolve(), snapshot(tmp_path)
        written = [target / "model/weights", target / "report.json"] if folder else [target, Path(f"{target}.marks")]
        assert [after[file] for file in written] == [f"ours {attempt}".encode()] * 2
        for file in set(written) & strangers.keys():
            assert force
            assert isinstance(strangers.pop(file), bytes)
            assert not any(file.is_relative_to(source) for source in [*inputs, root / "hard"])
        assert {file: after.get(file) for file in strangers} == strangers, path
        assert not [file for file in after if file.suffix == ".partial"]
    assert min(outcomes["refused"], outcomes["written"]) >= 10


@pytest.mark.parametrize("edited", ["out", "out.marks"])
def test_an_earlier_output_is_replaced_until_it_is_edited(tmp_path, edited):
    for text in ("first", "second"):
        write(file_output(tmp_path / "out"), text)
    (tmp_path / edited).write_text("edited")
    with pytest.raises(FewtabError, match="use --force"):
        file_output(tmp_path / "out")
    write(file_output(tmp_path / "out", force=True), "third")
    assert (tmp_path / edited).read_text() == "third"


def test_a_folder_loses_our_earlier_files_and_keeps_those_added_during_the_work(tmp_path):
    write(Output(tmp_path / "out", folder=True), names=["old/weights", "report.json"])
    output = Output(tmp_path / "out", folder=True)
    (tmp_path / "out/notes").write_text("mine")
    write(output)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"model", "report.json", "notes", RECEIPT}
    with pytest.raises(FewtabError, match=r"already holds something else \(notes\)"):
        Output(tmp_path / "out", folder=True)


def test_a_file_made_during_the_work_is_not_replaced(tmp_path):
    output = file_output(tmp_path / "out")
    (tmp_path / "out").write_text("mine")
    with pytest.raises(FewtabError, match="it exists"):
        write(output)
    assert snapshot(tmp_path) == {tmp_path / "out": b"mine"}


@pytest.mark.parametrize("failing", range(4))
def test_an_output_and_its_companion_appear_together_or_not_at_all(tmp_path, monkeypatch, failing):
    write(file_output(tmp_path / "out"), "first")
    before, rename, calls = snapshot(tmp_path), Path.rename, iter(range(99))

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", unreliable)
    with pytest.raises(FewtabError, match="out: No space left on device"):
        write(file_output(tmp_path / "out"), "second")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("given", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644), (0o777, 0o644)])
def test_an_output_is_no_more_readable_than_its_input_or_what_it_replaces(tmp_path, given, expected):
    source = tmp_path / "t.csv"
    source.touch()
    source.chmod(given)
    write(file_output(tmp_path / "out", [source]))
    write(Output(tmp_path / "folder", [source], folder=True))
    write(file_output(source, force=True))
    assert {mode(tmp_path / name) for name in ("out", "out.marks", "folder/model/weights", "t.csv")} == {expected}


def test_weights_are_as_readable_as_the_files_beside_them(tmp_path):
    from safetensors.numpy import save_file

    with atomic(tmp_path / "model") as folder:
        folder.mkdir()
        save_file({}, folder / "model.safetensors")
    with atomic(tmp_path / "checkpoint.safetensors") as file:
        save_file({}, file)
    assert [mode(path) for path in tmp_path.rglob("*") if path.is_file()] == [0o644] * 2


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        ("signal.raise_signal(signal.SIGTERM)", 128 + signal.SIGTERM, ""),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); save_file({}, out / 'b', {'a': 'b'})", 1, "too large"),
    ],
)
def test_sigterm_and_a_full_disk_leave_nothing_behind(tmp_path, failure, status, message):
    code = f"""
import pathlib, resource, signal, sys
from safetensors.numpy import save_file
from fewtab.errors import FewtabError
from fewtab.outputs import Output
try:
    with Output(pathlib.Path("new/out"), folder=True).writing() as out:
        (out / "a").write_text("a")
        {failure}
except FewtabError as error:
    sys.exit(str(error))
"""
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, snapshot(tmp_path)) == (status, {})
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_manifest_without_a_version_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": "FewTPT"}')
    with pytest.raises(FewtabError, match="no version number"):
        read_manifest(tmp_path, "FewTPT", 1)


def test_control_characters_are_printed_as_escapes_that_json_reads_back(capsys):
    text = "茶\x1b]0;title\x07\x9b2J\r\u202e\udcb1"
    show_json(text)
    show(text)
    warn(text)
    out, err = capsys.readouterr()
    assert (out + err + str(FewtabError(text))).replace("\n", "").isprintable()
    assert json.loads(out.splitlines()[0]) == text
