"""The trained program ranker, and the folder that holds it.

manifest.json  encoder.safetensors  tokenizer.json  network.safetensors  related.json
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import torch
from accelerate.utils import send_to_device
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from fewtab.artifacts import atomic, read_json, read_manifest, write_json, write_manifest
from fewtab.errors import FewtabError
from fewtab.fewtpt.ranking.decoding import Interpretation, interpret
from fewtab.fewtpt.ranking.features import Featurizer, Inputs
from fewtab.fewtpt.ranking.network import SketchNetwork, collate
from fewtab.fewtpt.ranking.settings import RankerSettings
from fewtab.nn.bert import BertShape
from fewtab.nn.calibration import IDENTITY, rescale
from fewtab.nn.hardware import device
from fewtab.nn.sentences import MOST_TOKENS, SentenceEncoder
from fewtab.programs.links import Link, find_links
from fewtab.programs.relation import Relation

FORMAT, VERSION = "program ranker", 1
SUBFOLDER = "programs"  # of a FewTPT folder
LONGEST_TEXT = 400  # characters

type LinkedText = tuple[str, Relation, Sequence[Link], bool]  # the last is true for a statement


@dataclass
class ProgramRanker:
    settings: RankerSettings
    featurizer: Featurizer
    network: SketchNetwork
    scaling: Sequence[float] = IDENTITY
    threshold: float = 0.5  # the least calibrated confidence of an answer that is given
    dev_scores: dict[str, float] = field(default_factory=dict)

    def guess(
        self, texts: Sequence[LinkedText], inputs: Sequence[Inputs], hide_related: Sequence[bool] = ()
    ) -> list[Interpretation]:
        """The likeliest outcome for each text, with its raw probability."""
        with torch.no_grad():
            logits = self.network(
                send_to_device(collate(inputs, self.featurizer.encoder.words, hide_related), device())
            )
        chances = {
            name: (part.sigmoid() if name == "absent" else part.softmax(-1)).cpu().numpy()
            for name, part in logits.items()
        }
        return [
            interpret({name: part[i] for name, part in chances.items()}, inputs[i], *text)
            for i, text in enumerate(texts)
        ]

    def read(self, text: str, relation: Relation, *, statement: bool = False) -> Interpretation:
        """What a question or statement means on this table. An answer under the threshold fails as "unsure"."""
        if len(text) > LONGEST_TEXT or not 0 < len(self.featurizer.encoder.vocabulary.split(text)[0]) <= MOST_TOKENS:
            return Interpretation(1.0, failure="unsupported")
        linked = [(text, relation, find_links(text, relation), statement)]
        (found,) = self.guess(linked, self.featurizer(linked))
        if found.result is None:  # a guess at the program would give a misleading reason
            return replace(found, failure="unsure") if found.confidence < 0.4 else found
        (confidence,) = rescale([found.confidence], self.scaling)
        return replace(found, confidence=confidence, failure="unsure" if confidence < self.threshold else None)

    def save(self, folder: Path) -> None:
        encoder = self.featurizer.encoder
        with atomic(folder) as partial:
            partial.mkdir()
            encoder.save(partial)
            save_file(self.network.state_dict(), partial / "network.safetensors")
            write_json(partial / "related.json", self.featurizer.related)
            facts = {name: getattr(self, name) for name in ("scaling", "threshold", "dev_scores")}
            write_manifest(
                partial, FORMAT, VERSION, settings=asdict(self.settings), encoder=asdict(encoder.shape), **facts
            )

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, FORMAT, VERSION)
        settings = RankerSettings(**manifest["settings"])
        try:
            encoder = SentenceEncoder.load(folder, BertShape(**manifest["encoder"]), settings.encoder_layers)
            network = SketchNetwork(encoder.shape.width, settings.width, settings.layers)
            network.load_state_dict(load_file(folder / "network.safetensors"))
        except (OSError, SafetensorError, ValueError, RuntimeError) as error:
            raise FewtabError(f"{folder}: the model's files are damaged: {error}") from error
        featurizer = Featurizer(encoder, read_json(folder / "related.json"))
        facts = (manifest[name] for name in ("scaling", "threshold", "dev_scores"))
        return cls(settings, featurizer, network.to(device()).eval(), *facts)
