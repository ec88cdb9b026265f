"""Words the conditions that pick a question's records. All hold for one record, so most questions have an answer."""

from collections.abc import Sequence
from typing import NamedTuple

from fewtab.programs.language import Comparison
from fewtab.programs.sketch import Role, Use
from fewtab.synthesis.questions import mentions
from fewtab.synthesis.questions.topics import Field
from fewtab.synthesis.questions.wording import Draft, Filler, Unsuited

_BOUNDS: tuple[Comparison, ...] = (">", ">", ">", ">=", ">=", "<", "<", "<", "<=")


class Condition(NamedTuple):
    phrase: str  # as a clause: 区域是华东, "in the North region"
    value: str = ""  # the value alone, where that says as much


def other_record(draft: Draft, one: Field) -> int:
    """A record with another value in this field."""
    differing = (one.column.codes != one.column.codes[draft.record]) & draft.topic.relation.data
    if not differing.any():
        raise Unsuited
    return int(draft.rng.choice(differing.nonzero()[0]))


def _flag(draft: Draft, one: Field, use: Use) -> Condition:
    """A yes-or-no column is named, and not its value: 没开票 for 是否开票 = 否."""
    code = int(one.column.codes[draft.record])
    words = one.attribute.headers[0].removeprefix("是否").lower()
    words = draft.mark(words, None if one.index is None else use._replace(column=one.index), code)
    return Condition(draft.say("yes" if one.column.values[code] in ("是", "Yes") else "no", v=words))


def text_condition(draft: Draft, one: Field, role: Role = "filter", *, plain: bool = False) -> Condition:
    if one.attribute.key == "insured":
        return _flag(draft, one, Use(role))

    def name() -> str:
        return draft.name(one)

    if not plain and not one.is_key and draft.chance(0.07):
        value = mentions.text_value(draft, one, Use(role, "!="), other_record(draft, one), may_be_absent=False)
        return Condition(draft.say("text !=", v=value, c=name))
    value = mentions.text_value(draft, one, Use(role), may_be_absent=role == "filter")
    if not plain and draft.chance(0.06):
        value = draft.say("text or", a=value, b=mentions.text_value(draft, one, Use(role), other_record(draft, one)))
    text = one.column.text(draft.record)
    elsewhere = any(text in other.column.values for other in draft.topic.fields if other.index != one.index)
    if one.attribute.modifiers and draft.chance(0.9 if elsewhere else 0.35):
        phrase = draft.choose(one.attribute.modifiers).format(value).removesuffix("的")
    elif elsewhere:
        phrase = f"with {name()} {value}" if draft.english else f"{name()}是{value}"
    else:
        phrase = draft.say(
            "key =" if one.is_key and not draft.english else "text =",
            v=value,
            c=name,
            tail=lambda: name()[-1:] if one.index is not None and len(text) < 3 else "",
        )
    return Condition(
        phrase, "" if elsewhere else draft.say("key =", v=value, c=name) if one.is_key and draft.english else value
    )


def number_condition(draft: Draft, one: Field, role: Role = "filter") -> Condition:
    number, unit = mentions.number_of(draft, one), one.column.unit

    def written(value: float, comparison: Comparison, *, with_unit: bool = False) -> str:
        words = mentions.written_number(draft, value, unit, with_unit=with_unit)
        return draft.mark(words, None if one.index is None else Use(role, comparison, one.index))

    name = draft.name(one)
    if draft.chance(0.15):
        return Condition(draft.say("number =", c=name, v=written(number, "=")))
    low, high = (mentions.rounded(number * factor, draft) for factor in (0.7, 1.4))
    if draft.chance(0.12):
        return Condition(draft.say("number range", c=name, a=written(low, ">="), b=written(high, "<=")))
    comparison = draft.rng.choice(_BOUNDS)
    bound = low if ">" in comparison else high
    if unit and sum(other.column.unit == unit for other in draft.topic.fields) == 1 and draft.chance(0.35):
        return Condition(draft.say(f"unit {comparison}", v=written(bound, comparison, with_unit=True)))
    return Condition(draft.say(f"number {comparison}", c=name, v=written(bound, comparison)))


