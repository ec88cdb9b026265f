"""Fill examples in, a MuCeF folder out: each language trained, then calibrated on its dev data."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import torch

from fewtab.datasets.fill.store import is_sample, read_language, set_languages
from fewtab.errors import FewtabError
from fewtab.mucef.model import Checkpoint, MuCeF, architecture_named
from fewtab.mucef.settings import MucefSettings
from fewtab.mucef.training import train_network
from fewtab.nn.calibration import fit_scaling, least_confidence, rescale
from fewtab.nn.card import ModelCard
from fewtab.nn.loop import Log
from fewtab.problems.fill import Filled, FillExample, exact_match, guesses, is_exact

_DEV_EXAMPLES = 3000


def outcomes(examples: Sequence[FillExample], filled: Sequence[Sequence[Filled]]) -> tuple[list[float], list[bool]]:
    """Each cell's confidence, and whether it is exact."""
    cells = [
        pair for example, own in zip(examples, filled, strict=True) for pair in zip(example.values, own, strict=True)
    ]
    return [one.confidence for _, one in cells], [is_exact(value, one.value) for value, one in cells]


def _dev(data: Path, language: str) -> list[FillExample]:
    dev = read_language(data, language, "dev")
    return dev[:: len(dev) // _DEV_EXAMPLES + 1]


def _train(data: Path, language: str, settings: MucefSettings, checkpoints: Path, log: Log) -> MuCeF:
    own, examples, dev = settings.of(language), read_language(data, language, "train"), _dev(data, language)
    if not examples or not dev:
        raise FewtabError(f"{data}: there are {len(examples)} training and {len(dev)} dev examples in {language}")
    if not settings.metadata:
        examples = [example.without_metadata() for example in examples]
    torch.manual_seed(settings.seed)
    network = architecture_named(settings.architecture).start(own.backbone, own.layers, language, examples)
    train_network(network, examples, own, settings, checkpoints, log, by_size=settings.architecture == "thesis")
    checkpoint = Checkpoint(network, settings.architecture, settings.metadata)
    return MuCeF(
        {language: checkpoint},
        ModelCard(dev={f"dev_{language}_exact_match": calibrate(checkpoint, dev, settings.precision)}),
    )


def calibrate(checkpoint: Checkpoint, dev: Sequence[FillExample], precision: float) -> float:
    """Set a new checkpoint's scaling and threshold, and return its exact match. Easy generated texts must not make up
    for people's, so the precision has to hold on each kind."""
    filled = checkpoint.fill(dev)
    checkpoint.scaling, thresholds = fit_scaling(*outcomes(dev, filled)), []
    for origin in {example.origin for example in dev}:
        own = [at for at, example in enumerate(dev) if example.origin == origin]
        confidences, correct = outcomes([dev[at] for at in own], [filled[at] for at in own])
        thresholds.append(least_confidence(rescale(confidences, checkpoint.scaling), correct, precision))
    checkpoint.threshold = max(thresholds)
    return exact_match(dev, guesses(filled))


def fit_mucef(data: Path, out: Path, checkpoints: Path, settings: MucefSettings, log: Log) -> dict[str, float]:
    """Carries on from `checkpoints`, where a finished language stays. `dev_score` is the mean exact match."""
    model, done = MuCeF({}), 0
    scores: dict[str, float] = {}
    for language in sorted(set(set_languages(data).values())):
        finished = checkpoints / f"{language}-finished"
        if not finished.exists():

            def logged(step: int, losses: dict[str, float], language: str = language, done: int = done) -> None:
                log(
                    done + step,
                    {f"{language}_{name}": loss for name, loss in losses.items()} | {"loss": losses["loss"]},
                )

            _train(data, language, settings, checkpoints / language, logged).save(finished)
        trained = MuCeF.load(finished)
        model.checkpoints |= trained.checkpoints
        scores |= trained.card.dev
        done += settings.of(language).steps
    scores["dev_score"] = fmean(scores.values())
    model.card = ModelCard(
        list(model.checkpoints), list(set_languages(data)), is_sample(data), scores, mucef=asdict(settings)
    )
    model.save(out)
    return scores


def score_dev(model: Path, data: Path) -> dict[str, float]:
    """A trained model's `dev_score` on these sets' dev data."""
    filler, sets = MuCeF.load(model), (_dev(data, language) for language in set(set_languages(data).values()))
    return {"dev_score": fmean(exact_match(dev, guesses(filler.fill(dev))) for dev in sets)}
