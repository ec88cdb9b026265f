"""What DVC cannot see for itself: the code that a stage imports, defaults, and the user's files that it reads."""

import sys
from dataclasses import asdict
from pathlib import Path

from fewtab import paths
from fewtab.artifacts import read_json, write_json
from fewtab.hashing import content_hash, files_under, json_hash, source_file, source_hashes
from fewtab.pipeline.inputs import user_code, user_files
from fewtab.pipeline.params import load_params
from fewtab.pipeline.tracking.relocation import relocate
from fewtab.yaml_file import read_yaml


def stages() -> dict[str, list[str]]:
    """Each stage of dvc.yaml that has a flow, with the sections of params.yaml that it depends on."""
    declared = read_yaml(Path("dvc.yaml"))["stages"]
    return {name: stage.get("params", []) for name, stage in declared.items() if source_file(f"flows.{name}")}


def runnable() -> dict[str, list[str]]:
    """The stages, and the flows that are outside the default run."""
    study = ["compare_learners", "pretrain"]
    return stages() | {
        "compare_learners": study,
        "ablate_fewtpt": study,
        "compare_fillers": ["compare_fillers", "mucef"],
    }


def write_stamps() -> None:
    """The `check` stage."""
    params = load_params()
    relocate(paths.home())
    sys.path.insert(0, str(paths.home()))
    files = {key: [remembered_hash(path) for path in found] for key, found in user_files(params).items()}
    learners = user_code(params)
    for stage, sections in stages().items():
        stamp = {
            "code": source_hashes(f"flows.{stage}", *(learners if "grid" in sections else ())),
            "settings": {section: asdict(getattr(params, section)) for section in sections},
            "files": {key: hashes for key, hashes in files.items() if key.partition(".")[0] in sections},
        }
        write_json(paths.STAMPS / f"{stage}.json", stamp)


def remembered_hash(path: Path) -> str:
    """`content_hash`, read again only after a name, size or time has changed: a crawl can run to many gigabytes."""
    listing = json_hash([(file, (stat := file.stat()).st_size, stat.st_ctime_ns) for file in files_under(path)])
    note = paths.home() / paths.STATE / "hashes" / f"{json_hash(path)}.json"
    if not note.is_file() or read_json(note)["listing"] != listing:
        write_json(note, {"listing": listing, "content": content_hash(path)})
    return read_json(note)["content"]
