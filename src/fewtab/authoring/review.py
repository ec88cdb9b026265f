"""A round of review as a folder: the draft that goes out, the copies that come back, and the examples that pass.

manifest.json  review.xlsx  candidates/<task>/  returned/<reviewer>.xlsx  examples/<task>.jsonl
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from fewtab.artifacts import read_manifest, write_json, write_manifest
from fewtab.authoring.drafting import Candidates, answer_cell, draft_candidates
from fewtab.authoring.settings import DraftSettings
from fewtab.authoring.sheet import write_sheet
from fewtab.authoring.verdicts import Verdict, read_verdicts
from fewtab.datasets.dataset import LabelledSet
from fewtab.datasets.set_files import read_set, write_set
from fewtab.errors import FewtabError
from fewtab.hashing import files_under
from fewtab.outputs import Output
from fewtab.problems.example import Example, TaskName
from fewtab.problems.examples_file import write_examples
from fewtab.problems.selection import Selection
from fewtab.tables.text import alphanumeric, character_grams

FORMAT, EXAMPLES_FORMAT, VERSION = "review", "reviewed examples", 1
SHEET, RETURNED, EXAMPLES = "review.xlsx", "returned", "examples"
OUTCOMES = ("accepted", "rewritten", "rejected", "unreviewed")


def draft(corpus: Path, folder: Path, settings: DraftSettings, writer: Path | None = None) -> dict[str, int]:
    """Starts a round in a new folder. Returns the number of candidates of each task."""
    if folder.resolve().is_dir() and any(folder.resolve().iterdir()):
        raise FewtabError(f"{folder}: not empty; a new draft needs a folder of its own, so that no review is lost")
    output, write = Output(folder, [corpus], folder=True), None
    if writer:
        from fewtab.authoring.writer import QuestionWriter  # torch takes seconds to import

        write = QuestionWriter.load(writer).write
    candidates = draft_candidates(corpus, settings, write)
    counts: dict[str, int] = {task: len(examples) for task, examples in candidates.items()}
    with output.writing() as partial:
        (partial / RETURNED).mkdir(parents=True)
        for task, examples in candidates.items():
            source = "question writer" if writer and answer_cell(examples[0]) else "templates"
            write_set(partial / "candidates" / task, LabelledSet(task, task, source, examples))
        write_sheet(partial / SHEET, candidates)
        write_manifest(partial, FORMAT, VERSION, candidates=counts, settings=asdict(settings))
    return counts


def collect(folder: Path, sheets: Sequence[Path] = (), *, force: bool = False) -> dict[str, Any]:
    """Writes the examples files from `sheets`, by default those in the round's `returned` folder. Returns a report."""
    sets = [read_set(folder / "candidates" / task) for task in read_manifest(folder, FORMAT, VERSION)["candidates"]]
    candidates: Candidates = {drafted.task: list(drafted.train) for drafted in sets}
    reviews = {str(path): read_verdicts(path, candidates) for path in _reviewers_files(sheets or [folder / RETURNED])}
    output = Output(folder / EXAMPLES, [folder / "candidates", *map(Path, reviews)], folder=True, force=force)
    tasks, decisions = {}, []
    with output.writing() as partial:
        for drafted in sets:
            given = [_verdicts_on(candidate, reviews) for candidate in drafted.train]
            decided = [decide(list(verdicts.values())) for verdicts in given]
            kept = [_example(*pair) for pair in zip(drafted.train, decided, strict=True)]
            _write_task(partial, drafted.task, [example for example in kept if example])
            counts = Counter(verdict.outcome if verdict else "unreviewed" for verdict in decided)
            tasks[drafted.task] = {name: counts[name] for name in OUTCOMES} | {"kappa": _kappa(given)}
            decisions += [_decision(drafted.source, *row) for row in zip(drafted.train, given, decided, strict=True)]
        report = {
            "reviewers": {name: len(verdicts) for name, verdicts in reviews.items()},
            "kappa": _kappa([_verdicts_on(candidate, reviews) for group in candidates.values() for candidate in group]),
            "tasks": tasks,
        }
        write_json(partial / "decisions.json", decisions)
        write_manifest(partial, EXAMPLES_FORMAT, VERSION, **report)
    return report