def date_condition(draft: Draft, one: Field, role: Role = "filter") -> Condition:
    comparison: Comparison = "=" if draft.chance(0.75) else draft.rng.choice(_BOUNDS)
    if draft.chance(0.05):
        ends = [mentions.period(draft, one, use, size="month") for use in (Use(role, ">="), Use(role, "<="))]
        phrase, value = draft.say("date range", a=ends[0], b=ends[1]), ""
    else:
        value = mentions.period(draft, one, Use(role, comparison))
        phrase = draft.say(f"date {comparison}", v=value)
    is_only_date = one.index is not None and sum(other.kind == "date" for other in draft.topic.fields) == 1
    if one.attribute.modifiers and draft.chance(0.8):
        return Condition(draft.choose(one.attribute.modifiers).format(phrase).removesuffix("的"))
    if (is_only_date or one.attribute.key in ("date", "month", "year")) and draft.chance(0.9):
        return Condition(phrase, value if comparison == "=" else "")
    return Condition(draft.say("named date", c=draft.name(one), v=phrase.removeprefix("在")))


def _test(draft: Draft) -> Condition:
    """A condition without a value: an empty cell, or a comparison with the mean or with another column."""
    test = draft.rng.choice(
        ("empty", "filled", "above mean", "below mean", "above other", "below other", "below other")
    )
    if "test" in draft.slots or "other" in draft.slots:
        raise Unsuited
    one = draft.pick(*(() if test in ("empty", "filled") else ("number",)), where=lambda one: not one.is_key)
    draft.slots |= {"test": test, "tested": one.index}
    if "other" not in test:
        return Condition(draft.say(test, c=draft.name(one)))
    other = draft.pick("number", where=lambda other: other.column.factor_to(one.column.unit))
    draft.slots["other"] = other.index
    # With one column that the other naturally bounds, people name only the bound: 低于最低库存.
    implied = (one.attribute.key, other.attribute.key) in {
        ("stock", "min_stock"),
        ("spent", "budget"),
        ("output", "planned"),
    }
    return Condition(draft.say(test, c="" if implied and draft.chance(0.7) else draft.name(one), o=draft.name(other)))


def condition(draft: Draft, role: Role = "filter", *, names_only: bool = False) -> Condition:
    """On a field that the text does not use yet. Names and categories are the commonest."""
    kind = "text" if names_only else draft.rng.choices(("text", "date", "number", "test"), (6, 2, 1.5, 0.7))[0]
    if kind == "test" and role == "filter":
        return _test(draft)

    def is_usable(one: Field) -> bool:
        return not one.is_key and one.attribute.generator not in ("digits", "email", "address", "id")

    try:
        one = draft.pick(kind, where=is_usable, may_be_absent=draft.chance(0.4))
    except Unsuited:
        one = draft.pick("text", "date", where=lambda one: one.attribute.generator != "email", may_be_absent=False)
    if one.kind == "text":
        return text_condition(draft, one, role, plain=names_only or role != "filter")
    return (number_condition if one.kind == "number" else date_condition)(draft, one, role)


def identifying(draft: Draft) -> list[Condition]:
    """Conditions that pick one record, or few: its key, or two of its names."""
    relation = draft.topic.relation
    if relation.size == 1 and draft.chance(0.75):
        return [Condition(words := draft.say("this"), words)]
    keys = [one for one in draft.topic.fields if one.is_key and one.kind == "text" and one not in draft.taken]
    if not keys or draft.chance(0.1):
        return [
            condition(draft, names_only=True),
            *(condition(draft, names_only=True) for _ in range(draft.chance(0.7))),
        ]
    found = [text_condition(draft, draft.pick(where=keys.__contains__, may_be_absent=False))]
    if relation.period_column is not None and draft.chance(0.85):
        found.append(date_condition(draft, draft.pick("date", may_be_absent=False)))
    elif draft.chance(0.08):
        found.append(condition(draft, names_only=True))
    return found


def some_conditions(draft: Draft, weights: Sequence[float]) -> list[Condition]:
    """None, one, two or three, by these weights."""
    return [condition(draft) for _ in range(draft.rng.choices(range(len(weights)), weights)[0])]


def joined(draft: Draft, phrases: Sequence[str]) -> str:
    text = phrases[0] if phrases else ""
    for phrase in phrases[1:]:
        text = draft.say("and", a=text, b=phrase)
    return text


def placeholders(draft: Draft, conditions: Sequence[Condition]) -> dict[str, Filler]:
    """The ways in which a template can take the conditions."""
    conditions = draft.rng.sample(conditions, len(conditions)) if draft.chance(0.3) else conditions
    clause = joined(draft, [one.phrase for one in conditions])

    def bare() -> str:
        if not conditions or not conditions[0].value:
            raise Unsuited
        return " ".join([conditions[0].value, *(one.phrase for one in conditions[1:])])

    if not conditions:
        return {"F": "", "F的": lambda: draft.say("everything"), "S": lambda: draft.say("whole"), "B": bare}
    return {
        "F": clause,
        "F的": lambda: draft.say("attribute", a=clause),
        "S": lambda: draft.say("scope", a=clause),
        "B": bare,
    }
