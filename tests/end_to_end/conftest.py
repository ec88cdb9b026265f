"""One tiny workspace for all the pipeline tests, made by a fewtab that was installed from its wheel."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from mlflow import MlflowClient

from fewtab.pipeline.params import overridden, read_sections
from fewtab.pipeline.servers import free_port
from fewtab.usage_reporting import OFF

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = Path(sys.executable).parent
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
TINY = {
    "datasets.sample_tables": 64,
    "crawl.sample_pages": 20,
    "validate.min_tables": 10,
    "pretrain": {"steps": 4, "tables_per_batch": 2, "model": {"width": 16, "cell_layers": 1}},
    "fewtud.dev_examples": 20,
    "grid": {"draws": 1, "shots": [0, 1], "sets": ["qa"]},
    "adapt": {"min_steps": 1, "max_steps": 2},
    "fit": {"min_steps": 1, "max_steps": 5, "batch_size": 4},
    "mucef.zh": {"steps": 3, "batch_size": 2},
    "cluster.workers": 1,
}


@dataclass
class Workspace:
    folder: Path
    bin: Path  # of the environment that fewtab was installed in
    variables: dict = field(default_factory=dict)

    @property
    def env(self):
        """A user's shell: no environment activated, and none of the tools' variables set."""
        kept = {k: v for k, v in os.environ.items() if k not in OFF and not k.startswith(("PREFECT_", "MLFLOW_"))}
        path = [entry for entry in os.environ["PATH"].split(os.pathsep) if not Path(entry, "fewtab").exists()]
        return (
            kept
            | {"PATH": os.pathsep.join(path), "PREFECT_HOME": str(self.folder.parent / "prefect-home")}
            | self.variables
        )

    @property
    def mlflow(self):
        return MlflowClient(f"sqlite:///{self.folder / 'mlflow.db'}")

    def run(self, tool, *arguments, fails=False):
        command = [self.bin / tool if tool in ("fewtab", "python") else TOOLS / tool, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=1500)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def commit(self):
        for arguments in (["add", "."], ["commit", "--quiet", "--message", "Work"]):
            subprocess.run([*GIT, *arguments], cwd=self.folder, check=True)

    def set(self, overrides):
        path = self.folder / "params.yaml"
        path.write_text(json.dumps(overridden(read_sections(path), overrides)))


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Installs fewtab alone into a new environment that borrows its dependencies from this one."""

    def install(requirement):
        folder = tmp_path_factory.mktemp("venv")
        venv.create(folder)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
        subprocess.run([folder / "bin/python", "-m", "pip", "install", *options, requirement], check=True)
        return folder / "bin"

    return install


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The checkout as it stands, uncommitted changes included, as a git repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    subprocess.run([*GIT, "init", "--quiet", folder], check=True)
    for arguments in (["add", "."], ["commit", "--quiet", "--message", "Snapshot"]):
        subprocess.run([*GIT, "--git-dir", folder / ".git", "--work-tree", ".", *arguments], cwd=CHECKOUT, check=True)
    return folder


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=CHECKOUT, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def create_workspace(tmp_path_factory, tiny_backbone):
    def create(bin):
        workspace = Workspace(tmp_path_factory.mktemp("user") / "my 表格", bin)
        workspace.folder.mkdir()
        workspace.run("fewtab", "init", ".")
        workspace.set(TINY | dict.fromkeys(("pretrain.model.backbone", "mucef.zh.backbone"), str(tiny_backbone)))
        settings = workspace.folder / "prefect.toml"
        settings.write_text(settings.read_text().replace(":4200", f":{free_port()}"))
        workspace.commit()
        return workspace

    return create


@pytest.fixture(scope="session")
def workspace(create_workspace, install, wheel):
    """After one whole `dvc repro`. Tests leave it up to date."""
    workspace = create_workspace(install(wheel))
    workspace.run("dvc", "repro")
    return workspace
