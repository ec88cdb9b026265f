"""Serves models that run elsewhere: exports draws and query sets as examples files, and scores predictions files."""

from collections.abc import Sequence
from pathlib import Path

from fewtab.artifacts import write_json
from fewtab.datasets.dataset import LabelledSet, Split
from fewtab.errors import FewtabError
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.sampling import SUPPORT_SIZES
from fewtab.problems.examples_file import parse_lines, write_examples
from fewtab.problems.scoring import EvalSet


def export_set(benchmark: Benchmark, name: str, folder: Path, shots: Sequence[int], draws: int) -> None:
    """Writes query.jsonl and dev.jsonl without labels, dev-labelled.jsonl, and one file a support set."""
    labelled = benchmark[name]
    write_examples(folder / "query.jsonl", EvalSet(labelled.task, labelled.query).inputs)
    write_examples(folder / "dev.jsonl", EvalSet(labelled.task, labelled.dev).inputs)
    write_examples(folder / "dev-labelled.jsonl", labelled.dev)
    for n in shots or SUPPORT_SIZES[labelled.task].shots:
        for index in range(draws):
            write_examples(folder / f"support-n{n}-draw{index}.jsonl", benchmark.draw(name, n, index))
    write_json(folder / "set.json", {"task": labelled.task, "source": labelled.source, "labels": labelled.labels})


def score_files(labelled: LabelledSet, split: Split, files: Sequence[Path]) -> list[dict[str, float]]:
    """Scores each file, which must have one prediction for each line of the exported split, in order."""
    eval_set = EvalSet(labelled.task, labelled.splits[split])
    scores = []
    for path in files:
        predictions = parse_lines(path, eval_set.task.parse_prediction)
        try:
            scores.append(eval_set.score(eval_set.expand(predictions)))
        except FewtabError as error:
            raise FewtabError(f"{path}: {error}") from None
    return scores
