"""The `check` stage. It writes each stage's stamp, a file that DVC depends on for what it cannot track itself:
the code that the stage imports, its settings with their defaults, the user's files and the model registry."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fewtab import paths
from fewtab.artifacts import read_json, write_json
from fewtab.hashing import content_hash, files_under, json_hash, source_file, source_hashes
from fewtab.pipeline.inputs import user_code, user_files
from fewtab.pipeline.params import load_params
from fewtab.pipeline.tracking.store import relocate, shared_store, store_lock
from fewtab.pipeline.workspace import check_version, output_paths, refuse_unmerged
from fewtab.yaml_file import read_yaml

# These packages report on data and models and never change them, so editing them rebuilds and retrains nothing.
REPORTING = ("fewtab.reports", "fewtab.pipeline.tracking")


def stages() -> dict[str, dict[str, Any]]:
    """The stages of dvc.yaml that have a flow."""
    declared = read_yaml(Path("dvc.yaml"))["stages"]
    return {name: stage for name, stage in declared.items() if source_file(f"flows.{name}")}


def write_stamps() -> None:
    check_version(paths.home())
    params = load_params()
    with store_lock():
        relocate(paths.home())
    sys.path.insert(0, str(paths.home()))
    files = {key: [cached_content_hash(path) for path in found] for key, found in user_files(params).items()}
    learners, modules = user_code(params), set()
    for name, stage in stages().items():
        sections = stage.get("params", [])
        only_reports = all(Path(path).is_relative_to(paths.REPORTS) for path in output_paths(stage))
        roots = [f"flows.{name}", *(learners if "grid" in sections else ())]
        code = source_hashes(*roots, skip=() if only_reports else REPORTING)
        stamp = {
            "code": code,
            "settings": {section: asdict(getattr(params, section)) for section in sections},
            "files": {key: hashes for key, hashes in files.items() if key.partition(".")[0] in sections},
            "registry": shared_store() if "fewtab.pipeline.tracking.registry" in code else "",
        }
        write_json(paths.STAMPS / f"{name}.json", stamp)
        modules |= set(code)
    refuse_unmerged(modules)


def cached_content_hash(path: Path) -> str:
    """`content_hash`, computed again only after a name, size or time has changed: a crawl can be many gigabytes."""
    listing = json_hash([(file, (stat := file.stat()).st_size, stat.st_ctime_ns) for file in files_under(path)])
    cached = paths.home() / paths.STATE / "hashes" / f"{json_hash(path)}.json"
    if not cached.is_file() or read_json(cached)["listing"] != listing:
        write_json(cached, {"listing": listing, "content": content_hash(path)})
    return read_json(cached)["content"]
