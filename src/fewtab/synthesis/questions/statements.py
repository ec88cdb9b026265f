"""The kinds of generated statement. Whether one is true is left to its program, so its claimed values may be wrong."""

from collections.abc import Callable
from typing import Any

from fewtab.programs.language import Comparison
from fewtab.programs.sketch import Use
from fewtab.synthesis.questions import mentions, phrases
from fewtab.synthesis.questions.conditions import condition, identifying, joined, placeholders, text_condition
from fewtab.synthesis.questions.phrases import asking_for, degree, is_additive, is_category, pick_label
from fewtab.synthesis.questions.questions import FEW, SOME, Worded, comparing, plain_scope, ranking, scope
from fewtab.synthesis.questions.wording import Draft, Unsuited

_COMPARISONS: tuple[Comparison, ...] = ("=", "=", "=", "=", "=", "=", ">", ">", ">=", "<", "<", "<=", "~")


def _amount(draft: Draft, number: float, unit: str, column: int | None = None) -> str:
    """ "is 120", "is over 100" or "is about 120"."""
    comparison = draft.rng.choice(_COMPARISONS)
    number *= draft.rng.choice((1, 1, 0.8, 1.3))
    number = (
        round(number, 2 * (number % 1 > 0 and bool(unit))) if comparison == "=" else mentions.rounded(number, draft)
    )
    words = draft.mark(mentions.written_number(draft, number, unit), Use("claim", comparison, column))
    return draft.say(f"is {comparison}", v=words)


def _maybe_wrong(draft: Draft) -> None:
    """Later values come from another record, half of the time."""
    if draft.chance(0.5):
        draft.record = int(draft.rng.choice(draft.topic.relation.data.nonzero()[0]))


def cell(draft: Draft) -> Worded:
    one = draft.pick(where=lambda one: not one.is_key and one.attribute.key != "insured")
    where = placeholders(draft, identifying(draft))
    sketch: dict[str, Any] = {"operation": "holds"}
    by_key = any(other.is_key for other in draft.taken) and draft.topic.relation.period_column is None
    _maybe_wrong(draft)
    if one.kind == "number":
        if is_additive(one) and not by_key and draft.topic.relation.size > 1:
            sketch = {"operation": "sum", "target": one.index}
        amount = _amount(draft, mentions.number_of(draft, one), one.column.unit, one.index)
        questions = [
            question for question in one.attribute.questions if "多少" in question and question.startswith("{}")
        ]
        if (
            one.attribute.key in ("stock", "people")
            and one.index is not None
            and not draft.english
            and draft.chance(0.6)
        ):
            counter = (
                ""
                if amount[-2:-1] == one.column.unit[-1:]
                else draft.rng.choice("个件台" if one.attribute.key == "stock" else "人")
            )
            return f"{where['F']}{draft.rng.choice(('有', '还有', '还剩'))}{amount.lstrip('是为有')}{counter}", sketch
        if questions and draft.chance(0.3):  # 卖多少钱 becomes 卖120元
            verb = draft.choose(questions).partition("多少")[0].replace("~", "").removeprefix("{}")
            return f"{where['F']}{draft.about(one, verb)}{amount.lstrip('是为有')}", sketch
        return draft.say("claim value", t=draft.name(one), **{"is": amount}, **where), sketch
    negated = draft.chance(0.12)
    if one.kind == "date":
        value = mentions.period(draft, one, Use("claim"))
    elif one.index is not None and draft.chance(0.25):
        value, sketch = mentions.absent_text(draft, one), {"operation": "differs", "target": one.index}
        if one.attribute.modifiers and draft.chance(0.4) and not negated:
            return draft.say("holds", C=draft.choose(one.attribute.modifiers).format(value), **where), sketch
    else:
        value = mentions.text_value(draft, one, Use("claim"), may_be_absent=False)
    return draft.say("has not" if negated else "has", t=draft.name(one), v=value, **where), sketch | {
        "negated": negated
    }


def facts(draft: Draft) -> Worded:
    """One or two things about a record, mostly without the columns' names: 李明是市场部的主管."""
    where, negated = placeholders(draft, identifying(draft)), draft.chance(0.15)
    _maybe_wrong(draft)
    claims = joined(draft, [condition(draft, "claim").phrase for _ in range(1 + draft.chance(0.3))])
    return draft.say("holds not" if negated else "holds", C=claims, **where), {"operation": "holds", "negated": negated}


def quantified(draft: Draft) -> Worded:
    name = draft.rng.choice(("all", "all", "none", "some", "only"))
    if name == "only":
        where = placeholders(draft, [text_condition(draft, phrases.pick_rows(draft), plain=True)])
    else:
        where = scope(draft, (3, 6))
    text = draft.say("only holds" if name == "only" else f"{name} hold", C=condition(draft, "claim").phrase, **where)
    return text, {"operation": "holds", "quantifier": "some" if name == "none" else name, "negated": name == "none"}


