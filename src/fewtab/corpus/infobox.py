"""The infobox type, which holds one entity's attributes and text, and its reader for JSON records."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, Self

from fewtab.corpus.fingerprints import Fingerprint, fingerprint_of_cells

_FIELDS = {
    "name": ("name", "title", "名称", "中文名"),
    "text": ("text", "summary", "description", "Information", "简介"),
    "topics": ("topics", "tags", "categories", "标签", "领域"),
}


class Infobox(NamedTuple):
    name: str
    attributes: dict[str, str]
    text: str
    topics: tuple[str, ...]
    source: str

    @classmethod
    def from_pairs(
        cls, name: str, pairs: Iterable[Iterable[str]], text: str, topics: Iterable[str], source: str
    ) -> Self:
        """Builds an infobox, leaving out empty attributes and joining the values of a repeated one."""
        values: dict[str, dict[str, None]] = {}
        for attribute, value in pairs:
            if attribute.strip() and value.strip():
                values.setdefault(attribute.strip(), {})[value] = None
        return cls(name, {key: "、".join(found) for key, found in values.items()}, text, tuple(topics), source)

    @classmethod
    def from_json(cls, text: str) -> Self:
        name, attributes, summary, topics, source = json.loads(text)
        return cls(name, attributes, summary, tuple(topics), source)

    @property
    def fingerprint(self) -> Fingerprint:
        return fingerprint_of_cells(chain.from_iterable(self.attributes.items()))

    @property
    def preview(self) -> str:
        return " | ".join([self.name, *map("=".join, self.attributes.items())])


def entity_records(value: Any, source: str) -> Iterator[Infobox]:
    """The entities in one object, a list of objects or of [name, object] pairs, or an object of them by name."""
    if isinstance(value, dict):
        by_name = "attributes" not in value and all(map(_holds_attributes, value.values()))
        value = list(map(list, value.items())) if by_name else [value]
    if not isinstance(value, list):
        raise ValueError("it holds no objects")
    for item in value:
        match item:
            case dict():
                yield _entity("", list(item.items()), source)
            case [str(name), dict(fields)]:
                yield _entity(name, list(fields.items()), source)
            case [str(), [dict(), *_] as records]:  # a wrapper such as {"items": [...]}
                yield from entity_records(records, source)
            case [str(name), list(facts)] if _are_facts(facts):
                yield _entity(name, [(str(fact[-2]), fact[-1]) for fact in facts], source)
            case _:
                yield Infobox(_text(item), {}, "", (), source)  # counted as having too few attributes


def _are_facts(items: list[Any]) -> bool:
    """Whether they are (attribute, value) pairs, or (entity, attribute, value) triples."""
    return all(isinstance(fact, list) and len(fact) in (2, 3) for fact in items)


def _holds_attributes(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and (_are_facts(value) or isinstance(value[0], dict)))


def _entity(name: str, pairs: list[tuple[str, Any]], source: str) -> Infobox:
    fields = dict(pairs)
    keys = {role: next((key for key in names if key in fields), "") for role, names in _FIELDS.items()}
    attributes: list[tuple[str, Any]] = []
    for key, value in pairs:
        if key not in keys.values():
            attributes += value.items() if isinstance(value, dict) else [(key, value)]
    topics = fields.get(keys["topics"])
    return Infobox.from_pairs(
        name or _text(fields.get(keys["name"])),
        ((key, _text(value)) for key, value in attributes),
        _text(fields.get(keys["text"])),
        filter(None, map(_text, topics if isinstance(topics, list) else [topics])),
        source,
    )


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "、".join(f"{key}：{_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "、".join(filter(None, map(_text, value)))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
