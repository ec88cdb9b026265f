"""From the network's scores to an answer: the likeliest sketches are run, and those with one result are pooled."""

import heapq
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

import numpy as np

from fewtab.fewtpt.ranking.features import Inputs
from fewtab.fewtpt.ranking.network import CLASSES, COMPARISONS, POINTERS, ROLES
from fewtab.programs.execution import NoResult, Result, execute
from fewtab.programs.language import Program
from fewtab.programs.links import Link
from fewtab.programs.relation import Relation
from fewtab.programs.sketch import SLOTS, Malformed, Sketch, Use, build

type Scores = Mapping[str, np.ndarray]  # probabilities, shaped as the network's logits for one text
type Options = list[tuple[float, Any]]  # likeliest first

_LEAST = 0.01  # the probability under which a choice is not tried
_SKETCHES, _PROGRAMS = 64, 8  # the most that are built for one operation, and run for one text


@dataclass(frozen=True)
class Interpretation:
    """What a text is taken to mean, and what came of it: a `result`, or else a `failure`."""

    confidence: float
    program: Program | None = None
    result: Result | None = None
    failure: NoResult | Literal["missing", "unsupported", "unsure"] | None = None
    absent: str = ""  # the words that name what the table lacks


def _options(probabilities: np.ndarray, values: Sequence[Any]) -> Options:
    order = np.argsort(-probabilities[: len(values)])
    return [
        (float(probabilities[i]), values[i]) for rank, i in enumerate(order) if not rank or probabilities[i] > _LEAST
    ]


def _likeliest(slots: Sequence[Options]) -> Iterator[tuple[float, list[Any]]]:
    """Combinations of one option from each slot, by falling probability."""

    def entry(ranks: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
        return -math.prod(slot[rank][0] for slot, rank in zip(slots, ranks, strict=True)), ranks

    waiting, seen = [entry((0,) * len(slots))], set()
    while waiting:
        probability, ranks = heapq.heappop(waiting)
        yield -probability, [slot[rank][1] for slot, rank in zip(slots, ranks, strict=True)]
        for i, rank in enumerate(ranks):
            if rank + 1 < len(slots[i]) and (following := (*ranks[:i], rank + 1, *ranks[i + 1 :])) not in seen:
                seen.add(following)
                heapq.heappush(waiting, entry(following))


def _uses(scores: Scores, i: int, link: Link, columns: Sequence[int]) -> Options:
    options: Options = []
    for of_role, role in _options(scores["role"][i], ROLES):
        if role in ("unused", "limit", "place"):
            options.append((of_role, Use(role)))
            continue
        where = (
            _options(scores["column"][i], columns) if link.column is None and role != "having" else [(1.0, link.column)]
        )
        combined = islice(_likeliest([_options(scores["comparison"][i], COMPARISONS), where]), 4)
        options += [(of_role * probability, Use(role, *chosen)) for probability, chosen in combined]
    return sorted(options, key=lambda option: -option[0])


def _programs(
    scores: Scores, inputs: Inputs, text: str, links: Sequence[Link], relation: Relation, statement: bool
) -> dict[Program, float]:
    options = {slot: _options(scores[slot], values) for slot, values in CLASSES.items()}
    options |= {slot: _options(scores[slot], [None, *inputs.columns]) for slot in POINTERS}
    uses = [_uses(scores, i, link, inputs.columns) for i, link in enumerate(links)]
    programs: dict[Program, float] = {}
    for of_operation, operation in options["operation"]:
        for of_test, test in options["test"] if operation not in ("missing", "unsupported") else ():
            names = slots_read(operation, test, statement=statement, by_rows=options["function"][0][1] == "count")
            for probability, chosen in islice(_likeliest([*(options[name] for name in names), *uses]), _SKETCHES):
                sketch = Sketch(
                    operation, test=test, uses=tuple(chosen[len(names) :]), **dict(zip(names, chosen, strict=False))
                )
                try:
                    program = build(sketch, text, links, relation, statement=statement)
                except Malformed:
                    continue
                programs[program] = programs.get(program, 0.0) + of_operation * of_test * probability
    return programs


def slots_read(operation: Any, test: str, *, statement: bool, by_rows: bool) -> list[str]:
    """The slots, beside `operation` and `test`, that a program depends on. A count of rows has no measure."""
    names = [
        *SLOTS[operation],
        *["negated"] * statement,
        *["tested"] * (test != "none"),
        *["other"] * ("other" in test),
    ]
    if by_rows and "function" in names:
        names.remove("measure" if "measure" in names else "target")
    return list(dict.fromkeys(names))


def outcome_key(result: Result | None) -> Hashable:
    """Equal for results that give the same answer."""
    if result is None or result.truth is not None:
        return result and result.truth
    return frozenset(tuple(row[: result.asked]) for row in result.rows)


def _absent_words(text: str, inputs: Inputs, chances: np.ndarray) -> str:
    """The run of tokens around the one that most likely names something absent."""
    chances = chances[: len(inputs.ids)]
    first = last = int(chances.argmax())
    while first and chances[first - 1] > 0.4 * chances.max():
        first -= 1
    while last + 1 < len(chances) and chances[last + 1] > 0.4 * chances.max():
        last += 1
    return text[inputs.offsets[first, 0] : inputs.offsets[last, 1]].strip(" 的?？,，") if chances.max() > 0.3 else ""


def interpret(
    scores: Scores, inputs: Inputs, text: str, relation: Relation, links: Sequence[Link], statement: bool
) -> Interpretation:
    """The outcome with the most probability. Its confidence is that probability, not yet calibrated."""
    programs = _programs(scores, inputs, text, links, relation, statement)
    outcomes: dict[Hashable, Interpretation] = {}
    for program in sorted(programs, key=programs.__getitem__, reverse=True)[:_PROGRAMS]:
        if outcomes and programs[program] < _LEAST / 2:
            break
        try:
            found = Interpretation(programs[program], program, execute(program, relation))
        except NoResult as failure:
            found = Interpretation(programs[program], program, failure=failure.with_traceback(None))
        known = outcomes.get(key := outcome_key(found.result))
        outcomes[key] = replace(known, confidence=known.confidence + found.confidence) if known else found
    missing, unsupported = (
        float(scores["operation"][CLASSES["operation"].index(name)]) for name in ("missing", "unsupported")
    )
    declined = Interpretation(
        missing + unsupported,
        failure="missing" if missing > unsupported else "unsupported",
        absent=_absent_words(text, inputs, scores["absent"]),
    )
    return max([declined, *outcomes.values()], key=lambda found: found.confidence)
