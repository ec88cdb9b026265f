"""FewTPT, or a neural baseline, in the few-shot grid."""

from collections.abc import Sequence
from functools import partial

from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.problems.example import Example, Predictor, TaskName

_REMEMBERED_EXAMPLES = 40_000  # a query set and the draws' support sets: about 1 GB


class FewTPTLearner:
    """Every draw starts from the same pre-trained model, whose frozen layers read each string once for all of them."""

    def __init__(self, pretrained: InferenceModel, settings: AdaptSettings) -> None:
        self.pretrained, self.settings = pretrained, settings
        self.pretrained.encoder.remember(_REMEMBERED_EXAMPLES)
        self.pretrained.known_evidence = {}

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        return partial(adapt(self.pretrained, {task: support}, labels, self.settings, seed).predict, task)
