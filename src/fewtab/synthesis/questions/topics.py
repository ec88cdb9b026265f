"""A table to ask about, with the words for its rows and columns: a generated business table, or one of the corpus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from fewtab.programs.columns import Column
from fewtab.programs.relation import Relation, relation_of
from fewtab.synthesis.questions.attributes import LANGUAGES, Attribute, Subject, Words, attributes, pool, subjects
from fewtab.synthesis.questions.cells import Maker, cell_maker
from fewtab.synthesis.zh.lexicon import ASKED_AS, DEGREES, NOUNS
from fewtab.synthesis.zh.phrasing import by_ending, plain, rewordings
from fewtab.tables.table import Table

_PERIOD_HEADERS = {
    "zh": (
        "1月 2月 3月 4月 5月 6月",
        "一季度 二季度 三季度 四季度",
        "Q1 Q2 Q3 Q4",
        "第一季度 第二季度 第三季度",
        "2022年 2023年 2024年",
    ),
    "en": ("Jan Feb Mar Apr May Jun", "Q1 Q2 Q3 Q4", "2021 2022 2023 2024"),
}
_TITLES = {"zh": ("{}明细", "{}表", "{}台账", "{}清单", "{}统计表", "{}名单"), "en": ("{} list", "{} report", "{}s")}
_CONTRASTS = {
    "zh": ("期中 期末", "计划 实际", "期初 期末", "线上 线下", "上午 下午", "应收 实收", "国内 国外", "调整前 调整后"),
    "en": ("Planned Actual", "Home Away", "Online Offline", "Opening Closing"),
}
_INVENTED_VALUES = {"number": "+count 1 900", "text": "", "person": "person", "date": "date"}
_NAMING = ("person", "company", "place", "title", "goods", "id", "city")


@dataclass(frozen=True, eq=False)
class Field:
    """A column with its wordings. An absent one, with no `index`, is not in the table, and makes near misses."""

    index: int | None
    column: Column
    attribute: Attribute  # its `headers` are the column's name as people shorten it
    is_key: bool = False
    invent: Maker | None = None  # a value of the same style

    @property
    def kind(self) -> str:
        return self.column.kind


@dataclass(frozen=True)
class Topic:
    relation: Relation
    language: str  # of the questions
    fields: Sequence[Field]
    absent: Sequence[Field]
    nouns: Words  # what a row is
    counters: Words


def _without_shared_wordings(fields: Sequence[Field]) -> list[Field]:
    """A wording that fits two columns, or that is part of another's name, would make a question ambiguous."""

    def trimmed(field: Field) -> Field:
        others = [other for other in fields if other is not field]
        taken = {wording for other in others for wording in other.attribute.wordings}
        names = " ".join(other.column.name.lower() for other in others)
        kept: dict[str, Any] = {
            part: tuple(w for w in getattr(field.attribute, part) if w not in taken and w.lower() not in names)
            for part in ("synonyms", "questions", "degrees")
        }
        return replace(field, attribute=replace(field.attribute, **kept))

    return list(map(trimmed, fields))


def _absent_field(attribute: Attribute, language: str, size: int, rng: Random) -> Field:
    make = cell_maker(attribute, language, 2024, rng)[0]
    column = Column.of(attribute.headers[0], [make() for _ in range(size)], np.zeros((size, 2)))
    return Field(None, column, attribute)


def _invented(language: str, rng: Random, ending: str = "") -> Attribute:
    """An attribute of another trade, known only by its name. With `ending`, it is a number whose name ends so."""
    kind = "number" if ending else rng.choices(list(_INVENTED_VALUES), (5, 2, 1, 1))[0]
    name = (
        rng.choice(pool(language, "topic"))
        + " " * (language == "en")
        + (ending or rng.choice(pool(language, f"{kind} ending")))
    )
    return Attribute(name, _INVENTED_VALUES[kind] or ",".join(rng.sample(pool(language, "topic"), 4)), (name,))


