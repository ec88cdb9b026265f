"""KdConv: conversations with sentences linked to facts. Gives entities for the corpus and `verification-kdconv`."""

import zlib
from collections import defaultdict
from random import Random

from fewtab.corpus.record import Entity, plain_name
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import SPLITS, Dataset, LabelledSet, Split, join_values
from fewtab.datasets.settings import DatasetSettings
from fewtab.problems.example import Example
from fewtab.synthesis.swaps import Mention, Subject, swapped_statements

TOPICS = {"film": ("娱乐", "影视"), "music": ("娱乐", "音乐"), "travel": ("旅游", "景点")}
DESCRIPTION = "Information"


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    entities = []
    held: set[str] = set()
    examples: dict[Split, list[Example]] = {split: [] for split in SPLITS}
    rng = Random(f"kdconv {settings.seed}")
    for domain, topics in TOPICS.items():
        subjects = _subjects(copy, domain)
        for subject in subjects:
            text = "".join(subject.facts.pop(DESCRIPTION, ()))
            attributes = tuple((key, join_values(values)) for key, values in subject.facts.items())
            entities.append(Entity(subject.name, attributes, text, topics, f"kdconv/{domain}/{subject.name}"))
        for split in SPLITS:
            share = [subject for subject in subjects if _split(subject.name) == split and subject.mentions]
            examples[split] += swapped_statements(share, rng)
            held.update(subject.name for subject in share if split != "train")
    train, dev, query = examples.values()
    labelled = LabelledSet("verification-kdconv", "verification", "KdConv", train, dev, query)
    return Dataset([labelled], entities=entities, held_out_entities=frozenset(held))


def _split(name: str) -> Split:
    """The split of an entity, by a hash of its name, since entities recur across upstream's splits and domains."""
    tenth = zlib.crc32(plain_name(name).encode()) % 10
    return "query" if tenth < 2 else "dev" if tenth == 2 else "train"


def _subjects(copy: LocalDataset, domain: str) -> list[Subject]:
    triples = []
    if domain == "travel":
        triples = [triple for facts in copy.json("data/travel/kb_travel.json").values() for triple in facts]
    mentions = defaultdict(list)
    for part in ("dev", "test"):
        for dialogue in copy.json(f"data/{domain}/{part}.json"):
            for message in dialogue["messages"]:
                used = {(fact["name"], fact["attrname"], fact["attrvalue"]): None for fact in message.get("attrs", ())}
                triples += used
                if len(used) == 1:  # the table could not vouch for a sentence's other facts
                    name, attribute, value = next(iter(used))
                    mentions[name].append(Mention(message["message"].strip(), attribute, value.strip()))
    subjects: dict[str, Subject] = {}
    for name, attribute, value in triples:
        values = subjects.setdefault(name, Subject(name, plain_name(name), {}, mentions[name])).facts.setdefault(
            attribute, []
        )
        if value.strip() not in values:
            values.append(value.strip())
    return list(subjects.values())
