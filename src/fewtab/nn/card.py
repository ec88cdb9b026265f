"""The model card: how a model was made and what it scored. A manifest stores it under `card`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class ModelCard:
    """Each training stage adds its fields with `dataclasses.replace`."""

    languages: list[str] = field(default_factory=lambda: ["zh"])  # of the texts that the model was trained on
    data: list[str] = field(default_factory=list)  # the names of the training sources
    generated_labels_only: bool = False  # true for the demo, whose scores mean nothing
    dev: dict[str, float] = field(default_factory=dict)  # scores on dev data, in percent
    pretrain: dict[str, Any] = field(default_factory=dict)  # FewTPT's pre-training settings
    pretrain_outcome: dict[str, float] = field(default_factory=dict)  # the last losses, and the tables seen
    fit: dict[str, Any] = field(default_factory=dict)  # the settings of FewTPT's `fit` stage
    mucef: dict[str, Any] = field(default_factory=dict)  # MuCeF's training settings
    finetuned: list[dict[str, Any]] = field(default_factory=list)  # one record for each `finetune`, oldest first

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Reads a manifest's `card`. A field that is absent or empty takes its default."""
        return cls(**{entry.name: stored[entry.name] for entry in fields(cls) if stored.get(entry.name)})

    def to_json(self) -> dict[str, Any]:
        """Leaves out the stages that have not run."""
        return {name: value for name, value in asdict(self).items() if value not in ({}, [])}

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """The training settings, by their section of params.yaml."""
        sections = {"pretrain": self.pretrain, "fit": self.fit, "mucef": self.mucef}
        return {name: section for name, section in sections.items() if section}