def _lookalikes(fields: Sequence[Field], language: str, rng: Random) -> list[Attribute]:
    """Attributes that resemble the table's own: 化学 beside 物理, 停车费 beside 运费, 利润率 beside 利润."""
    known, found = attributes(language), [_invented(language, rng)]
    for field in rng.sample(fields, min(4, len(fields))):
        name, listed = field.attribute.headers[0], known.get(field.attribute.key)
        ending = name.rpartition(" ")[2] if language == "en" else name[-1]
        alike = [one for one in known.values() if any(header.endswith(ending) for header in one.headers)]
        if listed and listed.lumps and len(listed.headers) > 1:
            found.append(Attribute(name, listed.values, (rng.choice(listed.headers),)))
        elif field.kind == "number" and rng.random() < 0.25 and language == "zh" and ending != "率":
            found.append(
                Attribute(name, "percent", (rng.choice((name[:2] + "率", name + "增长率", name[:2] + "排名")),))
            )
        elif field.kind == "number" and rng.random() < 0.5:
            found.append(_invented(language, rng, ending if ending in "费量数价额" or " " in name else ""))
        elif alike:
            found.append(rng.choice(alike))
    return found


def _topic(relation: Relation, language: str, fields: Sequence[Field], subject: Subject, rng: Random) -> Topic:
    """Adds absent fields: the subject's own that the table lacks, and some of other subjects."""
    known = attributes(language)
    taken = {wording.lower() for field in fields for wording in (*field.attribute.wordings, field.column.name)}
    names = " ".join(field.column.name.lower() for field in fields)

    def is_absent(attribute: Attribute) -> bool:
        nouns = [noun.lower() for noun in attribute.headers + attribute.synonyms]
        return not any(noun in taken or noun in names for noun in nouns) and not taken & attribute.wordings

    keys = [*rng.sample(subject.others, min(6, len(subject.others))), *rng.sample(sorted(known), 8)]
    candidates = [*_lookalikes(fields, language, rng), *(known[key] for key in keys)]
    absent = [_absent_field(one, language, relation.size, rng) for one in candidates if is_absent(one)][:9]
    return Topic(relation, language, _without_shared_wordings(fields), absent, subject.nouns, subject.counters)


