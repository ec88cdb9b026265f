"""The `authoring` section of params.yaml."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fewtab.settings import Settings

WRITER = Path("models/question-writer")


@dataclass(frozen=True)
class WriterSettings(Settings):
    """Fine-tuning the model that writes questions."""

    checkpoint: str = field(
        default="Langboat/mengzi-t5-base", doc="a T5-type model in the tables' language: a hub name or a folder"
    )
    epochs: float = 3.0
    batch_size: int = 16
    learning_rate: float = 3e-4
    max_tokens: int = field(default=256, doc="of an answer with its passage")
    seed: int = 0

    def __post_init__(self) -> None:
        self.at_least(0.001, "epochs")
        self.at_least(1, "batch_size")
        self.between(1e-8, 1, "learning_rate")
        self.at_least(32, "max_tokens")
        self.at_least(0, "seed")


@dataclass(frozen=True)
class DraftSettings(Settings):
    """How many candidates a review sheet holds."""

    tables: int = field(default=100, doc="from the corpus's set-aside share")
    questions: int = field(default=4, doc="for each table; they serve QA and selection")
    statements: int = field(default=3, doc="for each table; verification")
    mentions: int = field(default=2, doc="for each table; schema detection")
    seed: int = 0

    def __post_init__(self) -> None:
        self.at_least(1, "tables")
        self.between(0, 100, "questions", "statements", "mentions")


@dataclass(frozen=True)
class AuthoringSettings(Settings):
    """A benchmark from your own corpus. `dvc repro` does not use this section."""

    reading_data: tuple[str, ...] = field(
        default=(), doc="SQuAD, CMRC 2018 or DuReader files for the question writer to learn from"
    )
    questions_by: Literal["templates", "writer"] = field(
        default="templates", doc="or writer, once train-question-writer has run"
    )
    folder: str = field(
        default="review", doc="one for each round: its sheet, the reviewers' copies and the examples that pass"
    )
    writer: WriterSettings = field(default_factory=WriterSettings)
    draft: DraftSettings = field(default_factory=DraftSettings)
