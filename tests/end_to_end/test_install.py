import json
import zipfile

from fewtab.hashing import source_hashes
from fewtab.pipeline.stamps import REPORTING


def test_the_wheel_puts_only_fewtab_in_site_packages(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"fewtab"}
    for data in ("dvc.yaml", "prefect.yaml", "flows/pretrain.py", "tasks/gates.py", "presets/paper.yaml"):
        assert f"fewtab/pipeline/files/{data}" in names
    assert not [name for name in names if name.endswith(".pyc")]


def test_an_install_from_a_git_url_runs_the_same_code_as_the_checkout(create_workspace, install, repository):
    workspace = create_workspace(install(f"git+{repository.as_uri()}"))
    assert str(workspace.bin.parent) in workspace.run("python", "-c", "import fewtab; print(fewtab.__file__)")

    workspace.run("dvc", "repro", "datasets")

    assert (workspace.folder / "data/datasets/manifest.json").is_file()
    stamps = {path.stem: json.loads(path.read_text()) for path in (workspace.folder / ".fewtab/stamps").iterdir()}
    assert stamps["extract"]["code"] == source_hashes("flows.extract", skip=REPORTING)
    assert stamps["register"]["code"] == source_hashes("flows.register")
