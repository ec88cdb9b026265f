"""The kinds of generated question. Each function words one, and returns it with the choices of its sketch.

A tuple of choices means that any of them gives the right answer.
"""

from collections.abc import Callable
from typing import Any

from fewtab.programs.sketch import Use
from fewtab.synthesis.questions import mentions, phrases
from fewtab.synthesis.questions.conditions import Condition, identifying, placeholders, some_conditions, text_condition
from fewtab.synthesis.questions.phrases import asking_for, degree, is_additive, is_category, pick_label
from fewtab.synthesis.questions.topics import Field
from fewtab.synthesis.questions.wording import Draft, Filler, Unsuited

type Worded = tuple[str, dict[str, Any]]

FEW, SOME, AT_LEAST_ONE = (6, 3, 0.6), (2, 5, 2.5, 0.5), (0, 6, 3, 0.6)  # weights of no, one, two, three conditions


def scope(draft: Draft, weights: tuple[float, ...]) -> dict[str, Filler]:
    return placeholders(draft, some_conditions(draft, weights))


def _without_name(draft: Draft, one: Field, where: dict[str, Filler], adverb: str = "") -> str:
    """A question that does not name the column, such as 多少钱 for 单价."""
    questions = [question for question in one.attribute.questions if "~" in question or not adverb]
    if not questions:
        raise Unsuited
    filler = where["B" if draft.english else "F"]
    subject = filler if isinstance(filler, str) else filler()
    unit = one.column.unit if len(one.column.unit) == 1 else draft.rng.choice("个台件")
    before, _, after = (
        draft.choose(questions).replace("~", adverb and draft.say(adverb)).replace("#", unit).partition("{}")
    )
    return draft.about(one, before) + subject + draft.about(one, after)


def lookup(draft: Draft) -> Worded:
    one = draft.pick(where=lambda one: not one.is_key or draft.chance(0.3))
    where = placeholders(draft, identifying(draft))
    by_key = any(other.is_key for other in draft.taken[1:]) or draft.topic.relation.size == 1
    is_one_record = by_key and draft.topic.relation.period_column is None
    operation = ("select",) if not is_additive(one) else ("select", "sum") if is_one_record else ("sum",)
    if one.attribute.questions and draft.chance(0.45):
        return _without_name(draft, one, where), {"operation": operation, "target": one.index}
    if draft.chance(0.05) and "other" not in draft.slots:
        other = draft.pick()
        text = draft.say("two columns", t=draft.name(one), o=draft.name(other), **where)
        return text, {"operation": "select", "target": one.index, "other": other.index}
    return draft.say("lookup", **asking_for(draft, one), **where), {"operation": operation, "target": one.index}


def identify(draft: Draft) -> Worded:
    """Whose number this is, or who holds this post."""
    one = phrases.pick_rows(draft)
    if draft.chance(0.5):
        where = placeholders(
            draft,
            [text_condition(draft, draft.pick("text", where=lambda f: f.attribute.generator in ("id", "digits")))],
        )
    else:
        where = scope(draft, AT_LEAST_ONE)
    if one.attribute.questions and draft.chance(0.5):
        return _without_name(draft, one, where), {"operation": "select", "target": one.index}
    return draft.say("identify", **asking_for(draft, one), **where), {"operation": "select", "target": one.index}


def listing(draft: Draft) -> Worded:
    one, sketch = pick_label(draft), {"operation": "select"}
    if draft.chance(0.07):
        return draft.say("list all", **asking_for(draft, one)), sketch | {"target": one.index}
    name = "list people" if one.is_key and one.attribute.generator == "person" and draft.chance(0.5) else "list"
    return draft.say(name, **asking_for(draft, one), **scope(draft, AT_LEAST_ONE)), sketch | {"target": one.index}


def count(draft: Draft) -> Worded:
    if draft.topic.relation.period_column is not None or (
        any(one.attribute.key == "people" for one in draft.topic.fields) and "人" in draft.noun
    ):
        raise Unsuited
    if draft.chance(0.4):
        if draft.chance(0.35):
            kind = text_condition(draft, draft.pick("text", where=is_category, may_be_absent=False), plain=True)
            return draft.say("count of kind", v=kind.value or kind.phrase, **scope(draft, FEW)), {"operation": "count"}
        return draft.say("count where", **scope(draft, AT_LEAST_ONE)), {"operation": "count"}
    return draft.say("count", **scope(draft, SOME)), {"operation": "count"}