def _column_cells(attribute: Attribute, make: Maker, count: int, unique: bool, rng: Random) -> list[str]:
    if unique:
        return [*dict.fromkeys(make() for _ in range(3 * count))][:count]
    if attribute.generator in _NAMING and attribute.generator != "id":  # a ledger repeats its customers
        return rng.choices([make() for _ in range(rng.randint(2, max(2, count // 2)))], k=count)
    return [make() for _ in range(count)]


def _field(index: int, column: Column, attribute: Attribute, names: Words, is_key: bool, invent: Maker) -> Field:
    """The attribute's other headers become synonyms, if they mean the same."""
    others = () if attribute.lumps else tuple(header for header in attribute.headers if header not in names)
    return Field(index, column, replace(attribute, headers=names, synonyms=attribute.synonyms + others), is_key, invent)


def business_topic(language: str, rng: Random) -> Topic:
    """A ledger, roster, price list, form or report with periods as columns. Some have the other language's headers."""
    subject, year = rng.choice(subjects(language)), rng.randint(2019, 2026)
    invented = {one.key: one for one in (_invented(language, rng) for _ in range(rng.choice((0, 0, 1, 2, 3))))}
    known = attributes(language) | invented
    keys = [
        *subject.identifiers[: rng.randint(1, 2)],
        *(key for key in subject.others if rng.random() < 0.6),
        *invented,
    ]
    keys = list(dict.fromkeys([*keys, *rng.sample(subject.others, 2), *rng.sample(sorted(known), rng.randrange(2))]))
    if rng.random() < 0.5:
        keys[:2] = keys[1::-1]
    measures = [key for key in keys if known[key].additive][: rng.choice((1, 1, 2, 3))]
    labels = [key for key in keys if known[key].generator in _NAMING and known[key].generator != "id"][:1]
    is_wide = bool(measures and labels and not subject.is_form and rng.random() < 0.2)
    keys, identifiers = (labels + measures, labels) if is_wide else (keys, list(subject.identifiers))
    written = attributes(rng.choice(LANGUAGES)) if rng.random() < 0.06 else known

    count, by_name = 1 if subject.is_form else rng.randint(4, 8 if is_wide else 30), {}
    columns: list[list[str]] = []
    periods = rng.choice(_PERIOD_HEADERS[language]).split() if is_wide else []
    contrasts = rng.choice(_CONTRASTS[language]).split() if not is_wide and rng.random() < 0.1 else []
    for key in keys:
        make, unit = cell_maker(known[key], language, year, rng)
        name = rng.choice(written.get(key, known[key]).headers)
        qualifier = rng.choice(pool(language, "qualifier")) + " " * (language == "en")
        header = qualifier * (rng.random() < 0.06 and key not in identifiers) + name
        header += f"（{unit}）" * (bool(unit) and rng.random() < 0.5)
        if contrasts and known[key].generator in ("money", "count") and len(columns) < 9:  # a two-level header
            for contrast in contrasts:
                space = " " * (language == "en")
                names = (
                    contrast + space + name,
                    name + space + contrast if space else rng.choice((name + contrast, f"{contrast}的{name}")),
                )
                known[f"{contrast}/{header}"] = Attribute(key, known[key].values, names)
                by_name[f"{contrast}/{header}"] = (f"{contrast}/{header}", names[0], make)
                columns.append([f"{contrast}/{header}", *_column_cells(known[key], make, count, False, rng)])
            continue
        if header not in by_name:
            by_name[header] = (key, name if name in known[key].headers else rng.choice(known[key].headers), make)
            repeats = [f"{period}/{header}" for period in periods] if key in measures and is_wide else [header]
            columns += [[text, *_column_cells(known[key], make, count, key in identifiers, rng)] for text in repeats]
    if is_wide and len(measures) == 1 and rng.random() < 0.7:  # only the title says what the numbers are
        for cells, period in zip(columns[1:], periods, strict=False):
            cells[0] = period
    if rng.random() < 0.15 and not subject.is_form:
        columns.insert(0, ["序号" if language == "zh" else "No.", *map(str, range(1, count + 1))])
    title = rng.choice(_TITLES[language]).format(by_name[header][1] if is_wide else rng.choice(subject.nouns))
    title = rng.choice(("", title, title, f"{year}{'年' if language == 'zh' else ' '}{title}"))
    relation = relation_of(Table(tuple(zip(*columns, strict=False)), 1, title=title))

    fields = []
    for index, column in enumerate(relation.columns):
        if index == relation.period_column:
            fields.append(Field(index, column, known["month"]))
        elif found := by_name.get(column.name, by_name[header] if is_wide and index > 1 else None):
            key, name, make = found
            fields.append(
                _field(
                    index, column, known[key], known[key].headers if "/" in key else (name,), key in identifiers, make
                )
            )
    if rng.random() < 0.15 and language == "zh":  # rows of a kind that no list names
        subject = subject._replace(counters=(rng.choice("趟次场批单份间头只张道桌户样车箱人"), "个"))
    if is_wide:
        subject = subject._replace(nouns=fields[0].attribute.headers)
    return _topic(relation, language, fields, subject, rng)


def corpus_topic(table: Table, rng: Random) -> Topic | None:
    """For a Chinese table of the corpus, whose wordings come from its headers. None if it is not a plain one."""
    header = table.header
    if not (2 <= table.width <= 14 and table.rows and all(0 < len(plain(name)) < 16 for name in header)):
        return None
    relation = relation_of(table.selected(range(min(len(table.grid), 30))))
    if len(set(header)) < len(header) or not relation.data.any():
        return None
    fields, key = [], relation.label_columns[:1]
    for index, column in enumerate(relation.columns):
        name = plain(column.name).replace("/", "")
        if re.search(r"[{}|()]", name) or column.empty.all() or column.mixes_units:
            continue
        synonyms = tuple(
            sorted({*rewordings(name), *[name[-2:]] * (len(name) > 3 and not name.isascii())} - set(header))
        )
        degrees = tuple(f"*{much}/*{little}" for much, little in [by_ending(name, DEGREES) or ("", "")] if much)
        attribute = Attribute(
            name, "+" * (column.kind == "number" and not degrees), (name,), synonyms, by_ending(name, ASKED_AS), degrees
        )
        fields.append(Field(index, column, attribute, index in key and len(column.values) > 0.8 * len(table.rows)))
    nouns = tuple(field.attribute.headers[0] for field in fields if field.is_key and "名" not in field.column.name)
    subject = Subject(nouns or (rng.choice(NOUNS), "记录"), ("个", "个", "条"), (), ())
    return _topic(relation, "zh", fields, subject, rng) if len(fields) > 1 else None
