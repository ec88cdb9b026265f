"""Where a workspace keeps each artifact. Stages run in the workspace, so the constants are relative to it."""

import os
import socket
from pathlib import Path

PARAMS = Path("params.yaml")

DATASETS = Path("data/datasets")
RAW = Path("data/raw")
EXTRACTED = Path("data/extracted")
HOLDOUT = Path("data/holdout")
TPC = Path("data/tpc")
FEWTUD = Path("data/fewtud")
GRID = Path("data/grid")
FILL = Path("data/fill")

MODELS = Path("models")
PRETRAINED = MODELS / "pretrained"
PROGRAMS = MODELS / "programs"
FEWTPT = MODELS / "fewtpt"
MUCEF = MODELS / "mucef"

REPORTS = Path("reports")
CORPUS_REPORT = REPORTS / "corpus"
VALIDATE_REPORT = REPORTS / "validate"
PRETRAIN_REPORT = REPORTS / "pretrain"
PROGRAMS_REPORT = REPORTS / "programs"
FEWTUD_REPORT = REPORTS / "fewtud"
GRID_REPORT = REPORTS / "grid"
FIT_REPORT = REPORTS / "fit"
REGISTER_REPORT = REPORTS / "register"
FILL_DATA_REPORT = REPORTS / "fill_data"
MUCEF_REPORT = REPORTS / "mucef"
FILL_REPORT = REPORTS / "fill"
REGISTER_MUCEF_REPORT = REPORTS / "register_mucef"
COMPARE_FILLERS_REPORT = REPORTS / "compare_fillers"

# Neither DVC nor git tracks this folder, so what a killed stage left in it is still there for the next attempt.
STATE = Path(".fewtab")
CHECKPOINTS = STATE / "checkpoints"
STUDY = STATE / "study"
STAMPS = STATE / "stamps"

HOME_VARIABLE = "FEWTAB_HOME"


def home() -> Path:
    """The user's workspace. It is the current folder, except in a deployment, whose stages run in another."""
    return Path(os.environ.get(HOME_VARIABLE) or Path.cwd())


def cache() -> Path:
    """The folder for downloads and indexes, which can all be fetched or built again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fewtab"


def place() -> str:
    """Identifies this machine and folder. DVC runs one stage at a time there, so any earlier run there has ended."""
    return f"{socket.gethostname()}:{Path.cwd()}"
