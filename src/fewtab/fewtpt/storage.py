"""Saves and loads a FewTPT model folder: `manifest.json`, `model.safetensors` and `tokenizer.json`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding import features
from fewtab.fewtpt.encoding.encoder import Encoder
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.model import FewTPT
from fewtab.fewtpt.settings import EncodingSettings, ModelSettings
from fewtab.fewtpt.table_model import current_name
from fewtab.nn.bert import BertShape
from fewtab.nn.card import ModelCard
from fewtab.nn.hardware import device
from fewtab.nn.vocabulary import Vocabulary
from fewtab.retrieval.idf import IDF

FORMAT, VERSION = "FewTPT", 2


def save_model(inference: InferenceModel, folder: Path) -> None:
    """Writes the folder whole or not at all."""
    model, encoder = inference.model, inference.encoder
    with atomic(folder) as partial:
        partial.mkdir()
        save_file({**model.state_dict(), "idf": torch.from_numpy(encoder.idf.weights)}, partial / "model.safetensors")
        encoder.vocabulary.tokenizer.save(str(partial / "tokenizer.json"))
        write_manifest(
            partial,
            FORMAT,
            VERSION,
            model=asdict(model.settings),
            backbone=asdict(model.shape),
            heads={task: {"labels": model.head(task).labels} for task in model.heads},
            feature_version=features.version(),
            calibration=inference.calibration,
            no_answer_threshold=inference.no_answer_threshold,
            card=inference.card.to_json(),
        )


def load_model(folder: Path) -> InferenceModel:
    """Loads a folder of this or an earlier version, with the heads that it has. It needs no backbone or network."""
    manifest = read_manifest(folder, FORMAT, VERSION)
    try:
        weights = load_file(folder / "model.safetensors")
        if manifest["version"] == 1:
            _upgrade_version_1(manifest, weights)
        if manifest["feature_version"] > features.version() or manifest["heads"].keys() - HEADS.keys():
            raise FewtabError(f"{folder}: its heads or features need a newer fewtab")
        settings = ModelSettings(**{**manifest["model"], "encoding": EncodingSettings(**manifest["model"]["encoding"])})
        vocabulary = Vocabulary(Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes()))
        encoder = Encoder(settings.encoding, vocabulary, IDF(weights.pop("idf").numpy()))
        labels = {task: head["labels"] for task, head in manifest["heads"].items()}
        model = FewTPT(settings, BertShape(**manifest["backbone"]), labels)
        _add_newer_features(model, weights, manifest["feature_version"])
        model.load_state_dict(weights)
        calibration = {task: tuple(scaling) for task, scaling in manifest["calibration"].items()}
        threshold, card = manifest["no_answer_threshold"], ModelCard.from_json(manifest["card"])
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise FewtabError(f"{folder}: the model's files are damaged: {' '.join(str(error).split())[:300]}") from error
    model.backbone.freeze(settings.layers)
    return InferenceModel(model.to(device()).eval(), encoder, calibration, threshold, card)


def _upgrade_version_1(manifest: dict[str, Any], weights: dict[str, torch.Tensor]) -> None:
    """Gives version 1's fields and tensors their present names, in place."""
    heads: dict[str, Any] = {task: {"labels": []} for task in ("qa", "selection", "schema", "verification")}
    manifest["heads"] = heads | {"classification": {"labels": manifest["labels"]}}
    manifest |= {"feature_version": 1, "no_answer_threshold": manifest["least_answerable"]}
    for name in list(weights):
        weights["idf" if name == "rarity" else current_name(name)] = weights.pop(name)


def _add_newer_features(model: FewTPT, weights: dict[str, torch.Tensor], stored_version: int) -> None:
    """Gives zero weights to the features that were added after the model was saved, so it predicts as it did.

    A module that reads features lists them in `feature_inputs`: {tensor name: (first input column, feature names)}.
    """
    for prefix, module in model.named_modules():
        for name, (start, names) in getattr(module, "feature_inputs", {}).items():
            key = f"{prefix}.{name}".lstrip(".")
            for column, feature in enumerate(names, start):
                if features.ADDED_IN_VERSION.get(feature, 1) > stored_version:
                    before, after = weights[key].tensor_split([column], dim=-1)
                    weights[key] = torch.cat([before, before.new_zeros(*before.shape[:-1], 1), after], dim=-1)
