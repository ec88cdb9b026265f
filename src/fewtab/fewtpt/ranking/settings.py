"""The `programs` section of params.yaml."""

from dataclasses import dataclass, field

from fewtab.settings import Settings


@dataclass(frozen=True)
class RankerSettings(Settings):
    encoder: str = field(
        default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        doc="a BERT that embeds sentences, by name or folder; it stays frozen",
    )
    encoder_layers: int = 12
    width: int = 128
    layers: int = field(default=4, doc="over the question's tokens, the columns and the links")
    examples: int = field(
        default=64_000, doc="generated questions and statements; a thirtieth as many more are for dev"
    )
    corpus_share: float = field(default=0.2, doc="of the tables asked about; the rest are generated business tables")
    steps: int = field(default=7000, doc="0 trains no ranker, and `ask` then only finds cells")
    batch_size: int = 32
    learning_rate: float = 2e-3
    precision: float = field(
        default=0.97, doc="on dev data, of the answers that `ask` and `verify` are sure enough to give"
    )
    checkpoint_seconds: float = 60
    seed: int = 0

    def __post_init__(self) -> None:
        self.at_least(1, "encoder_layers", "layers", "batch_size")
        self.at_least(30, "examples")
        self.at_least(0, "steps", "checkpoint_seconds", "seed")
        self.between(0, 1, "corpus_share", "precision")
        self.between(1e-8, 1, "learning_rate")
        if self.width < 8 or self.width % 8:
            raise ValueError(f"width must be a positive multiple of 8, not {self.width}")