def distinct(draft: Draft) -> Worded:
    one = draft.pick("text", where=is_category)
    return draft.say("distinct", **asking_for(draft, one), **scope(draft, FEW)), {
        "operation": "distinct",
        "target": one.index,
    }


def total(draft: Draft) -> Worded:
    one = draft.pick("number", where=lambda one: is_additive(one) or draft.chance(0.15))
    where, sketch = scope(draft, SOME), {"operation": "sum", "target": one.index}
    if draft.chance(0.05):  # 三个仓库的: a number that limits nothing
        group, rest = draft.pick("text", where=is_category, may_be_absent=False), where["F"]
        each = draft.say(
            "each of",
            k=str(len(group.column.values)) if draft.english else draft.rng.choice("两三四五几"),
            c=draft.name(group, many=True),
        )
        where = placeholders(draft, [Condition(f"{rest} {each}" if draft.english else f"{each}{rest}")])
    if is_additive(one) and where["F"] and draft.chance(0.4):  # an amount adds up without being told to
        if one.attribute.questions and draft.chance(0.5):
            return _without_name(draft, one, where), sketch
        return draft.say("lookup", **asking_for(draft, one), **where), sketch
    if one.attribute.questions and draft.chance(0.35):
        return _without_name(draft, one, where, "in total"), sketch
    return draft.say("sum", t=draft.name(one), **where), sketch


def mean(draft: Draft) -> Worded:
    one = draft.pick("number")
    where, sketch = scope(draft, SOME), {"operation": "mean", "target": one.index}
    if one.attribute.questions and draft.chance(0.25):
        return _without_name(draft, one, where, "on average"), sketch
    return draft.say("mean", t=draft.name(one), **where), sketch


def extreme(draft: Draft) -> Worded:
    one, high = draft.pick("number", "date"), draft.chance(0.6)
    name = (("latest", "earliest") if one.kind == "date" else ("max", "min"))[not high]
    named = draft.say(name, t=lambda: draft.name(one), **scope(draft, (4, 5, 1)))
    if one.kind == "date" and one.index is None and not any(m.use is None for m in draft.mentions):
        raise Unsuited
    return named, {"operation": "max" if high else "min", "target": one.index}


def ranking(draft: Draft, label: Field) -> tuple[dict[str, Filler], dict[str, Any], Field]:
    """The placeholders and the sketch of a ranking of `label` by some measure."""
    measure, high = draft.pick(*(("number", "date") if draft.chance(0.3) else ("number",))), draft.chance(0.65)
    words: dict[str, Filler] = {
        "m": lambda: draft.name(measure),
        "most": lambda: degree(draft, measure, high=high, form="most"),
        "more": lambda: degree(draft, measure, high=high, form="more"),
    }
    function = phrases.function_for(label, measure, draft)
    sketch = {"operation": "rank", "target": label.index, "measure": measure.index, "function": function}
    return words | asking_for(draft, label), sketch | {"direction": "high" if high else "low"}, measure


def best(draft: Draft) -> Worded:
    label = pick_label(draft)
    words, sketch, measure = ranking(draft, label)
    name = draft.rng.choices(
        ("best", "best named", "worst named", "best row", "best mean", "best of kind"), (14, 1.5, 0.5, 1, 1, 1.5)
    )[0]
    if name == "best of kind":
        return draft.say(name, **words, **placeholders(draft, [_kind_of(draft, label)])), sketch
    if name != "best" and (measure.kind == "date" or (label.is_key and name == "best mean")):
        raise Unsuited
    changes = {
        "best named": {"direction": "high"},
        "worst named": {"direction": "low"},
        "best row": {"function": "cell"},
        "best mean": {"function": "mean"},
    }
    return draft.say(name, **words, **scope(draft, FEW)), sketch | changes.get(name, {})


def _kind_of(draft: Draft, label: Field) -> Condition:
    """A word that the rows' names share, as in "the cheapest lamp"."""
    code = int(label.column.codes[draft.record])
    value = label.column.values[code]
    if label.index is None or label.attribute.generator != "goods" or len(value) < 4:
        raise Unsuited
    kind = draft.mark(
        value.rpartition(" ")[2].lower() if draft.english else value[-2:], Use("filter", "=", label.index), code
    )
    return Condition(kind, kind)