def decide(verdicts: Sequence[Verdict]) -> Verdict | None:
    """Rejects if half of the reviewers do, accepts if more than half do, and otherwise takes the commonest rewrite."""
    if not verdicts:
        return None
    votes = Counter(verdict.outcome for verdict in verdicts)
    if 2 * votes["rejected"] >= len(verdicts):
        return Verdict("rejected")
    if 2 * votes["accepted"] > len(verdicts):
        return Verdict("accepted")
    return Counter(verdict for verdict in verdicts if verdict.rewrite).most_common(1)[0][0]


def _reviewers_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, in order of name, without the lock files that Excel keeps beside an open workbook."""
    files = {file.resolve(): file for path in paths for file in files_under(path) if not file.name.startswith("~$")}
    if not files:
        raise FewtabError(f"{paths[0]}: no sheets; put each reviewer's copy of {SHEET} there")
    by_reviewer: dict[Path, Path] = {}
    for resolved, file in sorted(files.items()):
        if (other := by_reviewer.setdefault(resolved.with_suffix(""), file)) != file:
            raise FewtabError(f"{other} and {file} look like one reviewer's, who would count twice; keep one")
    return list(by_reviewer.values())


def _verdicts_on(candidate: Example, reviews: Mapping[str, Mapping[str, Verdict]]) -> dict[str, Verdict]:
    return {name: verdicts[candidate.query_id] for name, verdicts in reviews.items() if candidate.query_id in verdicts}


def _kappa(given: Sequence[Mapping[str, Verdict]]) -> float | None:
    return fleiss_kappa([verdict.outcome for verdict in verdicts.values()] for verdicts in given)


def fleiss_kappa(ratings: Iterable[Sequence[Hashable]]) -> float | None:
    """Fleiss' kappa, from the categories that each item was given. None if fewer than two categories occur.

    Reviewers skip items, so the number of ratings varies. Every item with two or more has the same weight.
    """
    items = [(Counter(given), len(given)) for given in ratings if len(given) > 1]
    categories = {category for counts, _ in items for category in counts}
    if len(categories) < 2:
        return None
    observed = fmean(sum(count * (count - 1) for count in counts.values()) / (n * (n - 1)) for counts, n in items)
    expected = sum(fmean(counts[category] / n for counts, n in items) ** 2 for category in sorted(categories, key=str))
    return (observed - expected) / (1 - expected)


def _example(candidate: Example, verdict: Verdict | None) -> Example | None:
    """The example that a verdict leaves, if any. Only a rewritten one has the origin "people"."""
    if verdict is None or verdict.outcome == "rejected":
        return None
    return replace(candidate, text=verdict.rewrite, origin="people") if verdict.rewrite else candidate


def _write_task(folder: Path, task: TaskName, examples: Sequence[Example]) -> None:
    """Questions also make selection examples, on their right table only: the benchmark draws the wrong ones."""
    selection = [replace(example, label=True) for example in examples if _names_its_table(example)]
    for name, lines in {task: examples, Selection.name: selection}.items():
        if lines:
            write_examples(folder / f"{name}.jsonl", lines)


def _names_its_table(candidate: Example) -> bool:
    """Whether it is a question with a 2-gram of its table's title or its answer's row. 价格是多少 fits any table."""
    if not (answer := answer_cell(candidate)):
        return False
    texts = [*map(alphanumeric, (candidate.table.title, candidate.table.section, *candidate.table.rows[answer[0]]))]
    return any(len(gram) > 1 and gram in text for gram in character_grams(candidate.text) for text in texts)


def _decision(
    generator: str, candidate: Example, given: Mapping[str, Verdict], verdict: Verdict | None
) -> dict[str, Any]:
    return {
        "id": candidate.query_id,
        "generator": generator,
        "text": candidate.text,
        "verdicts": {name: vote._asdict() for name, vote in given.items()},
        "decision": verdict._asdict() if verdict else None,
    }
