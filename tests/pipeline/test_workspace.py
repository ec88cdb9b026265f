import subprocess
import sys

import pytest

from fewtab.cli.main import main
from fewtab.pipeline.params import Params, load_params
from fewtab.pipeline.workspace import preset_file


@pytest.mark.parametrize("preset", ["demo", "public", "paper"])
def test_init_spells_out_every_key_of_its_preset(tmp_path, preset):
    assert main(["init", str(tmp_path), "--preset", preset]) == 0
    params = load_params(tmp_path / "params.yaml")
    assert params == load_params(preset_file(preset))
    assert (params == Params()) == (preset == "public")
    assert "  connections_per_host: " in (tmp_path / "params.yaml").read_text()


@pytest.mark.parametrize("name", ["params.yaml", "flows/mine.py", "data/raw/page.html", "reports/2024.xlsx"])
def test_init_writes_nothing_where_it_or_dvc_would_replace_a_file(tmp_path, capsys, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "already has" in capsys.readouterr().err
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]


def test_init_adds_to_an_existing_gitignore(tmp_path):
    (tmp_path / ".gitignore").write_text("secrets")
    assert main(["init", str(tmp_path)]) == 0
    assert {"secrets", "/mlruns/"} <= set((tmp_path / ".gitignore").read_text().splitlines())


def test_data_is_stored_as_an_absolute_path_and_must_exist(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    arguments = ["init", "work", "--preset", "public", "--data", "downloads"]
    assert main(arguments) == 1
    assert "downloads: no such folder" in capsys.readouterr().err
    (tmp_path / "downloads").mkdir()
    assert main(arguments) == 0
    assert load_params(tmp_path / "work/params.yaml").datasets.folder == str(tmp_path / "downloads")


def test_help_imports_nothing_heavy():
    script = "import sys; from fewtab.cli.main import build_parser; build_parser(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pyarrow", "pydantic", "torch", "prefect", "mlflow"} & set(modules.split())
