"""Reads one reviewer's copy of the sheet. Rows are matched by id and columns by name, so either may be moved."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from fewtab.authoring.drafting import Candidates
from fewtab.authoring.sheet import COLUMNS, printable, shown_cells
from fewtab.errors import FewtabError
from fewtab.problems.examples_file import FAULTS_SHOWN
from fewtab.tables.files import read_grids
from fewtab.tables.text import alphanumeric

type Outcome = Literal["accepted", "rewritten", "rejected"]

_WORDS: dict[Outcome, str] = {
    "accepted": "accept accepted ok yes y 通过 接受 采纳 保留 是 √ ✓ ✔",
    "rewritten": "rewrite rewritten 改写 重写 修改",
    "rejected": "reject rejected no n 拒绝 不通过 驳回 删除 否 × ✗ ✘ x",
}
_OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()}
_HEADINGS = {heading: name for name, (chinese, _) in COLUMNS.items() for heading in (name, chinese, name + chinese)}

type Row = Mapping[str, str]  # by the names in `COLUMNS`


class Verdict(NamedTuple):
    outcome: Outcome
    rewrite: str = ""


def read_verdicts(path: Path, candidates: Candidates) -> dict[str, Verdict]:
    """The verdicts by candidate id. If any row is ambiguous, it raises one error that lists them."""
    sent = {e.query_id: shown_cells(task, e) for task, examples in candidates.items() for e in examples}
    texts = {row["text"] for row in sent.values()}
    verdicts: dict[str, Verdict] = {}
    faults = []
    for row in _rows(path):
        name = _plain(row["id"])
        if name in sent:
            try:
                verdict = _verdict(row, sent[name], texts)
                if verdict and verdicts.setdefault(name, verdict) != verdict:
                    raise ValueError("it is on two rows with different verdicts")
            except ValueError as error:
                faults.append(f"{path}, {name}: {error}")
        elif name and _outcomes(row["verdict"]) - {None}:
            faults.append(f"{path}, {name}: this draft has no such candidate; is the sheet from another draft?")
        elif row.get("rewrite", "") not in ("", row["id"]):  # a verdict alone is left by filling the column down
            faults.append(f"{path}: the rewrite {row['rewrite']!r} is on a row without a candidate's id")
    if faults:
        more = [f"{path}: and {len(faults) - FAULTS_SHOWN} more"] * (len(faults) > FAULTS_SHOWN)
        raise FewtabError("\n".join(faults[:FAULTS_SHOWN] + more))
    if not verdicts:
        raise FewtabError(f"{path}: no candidate has a verdict under the columns 'id' and 'verdict'")
    return verdicts


def _rows(path: Path) -> Iterator[Row]:
    """The rows below a header that has `id` and `verdict`, on any sheet."""
    for sheet in read_grids(path):
        names: list[str | None] = []
        for cells in sheet.grid:
            headings = [_HEADINGS.get(alphanumeric(cell)) for cell in cells]
            # Only the first header counts: a table under review may have such words in its cells.
            if not names and {"id", "verdict"} <= set(headings):
                names = headings
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise FewtabError(f"{path}: two columns are named {twice[0]!r}; each reviewer needs a file")
            elif names and headings[names.index("id")] != "id":
                yield {name: printable(cell) for name, cell in zip(names, cells, strict=True) if name}


def _verdict(row: Row, sent: Row, texts: set[str]) -> Verdict | None:
    """Compares a returned row with the one that was sent. `texts` holds the texts of all candidates."""
    outcomes = _outcomes(row["verdict"])
    if None in outcomes or len(outcomes) > 1:
        raise ValueError(f"the verdict {row['verdict']!r} is not accept, rewrite or reject (通过, 改写, 拒绝)")
    outcome = next(iter(outcomes), None)
    text, rewrite = row.get("text") or sent["text"], row.get("rewrite", "")
    edited = _plain(text) != _plain(sent["text"])
    if edited and text in texts:
        raise ValueError("its text is another candidate's; were only some of the columns sorted?")
    if not alphanumeric(rewrite) or _plain(rewrite) == _plain(sent["text"]):
        rewrite = text if edited else ""  # some reviewers edit the text in place
    elif outcome == "rejected":
        raise ValueError("it is rejected but has a rewrite; clear one of the two")
    if outcome == "rejected":
        return Verdict(outcome)
    if edited and text[:-1].count("?") > sent["text"][:-1].count("?"):
        raise ValueError(f"saving turned characters into '?' in {text!r}; save as XLSX or CSV UTF-8")
    if _plain(row.get("label") or sent["label"]) != _plain(sent["label"]):
        raise ValueError(f"its label was {sent['label']!r}; put that back, and rewrite the text to fit it or reject it")
    if outcome == "rewritten" and not rewrite:
        raise ValueError("its verdict is rewrite, but it has no new text")
    return Verdict("rewritten", rewrite) if rewrite else Verdict(outcome) if outcome else None


def _outcomes(cell: str) -> set[Outcome | None]:
    """What each word of the cell means, with None for an unknown word."""
    return {_OUTCOMES.get(word) for word in re.findall(r"[a-z]+|[^a-z\s.。!/\ufe0f]+", _plain(cell))}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