def of_best(draft: Draft) -> Worded:
    words, sketch, _ = ranking(draft, draft.pick())
    return draft.say("of best", **words, **scope(draft, FEW)), sketch | {"function": "cell"}


def most_rows(draft: Draft) -> Worded:
    label, high = draft.pick("text", where=is_category), draft.chance(0.75)
    text = draft.say("most rows", many=phrases.many(draft, high=high), **asking_for(draft, label), **scope(draft, FEW))
    return text, {
        "operation": "rank",
        "target": label.index,
        "function": "count",
        "direction": "high" if high else "low",
    }


def top(draft: Draft) -> Worded:
    words, sketch, measure = ranking(draft, pick_label(draft))
    name = (
        "top"
        if measure.kind == "date"
        else draft.rng.choices(("top", "top named", "bottom named", "nth", "sorted"), (4, 4, 1, 2, 1))[0]
    )
    k, use = (
        draft.rng.choice((2, 3, 3, 3, 4, 5, 5) + (10,) * (name != "nth")),
        Use("place" if name == "nth" else "limit"),
    )
    words |= {
        "k": lambda: mentions.small_number(draft, k, use),
        "kth": lambda: mentions.small_number(draft, k, use, ordinal=True),
    }
    direction = {"top": sketch["direction"], "bottom named": "low", "sorted": "all"}.get(name, "high")
    return draft.say(name, **words, **scope(draft, FEW)), sketch | {"direction": direction}


def either(draft: Draft) -> Worded:
    label = pick_label(draft)
    words, sketch, _ = ranking(draft, label)
    pair = phrases.two_things(draft, label, ("filter", "filter"))
    return draft.say("either", **words, **pair, **plain_scope(draft)), sketch


def plain_scope(draft: Draft) -> dict[str, Filler]:
    return scope(draft, (5, 1)) if draft.chance(0.8) else {"S": "", "F": ""}


def by_period(draft: Draft) -> Worded:
    dates = draft.pick("date", where=lambda one: one.attribute.key != "born", may_be_absent=False)
    first, last = dates.column.days[-1].tolist()
    sizes = (
        ["day"] * (first == last) + ["month"] * 4 * (last - first < 100) + ["quarter"] * (last - first < 300) + ["year"]
    )
    size = draft.rng.choice(sizes)
    where = {"period": draft.say(size), **scope(draft, FEW)}
    sketch = {"target": dates.index, "bucket": "value" if size == "day" else size}
    if draft.chance(0.2) and draft.topic.relation.period_column is None:
        text = draft.say("busiest period", many=phrases.many(draft, high=True), **where)
        return text, sketch | {"operation": "rank", "function": "count", "direction": "high"}
    measure, high = draft.pick("number", where=is_additive), draft.chance(0.7)
    sketch |= {"measure": measure.index, "function": "sum"}
    if draft.chance(0.3):
        return draft.say("group periods", m=draft.name(measure), **where), sketch | {"operation": "group"}
    text = draft.say("best period", most=degree(draft, measure, high=high, form="most"), **where)
    return text, sketch | {"operation": "rank", "direction": "high" if high else "low"}


def by_position(draft: Draft) -> Worded:
    name = draft.rng.choice(("first row", "last row", "next", "previous"))
    if name in ("next", "previous"):
        one = phrases.pick_rows(draft)
        where = placeholders(draft, [text_condition(draft, one, plain=True)])
        return draft.say(name, **asking_for(draft, one), **where), {"operation": name, "target": one.index}
    one = draft.pick("text")
    sketch = {"operation": "rank", "target": one.index, "measure": None, "function": "cell"}
    return draft.say(name, **asking_for(draft, one), **scope(draft, (5, 1))), sketch | {
        "direction": "high" if name == "last row" else "low"
    }


