"""Creates a workspace from the template files that the wheel carries, and upgrades one that an earlier fewtab made.

The copied flows and tasks import the library, so they work only with the version that they came from. `fewtab.lock`
records that version and each copied file's hash, which also shows what the user has edited since.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fewtab import paths
from fewtab.artifacts import atomic, read_json, write_json
from fewtab.errors import FewtabError
from fewtab.hashing import file_hash
from fewtab.pipeline.params import load_params, read_sections, render_params
from fewtab.yaml_file import read_yaml

CONFIG_FILES = ("dvc.yaml", "stage.sh", "prefect.yaml", "prefect.toml", ".gitignore", ".dvc/config", ".dvc/.gitignore")
RECORD = "fewtab.lock"


@dataclass(frozen=True)
class Template:
    """A version of fewtab, and the hash of each file that it copies into a workspace."""

    version: str
    files: dict[str, str]

    @property
    def release(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", self.version)[:3]]


@dataclass
class Upgrade:
    """What `upgrade_workspace` did, as lists of file names."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)  # kept; the template's file has not changed
    unmerged: list[str] = field(default_factory=list)  # kept; the template's changed file is beside it as NAME.new
    unused: list[str] = field(default_factory=list)  # edited and kept; the template no longer has it


def template_folder() -> Path:
    packaged = Path(__file__).parent / "files"
    return packaged if packaged.is_dir() else Path(__file__).parents[3]  # in a checkout, the checkout itself


def installed_template() -> Template:
    folder = template_folder()
    modules = [str(path.relative_to(folder)) for name in ("flows", "tasks") for path in (folder / name).rglob("*.py")]
    return Template(version("fewtab"), {name: file_hash(folder / name) for name in sorted([*CONFIG_FILES, *modules])})


def recorded_template(workspace: Path) -> Template:
    """The template that a workspace was made from, or last upgraded to."""
    if (workspace / "src/fewtab/__init__.py").is_file():  # a checkout, whose files git keeps in step with the library
        return installed_template()
    if not (workspace / "stage.sh").is_file():
        raise FewtabError(f"{workspace} is not a workspace (it has no stage.sh); `fewtab init DIR` creates one")
    record = workspace / RECORD
    try:  # 0.1.0 wrote no record
        return Template(**read_json(record if record.exists() else Path(__file__).with_name("workspace-0.1.0.json")))
    except TypeError:
        raise FewtabError(f"{record}: expected the keys `version` and `files`; restore it from git") from None


def check_version(workspace: Path) -> None:
    recorded, installed = recorded_template(workspace), installed_template()
    refuse_downgrade(recorded, installed)
    if recorded != installed:
        maker = f"fewtab {recorded.version}" if recorded.version != installed.version else "another build of fewtab"
        raise FewtabError(
            f"this workspace was made by {maker}, and {installed.version} is installed: run `fewtab upgrade` in it"
        )


def refuse_downgrade(recorded: Template, installed: Template) -> None:
    if recorded.release > installed.release:
        raise FewtabError(f"this workspace needs fewtab {recorded.version}, and {installed.version} is installed")


def refuse_unmerged(modules: Iterable[str]) -> None:
    """Stops before a flow or task runs that `fewtab upgrade` kept for its edits and that still has a NAME.new."""
    files = {module.partition(":")[0].replace(".", "/") + ".py" for module in modules}
    if unmerged := sorted(name for name in files if (paths.home() / f"{name}.new").is_file()):
        advice = "{0} has your edits, but is from an earlier fewtab: redo them in {0}.new, then `mv {0}.new {0}`"
        raise FewtabError("\n".join(map(advice.format, unmerged)))


def create_workspace(folder: Path, preset: str, data: Path | None) -> None:
    if shutil.which("git") is None:
        raise FewtabError("git is not installed, and DVC needs it")
    template, source = installed_template(), template_folder()
    contents = {name: (source / name).read_bytes() for name in template.files}
    contents[str(paths.PARAMS)] = preset_text(preset, data).encode()

    names = {Path(name).parts[0] for name in (*contents, RECORD) if name != ".gitignore"}
    # DVC empties a stage's output folder before it runs the stage, so those must not hold the user's files either.
    outputs = [path for stage in read_yaml(source / "dvc.yaml")["stages"].values() for path in output_paths(stage)]
    names |= {str(paths.REPORTS), *(path for path in outputs if path.startswith(("data/", "models/")))}
    if taken := sorted(name for name in names if os.path.lexists(folder / name)):
        raise FewtabError(f"{folder} already has {', '.join(taken)}; nothing was written")

    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("ab") as file:  # only .gitignore can be there already
            file.write(b"\n" + content if file.tell() else content)
    write_json(folder / RECORD, asdict(template))
    link_command(folder)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)


