"""The benchmark for models that run elsewhere: draws and query sets out as examples files, predictions back in."""

from collections.abc import Sequence
from pathlib import Path

from fewtab.artifacts import write_json
from fewtab.datasets.dataset import Split
from fewtab.errors import FewtabError
from fewtab.fewtud.benchmark import BenchmarkSet
from fewtab.fewtud.sampling import SUPPORT_SIZES
from fewtab.problems import TASKS
from fewtab.problems.examples_file import parse_lines, write_examples
from fewtab.problems.scoring import EvalSet


def export_set(chosen: BenchmarkSet, folder: Path, shots: Sequence[int], draws: int) -> None:
    """`query.jsonl` has no labels; `dev.jsonl` has the same form, and `dev-labelled.jsonl` has them."""
    shots = shots or SUPPORT_SIZES[chosen.task].shots
    write_examples(folder / "query.jsonl", EvalSet(chosen.task, chosen.query).inputs)
    write_examples(folder / "dev.jsonl", EvalSet(chosen.task, chosen.dev).inputs)
    write_examples(folder / "dev-labelled.jsonl", chosen.dev)
    for n in filter(None, shots):
        for index in range(draws):
            write_examples(folder / f"support-n{n}-draw{index}.jsonl", chosen.draw(n, index))
    write_json(folder / "set.json", {"task": chosen.task, "source": chosen.source, "labels": chosen.labels})


def score_files(chosen: BenchmarkSet, split: Split, files: Sequence[Path]) -> list[dict[str, float]]:
    """The scores of each file, which has one prediction for each line of the exported split, in order."""
    exam = EvalSet(chosen.task, chosen.split(split))
    scores = []
    for path in files:
        answers = parse_lines(path, TASKS[chosen.task].parse_prediction)
        try:
            scores.append(exam.score(exam.expand(answers)))
        except FewtabError as error:
            raise FewtabError(f"{path}: {error}") from None
    return scores
