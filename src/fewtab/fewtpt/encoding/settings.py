"""How a table and its text are shown to the model."""

from dataclasses import dataclass, field
from typing import Literal

from fewtab.settings import Settings


@dataclass(frozen=True)
class EncodingSettings(Settings):
    layout: Literal["separate", "linearised"] = field(default="separate", doc="the paper's is linearised")
    match_features: bool = True
    max_cells: int = field(default=320, doc="a larger table is cut down to the rows and columns that the text is about")
    cell_tokens: int = field(default=16, doc="of a cell that BERT reads; matching reads on")

    def __post_init__(self) -> None:
        self.between(4, 2048, "max_cells")
        self.between(1, 48, "cell_tokens")
