"""Reads reading-comprehension data, from which the question writer learns to go from an answer to its question."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fewtab.errors import FewtabError

# In characters. The writer is used on cells and rows, so it learns from short answers and the text close to them.
LONGEST_ANSWER = 100
AROUND_ANSWER = 160


class Prompt(NamedTuple):
    answer: str
    passage: str


class ReadingExample(NamedTuple):
    prompt: Prompt
    question: str


def read_reading_data(path: Path) -> list[ReadingExample]:
    """The questions of a SQuAD, CMRC 2018 or DuReader file that a short span of their passage answers."""
    try:
        examples = [example for document in _documents(path) for example in _examples_in(document)]
    except (OSError, ValueError, RecursionError) as error:
        raise FewtabError(f"{path}: cannot be read as UTF-8 JSON or JSON lines: {error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise FewtabError(f"{path}: not in the SQuAD, CMRC 2018 or DuReader format ({error!r})") from error
    if not examples:
        raise FewtabError(f"{path}: no question has an answer of up to {LONGEST_ANSWER} characters in its passage")
    return examples


def _documents(path: Path) -> Iterator[Any]:
    """DuReader's `.json` files are gigabytes of JSON lines, so the first line decides the format, not the suffix."""
    with path.open(encoding="utf-8-sig") as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        try:
            yield json.loads(next(lines, (0, ""))[1])
        except json.JSONDecodeError:
            file.seek(0)
            yield json.load(file)
        for number, line in lines:
            try:
                yield json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number}: {error.msg}") from error


def _examples_in(node: Any) -> Iterator[ReadingExample]:
    if isinstance(node, list):
        for item in node:
            yield from _examples_in(item)
    elif "qas" in node:
        passage = node["context_text"] if "context_text" in node else node["context"]
        for item in node["qas"]:
            yield from _located(item.get("query_text") or item["question"], item["answers"], [passage])
    elif "documents" in node:
        passages = [passage for document in node["documents"] for passage in document["paragraphs"]]
        yield from _located(node["question"], [*node["answers"], *node.get("fake_answers", [])], passages)
    elif "context" in node:
        yield from _located(node["question"], node["answers"], [node["context"]])
    else:
        yield from _examples_in(node["paragraphs"] if "paragraphs" in node else node["data"])


def _located(question: str, answers: Any, passages: list[str]) -> Iterator[ReadingExample]:
    """The question with the first of its answers that is found in a passage, if any is."""
    if isinstance(answers, dict):  # columns, as the Hugging Face datasets library exports them
        answers = [dict(zip(answers, values, strict=False)) for values in zip(*answers.values(), strict=False)]
    for answer in answers:
        text, offset = (answer["text"], answer.get("answer_start", -1)) if isinstance(answer, dict) else (answer, -1)
        text = str(text).strip()  # CMRC has numbers among its answers
        for passage in passages:
            is_right = isinstance(offset, int) and offset >= 0 and passage.startswith(text, offset)
            start = offset if is_right else passage.find(text)
            if start >= 0 and 0 < len(text) <= LONGEST_ANSWER and question.strip():
                window = passage[max(0, start - AROUND_ANSWER) : start + len(text) + AROUND_ANSWER]
                yield ReadingExample(Prompt(text, window), question.strip())
                return