def upgrade_workspace(workspace: Path) -> Upgrade:
    """Brings the copied files to the installed version. It changes no edited file, and can be run again if killed."""
    old, new, upgrade = recorded_template(workspace), installed_template(), Upgrade()
    refuse_downgrade(old, new)
    add_missing_sections(workspace / paths.PARAMS)
    for name in sorted(old.files | new.files):
        path, before, after = workspace / name, old.files.get(name), new.files.get(name)
        now = file_hash(path) if path.exists() else None
        if now == after:
            continue
        if after is None and now == before:
            path.unlink()
            upgrade.removed.append(name)
        elif after is None:
            upgrade.unused.append(name)
        elif now in (before, None):
            copy_from_template(name, path)
            upgrade.written.append(name)
        elif before == after:
            (upgrade.unmerged if (workspace / f"{name}.new").exists() else upgrade.edited).append(name)
        else:
            copy_from_template(name, workspace / f"{name}.new", keep_earlier=True)
            upgrade.unmerged.append(name)
    link_command(workspace)
    if old != new:
        write_json(workspace / RECORD, asdict(new))
    return upgrade


def copy_from_template(name: str, target: Path, keep_earlier: bool = False) -> None:
    source = template_folder() / name
    if keep_earlier and target.exists() and (found := file_hash(target)) != file_hash(source):
        target.rename(f"{target}.{found}")  # it may hold a merge that the user has begun
    with atomic(target) as partial:
        shutil.copyfile(source, partial)


def add_missing_sections(params: Path) -> None:
    """Adds each section that dvc.yaml names and params.yaml lacks: empty, so that its keys take defaults, or in a
    workspace of generated data as the demo has it."""
    stages, present = read_yaml(template_folder() / "dvc.yaml")["stages"], read_sections(params)
    demo = read_sections(preset_file("demo"))
    preset = demo if (present.get("datasets") or {}).get("names") == demo["datasets"]["names"] else {}
    names = [name for stage in stages.values() for name in stage.get("params", ())]
    if missing := {name: preset.get(name, {}) for name in names if name not in present}:
        yaml = YAML()  # this kind of loader keeps comments
        yaml.preserve_quotes, yaml.width = True, sys.maxsize
        document = yaml.load(params)
        document.update(missing)
        with atomic(params) as partial:
            yaml.dump(document, partial)


def output_paths(stage: dict[str, Any]) -> list[str]:
    """The outputs of a stage in dvc.yaml, where each is a path or a mapping from a path to its options."""
    return [path for output in stage.get("outs", ()) for path in ([output] if isinstance(output, str) else output)]


def preset_file(preset: str) -> Path:
    """The file with a preset's differences from the defaults. The demo's is the checkout's params.yaml."""
    return template_folder() / (paths.PARAMS if preset == "demo" else f"presets/{preset}.yaml")


def preset_text(preset: str, data: Path | None) -> str:
    source = preset_file(preset)
    heading = takewhile(lambda line: line.startswith("#"), source.read_text("utf-8").splitlines(keepends=True))
    if data and preset == "demo":
        raise FewtabError("the demo preset generates its own data; add --preset public to read --data")
    return "".join(heading) + "\n" + render_params(load_params(source, data_overrides(data) if data else {}))


def data_overrides(data: Path) -> dict[str, Any]:
    from fewtab.corpus.documents import find_page_sources

    if not data.is_dir():
        raise FewtabError(f"--data {data}: no such folder")
    data = data.resolve()
    return {"datasets.folder": str(data), "extract.sources": [str(source) for source in find_page_sources(data)]}


def link_command(workspace: Path) -> None:
    """Links to this installation's `fewtab`, so that stage.sh finds it when no environment is activated."""
    command, link = Path(sys.executable).with_name("fewtab"), workspace / paths.STATE / "bin" / "fewtab"
    if command.is_file():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(command)
