import os

import pytest

import fewtab
from fewtab.cli.main import main

NOTE = "毛峰的价格是90。"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, request):
    """Runs a command in a folder that holds t.csv, and gives its status and what it printed."""
    models = request.config.rootpath / "tests/release/v1/models"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("品名,产地,价格\n龙井,杭州,120\n毛峰,黄山,\n祁红,祁门,70\n")
    (tmp_path / "note.txt").write_text(NOTE)
    return lambda *words: (main([*words, "--model", str(models)]), "".join(capsys.readouterr()))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fill", "t.csv", "--text", NOTE, "-o", "nodir/../t.csv", "--force"], "is an input"),
        (["fill", "t.csv", "--text-file", "note.txt", "-o", "nodir/../note.txt", "--force"], "is an input"),
        (["fill", "t.csv", "--text", NOTE, "-o", "full/kept.csv"], "use --force"),
        (["fill", "t.csv", "--text", NOTE, "-o", "new.csv", "--threshold", "nan"], "must be a number"),
        (["fill", "t.csv", "--text", os.fsdecode(NOTE.encode("gbk")), "-o", "new.csv"], "not valid utf-8"),
        (["ask", "t.csv", os.fsdecode("毛峰多少钱".encode("gbk"))], "not valid utf-8"),
        (["finetune", "qa", "note.txt", "-o", "nodir/../full"], "already holds something else"),
        (["finetune", "qa", "note.txt", "-o", "out/..", "--force"], "overlaps the input"),
    ],
)
def test_a_refused_command_says_why_and_changes_nothing(run, tmp_path, words, cause):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/kept.csv").write_text("mine")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    status, printed = run(*words)
    assert (status, cause in printed) == (1, True), printed
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_fill_replaces_its_own_output_and_keeps_a_private_note_private(run, tmp_path):
    (tmp_path / "note.txt").chmod(0o600)
    for _ in range(2):
        assert run("fill", "t.csv", "--text-file", "note.txt", "-o", "out.csv", "--threshold", "0")[0] == 0
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("out.csv*")] == [0o600] * 2


def test_half_an_emoji_in_a_note_or_a_question_changes_nothing(request):
    model = fewtab.load(request.config.rootpath / "tests/release/v1/models")
    table = {"header": ["品名", "产地", "价格"], "rows": [["龙井", "杭州", "120"], ["毛峰", "黄山", None]]}
    assert model.fill(table, f"\ud83d{NOTE}", threshold=0)["prediction"] == ["90"]
    assert model.ask(table, "龙井的产地是哪里？\ud83d")["prediction"] == "杭州"


def test_control_characters_and_a_name_in_gbk_reach_the_terminal_as_escapes(run, tmp_path):
    escape, name = "\x1b]0;title\x07\x9b2J", os.fsdecode("茶".encode("gbk"))
    (tmp_path / "t.csv").unlink()
    (tmp_path / f"{name}{escape}.csv").write_text(f"品名,产地{escape},价格\n龙井,杭州{escape},120\n毛峰,黄山,\n")
    (tmp_path / f"broken{escape}.xlsx").write_bytes(b"PK\x03\x04")
    for words in (
        ["search", ".", "龙井的产地"],
        ["ask", ".", "龙井的产地是哪里？", "--json"],
        ["fill", f"{name}{escape}.csv", "--text", NOTE, "--threshold", "0", "-o", f"out{escape}.tsv"],
    ):
        status, printed = run(*words)
        assert (status, "\\u001b" in printed, printed.replace("\n", "").isprintable()) == (0, True, True), printed
