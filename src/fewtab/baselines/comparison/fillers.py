"""Compares fillers: each trains for the same time on the English sets, and is then scored and timed."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from fewtab.baselines.comparison.experiment import Experiment
from fewtab.baselines.comparison.settings import FillerComparisonSettings, FillerName
from fewtab.baselines.filling.rules import copy_sentence
from fewtab.baselines.filling.seq2seq import Bert2Bert, LSTMFiller
from fewtab.baselines.filling.t5 import T5Filler
from fewtab.baselines.filling.tapas import TapasFiller
from fewtab.datasets.fill.store import read_language, read_split, set_languages
from fewtab.errors import FewtabError
from fewtab.hashing import code_hash, content_hash
from fewtab.mucef.filler import Filler, Network
from fewtab.mucef.model import MuCeF, architecture_named
from fewtab.mucef.settings import MucefSettings
from fewtab.mucef.training import train_network
from fewtab.nn.loop import Log
from fewtab.nn.published import load_bert
from fewtab.problems.fill import FillExample, guesses, score

type Row = dict[str, Any]  # of the results table: a set, a model, and its figures
_TITLES = {"thesis": "the thesis's MuCeF", "copier": "copier", "copier-no-metadata": "copier without metadata"}


def untrained(
    name: FillerName, backbone: str, settings: FillerComparisonSettings, examples: Sequence[FillExample]
) -> tuple[str, Network]:
    """The model's title in the results table, and the model, prepared for training on `examples`."""
    match name:
        case "t5":
            return f"T5 ({settings.t5})", T5Filler(settings.t5)
        case "lstm":
            return "LSTM seq2seq", LSTMFiller(load_bert(backbone, 1)[1])
        case "bert2bert":
            return "BERT2BERT", Bert2Bert(*load_bert(backbone, settings.layers)).as_pointer(examples)
        case "tapas":
            tapas = TapasFiller(*load_bert(backbone, settings.layers), settings.tapas)
            return f"TAPAS ({tapas.origin})", tapas.as_pointer(examples)
    architecture = architecture_named(name.removesuffix("-no-metadata"))
    return _TITLES[name], architecture.from_backbone(backbone, settings.layers, "en", examples)


@dataclass(frozen=True)
class FillerExperiment(Experiment[FillerName]):
    """A filler's outcome is its rows of the results table."""

    data: Path
    mucef: MucefSettings
    settings: FillerComparisonSettings

    def rows(self, name: FillerName, log: Log | None = None) -> list[Row]:
        if name == "sentence":
            return self._score("copy the sentence", copy_sentence, timed=False)
        return self.train(name, log)

    def workspace_rows(self, model: Path) -> list[Row]:
        """The rows of the MuCeF that the pipeline has trained."""
        return self._score("the workspace's MuCeF", MuCeF.load(model).fill)

    @cached_property
    def _set_names(self) -> Sequence[str]:
        known = [name for name, language in set_languages(self.data).items() if language == "en"]
        if not known or set(self.settings.sets) - set(known):
            raise FewtabError(f"compare_fillers.sets: the English sets in {self.data} are {', '.join(known) or 'none'}")
        return self.settings.sets or known

    @cached_property
    def _data_hash(self) -> str:
        return content_hash(self.data)

    def _dependencies(self, name: FillerName) -> list[Any]:
        settings = asdict(replace(self.settings, models=(), sets=tuple(self._set_names)))
        return [name, self._data_hash, code_hash(__name__), asdict(self.mucef), settings]

    def _train(self, name: FillerName, state: Path, log: Log | None) -> list[Row]:
        def shown(examples: Sequence[FillExample]) -> list[FillExample]:
            return [example.without_metadata() if name.endswith("-no-metadata") else example for example in examples]

        examples, training = shown(read_language(self.data, "en", "train")), self.mucef.en
        if rate := getattr(self.settings.learning_rates, name, None):  # the copier keeps the rates of mucef.en
            training = replace(training, learning_rate=rate, backbone_learning_rate=rate)
        torch.manual_seed(self.mucef.seed)
        title, network = untrained(name, training.backbone, self.settings, examples)
        spent = train_network(network, examples, training, self.mucef, state, log, seconds=60 * self.settings.minutes)
        budget = {"minutes": spent["seconds"] / 60, "steps": int(spent["steps"])}
        return [row | budget for row in self._score(title, lambda examples: network.fill(shown(examples)))]

    def _score(self, title: str, filler: Filler, *, timed: bool = True) -> list[Row]:
        rows = []
        for name in self._set_names:
            examples, start = read_split(self.data, name, self.settings.split), time.perf_counter()
            filled = filler([replace(example, values=()) for example in examples])
            speed = {"examples_a_second": len(examples) / (time.perf_counter() - start)} if timed else {}
            rows.append({"set": name, "model": title, **score(examples, guesses(filled)), **speed})
        return rows