def counted(draft: Draft) -> Worded:
    amount = {"is": _amount(draft, draft.rng.choice((2, 3, 4, 5, 6, 8, 12, 15, 27, 40, 130)), "")}
    if draft.chance(0.75):
        return draft.say("claim count", **amount, **scope(draft, SOME)), {"operation": "count"}
    one = draft.pick("text", where=is_category)
    text = draft.say("claim distinct", **amount, **asking_for(draft, one), **scope(draft, FEW))
    return text, {"operation": "distinct", "target": one.index}


def aggregated(draft: Draft) -> Worded:
    operation = draft.rng.choices(("sum", "mean", "max", "min"), (4, 3, 1, 1))[0]
    one = draft.pick("number", where=lambda one: is_additive(one) or operation != "sum")
    number = mentions.number_of(draft, one) * (draft.rng.randint(1, 20) if operation == "sum" else 1)
    amount = {"is": _amount(draft, number, one.column.unit, one.index)}
    text = draft.say(f"claim {operation}", t=draft.name(one), **amount, **scope(draft, SOME))
    return text, {"operation": operation, "target": one.index}


def ranked(draft: Draft) -> Worded:
    label = pick_label(draft)
    words, sketch, measure = ranking(draft, label)
    words |= {"v": phrases.value_of(draft, label, "claim"), **scope(draft, FEW)}
    name = "best" if measure.kind == "date" else draft.rng.choices(("best", "nth", "top", "most rows"), (8, 1, 1, 1))[0]
    k, use = draft.rng.randint(2, 5), Use("place" if name == "nth" else "limit")
    words |= {
        "k": lambda: mentions.small_number(draft, k, use),
        "kth": lambda: mentions.small_number(draft, k, use, ordinal=True),
    }
    if name == "most rows":
        if label.is_key or measure.index is None:
            raise Unsuited
        words["many"], sketch = (
            phrases.many(draft, high=True),
            {"operation": "rank", "target": label.index, "function": "count"},
        )
    return draft.say(f"claim {name}", **words), sketch | ({} if name == "best" else {"direction": "high"})


def compared(draft: Draft) -> Worded:
    name = draft.rng.choices(("more", "less", "more by"), (5, 3, 1))[0]
    words, sketch, one = comparing(draft, "number")
    words["degree"] = lambda: degree(draft, one, high=name == "more", form="plain")
    gap = mentions.rounded(mentions.number_of(draft, one) / 3, draft)
    words["v"] = lambda: draft.mark(mentions.written_number(draft, gap, one.column.unit), Use("claim", "=", one.index))
    return draft.say(f"claim {name}", **words), sketch | {
        "operation": "difference",
        "direction": "low" if name == "less" else "high",
    }


def earlier_or_later(draft: Draft) -> Worded:
    label, one, high = phrases.pick_rows(draft), draft.pick("date"), draft.chance(0.5)
    pair, words = phrases.two_things(draft, label), degree(draft, one, high=high, form="plain")
    text = f"{pair['a']} is {words} than {pair['b']}" if draft.english else f"{pair['a']}比{pair['b']}{words}"
    return text, {
        "operation": "difference",
        "target": one.index,
        "function": "cell",
        "direction": "high" if high else "low",
    }


def same(draft: Draft) -> Worded:
    label, one = phrases.pick_rows(draft), draft.pick()
    text = draft.say("claim same", t=draft.name(one), **phrases.two_things(draft, label), S="", F="")
    return text, {"operation": "same", "target": one.index}


def share(draft: Draft) -> Worded:
    label, one = pick_label(draft), draft.pick("number", where=is_additive)
    words = {
        "a": phrases.value_of(draft, label, "first"),
        "is": _amount(draft, draft.rng.randint(5, 70), "%"),
        **plain_scope(draft),
    }
    return draft.say("claim share", t=draft.name(one), **words), {
        "operation": "share",
        "target": one.index,
        "function": "sum",
    }


def opinion(draft: Draft) -> Worded:
    draft.near_miss = ""
    text = draft.say("opinion", **placeholders(draft, identifying(draft)), t=lambda: draft.name(draft.pick("number")))
    return text, {"operation": ("unsupported", "missing")}


# Each kind with its weight.
STATEMENTS: dict[Callable[[Draft], Worded], float] = {
    cell: 11, facts: 5, quantified: 3, counted: 3, aggregated: 3, ranked: 4, compared: 3, earlier_or_later: 0.5,
    same: 0.6, share: 0.5, opinion: 0.8,
}  # fmt: skip
