"""Training other fillers for a stated time, and scoring and timing them beside the workspace's MuCeF."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from fewtab.artifacts import read_json, remove, write_json
from fewtab.baselines.filling.rules import copy_sentence
from fewtab.baselines.filling.seq2seq import Bert2Bert, LSTMFiller
from fewtab.baselines.filling.t5 import T5Filler
from fewtab.baselines.filling.tapas import TapasFiller
from fewtab.datasets.fill.store import read_language, read_split, set_languages
from fewtab.errors import FewtabError
from fewtab.hashing import code_hash, content_hash, json_hash
from fewtab.mucef.filler import Filler, Network
from fewtab.mucef.model import MuCeF, architecture_named
from fewtab.mucef.settings import ComparisonSettings, Contender, MucefSettings
from fewtab.mucef.training import train_network
from fewtab.nn.loop import Log
from fewtab.nn.published import load_bert
from fewtab.problems.fill import FillExample, guesses, score
from fewtab.reports.fill import Row


def english_sets(data: Path, settings: ComparisonSettings) -> dict[str, list[FillExample]]:
    known = [name for name, language in set_languages(data).items() if language == "en"]
    if not known or set(settings.sets) - set(known):
        raise FewtabError(f"compare_fillers.sets: the English sets in {data} are {', '.join(known) or 'none'}")
    return {name: read_split(data, name, settings.split) for name in settings.sets or known}


def _scored(name: str, filler: Filler, sets: Mapping[str, Sequence[FillExample]], **facts: Any) -> list[Row]:
    rows = []
    for set_name, examples in sets.items():
        start = time.perf_counter()
        filled = filler([replace(example, values=()) for example in examples])
        speed = {"examples_a_second": len(examples) / (time.perf_counter() - start)} if facts else {}
        rows.append({"set": set_name, "model": name, **score(examples, guesses(filled)), **facts, **speed})
    return rows


def untrained(
    name: Contender, backbone: str, settings: ComparisonSettings, examples: Sequence[FillExample]
) -> tuple[str, Network]:
    """The model, and what the table calls it."""
    if name == "t5":
        return f"T5 ({settings.t5})", T5Filler(settings.t5)
    if name == "lstm":
        return "LSTM seq2seq", LSTMFiller(load_bert(backbone, 1)[1])
    if name == "bert2bert":
        return "BERT2BERT", Bert2Bert(*load_bert(backbone, settings.layers)).as_pointer(examples)
    if name == "tapas":
        tapas = TapasFiller(*load_bert(backbone, settings.layers), settings.tapas).as_pointer(examples)
        return f"TAPAS ({tapas.origin})", tapas
    titles = {"thesis": "the thesis's MuCeF", "copier": "copier", "copier-no-metadata": "copier without metadata"}
    return titles[name], architecture_named(name.partition("-")[0]).from_backbone(
        backbone, settings.layers, "en", examples
    )


def run_contender(
    name: Contender, data: Path, mucef: MucefSettings, settings: ComparisonSettings, kept: Path, log: Log
) -> list[Row]:
    """Its rows of the table. They, and a killed run's checkpoints, are kept under `kept`."""
    sets = english_sets(data, settings)
    if name == "sentence":
        return _scored("copy the sentence", copy_sentence, sets)
    inputs = [content_hash(data), code_hash(__name__), asdict(mucef), asdict(replace(settings, models=()))]
    folder = kept / json_hash([name, inputs])
    if (folder / "rows.json").is_file():
        return read_json(folder / "rows.json")

    examples = read_language(data, "en", "train")
    if name == "copier-no-metadata":
        examples = [example.without_metadata() for example in examples]
        sets = {set_name: [example.without_metadata() for example in own] for set_name, own in sets.items()}
    torch.manual_seed(mucef.seed)
    title, network = untrained(name, mucef.en.backbone, settings, examples)
    rate = getattr(settings.learning_rates, name, None)  # the copier keeps those of mucef.en
    own = replace(mucef.en, learning_rate=rate, backbone_learning_rate=rate) if rate else mucef.en
    spent = train_network(network, examples, own, mucef, folder / "state", log, seconds=60 * settings.minutes)
    rows = _scored(title, network.fill, sets, minutes=spent["seconds"] / 60, steps=int(spent["steps"]))
    write_json(folder / "rows.json", rows)
    remove(folder / "state")
    return rows


def run_mucef(data: Path, model: Path, settings: ComparisonSettings) -> list[Row]:
    return _scored("the workspace's MuCeF", MuCeF.load(model).fill, english_sets(data, settings), minutes="")
