"""The `fewtud` and `grid` sections of params.yaml."""

import re
from dataclasses import dataclass, field
from typing import Literal

from fewtab.settings import Settings

DRAWS = 10  # stored with every set, and the same for every model
BUILT_IN_MODELS = ("fewtpt", "lexical")


@dataclass(frozen=True)
class BenchmarkSettings(Settings):
    dev_examples: int = field(
        default=400, doc="the most that a set keeps, spread over its dev tables; questions, for selection"
    )
    domain_tables: int = field(
        default=100, doc="the most of each domain in each split of the set that is drawn from the corpus"
    )
    seed: int = 0

    def __post_init__(self) -> None:
        self.at_least(1, "dev_examples", "domain_tables")


@dataclass(frozen=True)
class GridSettings(Settings):
    full: bool = field(
        default=False, doc="every set, every N and 10 draws, in place of N = 0, the smallest and the largest"
    )
    draws: int = field(default=3, doc="of the 10 stored draws; `full` takes them all")
    sets: tuple[str, ...] = field(
        default=(), doc="by name; if empty, the five headline sets and your own (`full`: every set)"
    )
    shots: tuple[int, ...] = field(default=(), doc="values of N to run in place of the task's own")
    split: Literal["query", "dev"] = field(default="query", doc="what is scored; choose settings on dev")
    # name -> "fewtpt", "lexical", or your own Learner as package.module:Class; "" leaves a model out
    models: dict[str, str] = field(default_factory=lambda: {"FewTPT": "fewtpt", "lexical": "lexical"})

    def __post_init__(self) -> None:
        self.between(1, DRAWS, "draws")
        if any(n < 0 for n in self.shots):
            raise ValueError(f"shots must be at least 0, not {min(self.shots)}")
        if not any(self.models.values()):
            raise ValueError("models must name at least one model")
        for name, entry in self.models.items():
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
                raise ValueError(f"models: a name is up to 64 ASCII letters, digits, _ and -, not {name!r}")
            if entry not in ("", *BUILT_IN_MODELS) and not re.fullmatch(r"\w+(\.\w+)*:\w+", entry):
                raise ValueError(f"models.{name} must be fewtpt, lexical or package.module:Class, not {entry!r}")
