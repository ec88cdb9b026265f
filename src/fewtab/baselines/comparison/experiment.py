"""The runner that the comparisons of learners and of fillers share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewtab.artifacts import read_json, remove, write_json
from fewtab.hashing import json_hash
from fewtab.nn.loop import Log


@dataclass(frozen=True)
class Experiment[S](ABC):
    """Trains each system, of type S, once. It holds only paths and settings, so it can be sent to a worker.

    A system's folder is named for all that its training depends on. A stopped training resumes from there.
    """

    store: Path

    @abstractmethod
    def _dependencies(self, system: S) -> list[Any]:
        """The hashes and settings that the system's training depends on."""

    @abstractmethod
    def _train(self, system: S, state: Path, log: Log | None) -> Any:
        """Trains the system, with its checkpoints in `state`. Returns its outcome, as JSON data."""

    def folder(self, system: S) -> Path:
        return self.store / "models" / json_hash(self._dependencies(system))

    def outcome(self, system: S) -> Any:
        """What the system's training returned, or None if it has not finished."""
        path = self.folder(system) / "outcome.json"
        return read_json(path) if path.is_file() else None

    def train(self, system: S, log: Log | None = None) -> Any:
        if self.outcome(system) is None:
            folder = self.folder(system)
            write_json(folder / "outcome.json", self._train(system, folder / "state", log))
            remove(folder / "state")
        return self.outcome(system)
