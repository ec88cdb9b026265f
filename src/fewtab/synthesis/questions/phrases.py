"""Phrases that questions and statements share: "which customer", "the heaviest", and two things to compare."""

from fewtab.programs.sketch import Role, Use
from fewtab.synthesis.questions import mentions
from fewtab.synthesis.questions.conditions import other_record
from fewtab.synthesis.questions.topics import Field
from fewtab.synthesis.questions.wording import Draft, Filler, plural

_WHAT = {"number": "多少", "date": "什么时候"}


def is_additive(one: Field) -> bool:
    return one.attribute.additive


def is_label(one: Field) -> bool:
    """Whether people rank or group by it."""
    return one.attribute.generator not in ("digits", "email", "address", "sparse") and one.attribute.key != "insured"


def is_category(one: Field) -> bool:
    return is_label(one) and not one.is_key and one.attribute.generator != "id"


def pick_rows(draft: Draft) -> Field:
    """The field that names the table's rows, such as 姓名 in a roster."""
    keys = [one for one in draft.topic.fields if one.is_key and one.kind == "text"]
    names = [one for one in keys if one.attribute.generator != "id"] or keys
    return draft.pick(where=names[:1].__contains__, may_be_absent=False)


def pick_label(draft: Draft) -> Field:
    has_key = any(one.is_key and one not in draft.taken for one in draft.topic.fields)
    return pick_rows(draft) if has_key and draft.chance(0.55) else draft.pick("text", where=is_category)


def asking_for(draft: Draft, one: Field) -> dict[str, Filler]:
    """{t} is the field's name, {n} may also be the rows' noun, {which} and {wh} ask for it."""
    people = [other for other in draft.topic.fields if other.attribute.generator == "person"]
    is_who = people[:1] == [one] and (one.is_key or len(people) == 1 or one.attribute.key == "seller")
    names_rows = one.is_key and (one.attribute.generator != "id" or sum(f.is_key for f in draft.topic.fields) == 1)

    def name() -> str:
        return draft.name(one)

    def which() -> str:
        return draft.say("who" if is_who else "which rows" if names_rows and draft.chance(0.5) else "which", c=name)

    by_noun = names_rows and draft.chance(0.65)
    return {
        "t": name,
        "n": draft.noun if by_noun else name,
        "ns": plural(draft.noun) if by_noun else lambda: draft.name(one, many=True),
        "which": which,
        "who": which,
        "wh": "谁"
        if one.attribute.generator == "person"
        else _WHAT.get(one.kind, draft.rng.choice(("什么", "哪个", "啥"))),
    }


def degree(draft: Draft, one: Field, *, high: bool, form: str) -> str:
    """The field's "most", "more" or, as in 比…贵, "plain" degree: by an adjective of its own, or by its name."""
    if one.attribute.degrees and (form == "plain" or draft.chance(0.5)):
        words = draft.choose(one.attribute.degrees).split("/")[not high]
        marked = True
    else:
        name = (("late", "early") if one.kind == "date" else ("high", "low"))[not high]
        words, marked = draft.say(name, m=draft.name(one)), False
    if draft.english:
        words = words.split(":")[form != "most"]
    else:
        words = words.replace(
            "*", {"most": "最", "more": draft.rng.choice(("更", "更", "", "比较")), "plain": ""}[form]
        )
    return draft.about(one, words) if marked else words


def many(draft: Draft, *, high: bool) -> str:
    return (("most", "fewest") if draft.english else ("多", "少"))[not high]


def value_of(draft: Draft, one: Field, role: Role, record: int | None = None) -> str:
    if one.kind == "text":
        return mentions.text_value(draft, one, Use(role), record, may_be_absent=role != "claim")
    first, last = one.column.days[one.column.codes[draft.record]].tolist()
    return mentions.period(
        draft, one, Use(role), record, "month" if last - first < 100 else "quarter" if last - first < 300 else "year"
    )


def two_things(draft: Draft, one: Field, roles: tuple[Role, Role] = ("first", "second")) -> dict[str, Filler]:
    return {"a": value_of(draft, one, roles[0]), "b": value_of(draft, one, roles[1], other_record(draft, one))}


def function_for(label: Field, measure: Field, draft: Draft) -> tuple[str, ...]:
    """How a label's records are combined when the text does not say: amounts add up, and prices do not."""
    if label.is_key and draft.topic.relation.period_column is None and measure.kind == "number":
        return "cell", "sum"
    return ("sum",) if is_additive(measure) else ("cell",)
