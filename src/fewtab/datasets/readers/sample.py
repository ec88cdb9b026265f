"""The demo's generated sets, which stand in for the five headline sets."""

from collections.abc import Callable, Iterable

from fewtab.datasets.carving import carve_dev
from fewtab.datasets.dataset import GENERATED_SAMPLE, Dataset, LabelledSet
from fewtab.datasets.settings import DatasetSettings
from fewtab.problems.example import Example, Label, TaskName
from fewtab.synthesis.sample import LabelledTable, labelled_sample

_LABELS: dict[TaskName, Callable[[LabelledTable], Iterable[tuple[str, Label]]]] = {
    "qa": lambda sample: sample.questions,
    "verification": lambda sample: sample.statements,
    "selection": lambda sample: [(text, True) for text, _ in sample.questions],
    "schema": lambda sample: sample.mentions,
    "classification": lambda sample: [("", sample.domains)],
}


def generate(settings: DatasetSettings) -> Dataset:
    samples = labelled_sample(settings.seed, settings.sample_tables)
    domains = tuple(dict.fromkeys(domain for sample in samples for domain in sample.domains))
    sets = []
    for task, labels_of in _LABELS.items():
        splits: dict[str, list[Example]] = {"train": [], "query": []}
        for sample in samples:
            for number, (text, label) in enumerate(labels_of(sample)):
                query_id = f"{sample.id}-{number}" if task == "selection" else ""
                splits[sample.split].append(Example(sample.table, text, label, query_id, "generated"))
        classes = domains if task == "classification" else ()
        sets.append(LabelledSet(task, task, GENERATED_SAMPLE, splits["train"], query=splits["query"], labels=classes))
    return Dataset(carve_dev(sets, settings.dev_examples, settings.seed))
