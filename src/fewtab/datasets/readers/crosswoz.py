"""CrossWOZ's databases of Beijing's sights, hotels and restaurants. Gives entities for the corpus."""

from fewtab.corpus.record import Entity
from fewtab.datasets.copies import LocalDataset
from fewtab.datasets.dataset import Dataset, join_values
from fewtab.datasets.settings import DatasetSettings

TOPICS = {"attraction": ("旅游", "景点"), "hotel": ("旅游", "酒店"), "restaurant": ("美食", "餐馆")}
_NOT_ATTRIBUTES = ("领域", "名称")  # the topic and the name


def read(copy: LocalDataset, settings: DatasetSettings) -> Dataset:
    entities = []
    for kind, topics in TOPICS.items():
        for name, facts in copy.json(f"data/crosswoz/database/{kind}_db.json"):
            cells = {key: join_values(value if isinstance(value, list) else [value]) for key, value in facts.items()}
            attributes = tuple((key, cell) for key, cell in cells.items() if cell and key not in _NOT_ATTRIBUTES)
            entities.append(Entity(name, attributes, "", topics, f"crosswoz-db/{kind}/{name}"))
    return Dataset(entities=entities)