def group(draft: Draft) -> Worded:
    key = draft.pick("text", where=lambda one: is_category(one) or draft.topic.relation.period_column is not None)
    name = draft.rng.choices(("group sum", "group mean", "group count", "having >", "having rows"), (5, 2, 4, 1, 0.6))[
        0
    ]
    words: dict[str, Filler] = {"g": lambda: draft.name(key), "gs": lambda: draft.name(key, many=True)}
    sketch = {"operation": "group", "target": key.index, "function": "count"}
    bound = float(draft.rng.randint(2, 9))
    if name not in ("group count", "having rows"):
        measure = draft.pick("number", where=lambda one: is_additive(one) or name == "group mean")
        words["m"], bound = draft.name(measure), mentions.rounded(2 * mentions.number_of(draft, measure), draft)
        sketch |= {"measure": measure.index, "function": "mean" if name == "group mean" else "sum"}
    words["k"] = lambda: draft.mark(mentions.written_number(draft, bound, ""), Use("having", ">"))
    return draft.say(name, **words, **scope(draft, FEW)), sketch


def comparing(draft: Draft, *kinds: str) -> tuple[dict[str, Filler], dict[str, Any], Field]:
    """The placeholders and the sketch for one measure of two names, or of two periods."""
    label = draft.pick("date", may_be_absent=False) if draft.chance(0.3) else pick_label(draft)
    one = draft.pick(*kinds, where=lambda one: is_additive(one) or label.is_key)
    words = {"t": lambda: draft.name(one), **phrases.two_things(draft, label), **plain_scope(draft)}
    return words, {"target": one.index, "function": phrases.function_for(label, one, draft)}, one


def difference(draft: Draft) -> Worded:
    words, sketch, one = comparing(draft, "number")
    name = draft.rng.choices(("more by", "less by", "gap", "times", "change"), (4, 2, 2, 1, 2))[0]
    text = draft.say(name, degree=lambda: degree(draft, one, high=name == "more by", form="plain"), **words)
    operation = {"times": "ratio", "change": "change"}.get(name, "difference")
    return text, sketch | {"operation": operation, "direction": {"less by": "low", "gap": "either"}.get(name, "high")}


def two_columns(draft: Draft) -> Worded:
    one = draft.pick("number")
    other = draft.pick("number", where=lambda other: other.column.factor_to(one.column.unit))
    draft.slots["other"] = other.index
    name = draft.rng.choices(("more", "less", "gap", "ratio", "share"), (3, 1, 2, 1, 1.5))[0]
    over_all = is_additive(one) and is_additive(other) and not draft.english and draft.chance(0.3)
    where = scope(draft, FEW) if over_all else placeholders(draft, identifying(draft))
    text = draft.say(f"columns {name}", t=draft.name(one), o=draft.name(other), **where)
    sketch = {
        "target": one.index,
        "function": ("cell", "sum") if draft.taken[-1].is_key else "sum" if is_additive(one) else "cell",
    }
    operation = name if name in ("ratio", "share") else "difference"
    return text, sketch | {"operation": operation, "direction": {"less": "low", "gap": "either"}.get(name, "high")}


def share(draft: Draft) -> Worded:
    by_rows = draft.chance(0.35)
    label = draft.pick("text", where=is_category) if by_rows else pick_label(draft)
    words = {"a": phrases.value_of(draft, label, "first"), **plain_scope(draft)}
    if by_rows:
        return draft.say("share of rows", **words), {"operation": "share", "function": "count"}
    one = draft.pick("number", where=is_additive)
    return draft.say("share", t=draft.name(one), **words), {
        "operation": "share",
        "target": one.index,
        "function": "sum",
    }


def unsupported(draft: Draft) -> Worded:
    draft.near_miss = ""
    if draft.chance(0.25):
        return draft.say("chat"), {"operation": ("unsupported", "missing")}
    names = {name: lambda: draft.name(draft.pick("number")) for name in "to"}
    return draft.say("unsupported", **placeholders(draft, identifying(draft)), **names), {"operation": "unsupported"}


# Each kind with its weight. A form, which has one record, takes only lookups.
QUESTIONS: dict[Callable[[Draft], Worded], float] = {
    lookup: 24, identify: 3, listing: 9, count: 8, distinct: 2.5, total: 10, mean: 4, extreme: 4, best: 10,
    of_best: 1.5, most_rows: 2, top: 4, either: 3.5, by_period: 3.5, by_position: 1.2, group: 5, difference: 4.5,
    two_columns: 2.5, share: 3, unsupported: 3,
}  # fmt: skip
