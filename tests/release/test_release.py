"""What a release stored opens whole under today's code, and its models answer as they did."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from fewtab.corpus.store import read_corpus
from fewtab.datasets.fill.store import read_fill_sets, write_fill_sets
from fewtab.datasets.store import read_sets
from fewtab.fewtud.benchmark import Benchmark
from fewtab.fewtud.grid import read_results
from tests.release.calls import verb_results

V1 = Path(__file__).parent / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_text("utf-8"))


def assert_holds(actual, expected, where=""):
    """Every recorded value is still there. A record may have gained keys."""
    match expected:
        case dict():
            for key, value in expected.items():
                assert_holds(actual[key], value, f"{where}/{key}")
        case list():
            assert len(actual) == len(expected), where
            for i, pair in enumerate(zip(actual, expected, strict=True)):
                assert_holds(*pair, f"{where}/{i}")
        case float():
            assert actual == pytest.approx(expected, abs=1e-3), where
        case _:
            assert actual == expected, where


def summary(examples):
    return {"count": len(examples), "first": [[e.table.rows, e.text, e.label] for e in examples[:2]]}


@pytest.mark.parametrize("name", ["models", "tuned"])
def test_a_model_folder_gives_its_recorded_answers(name):
    results = verb_results(V1, name)
    assert_holds(results, EXPECTED["verbs"][name])


def test_the_corpus_opens():
    records = list(read_corpus(V1 / "tpc"))
    first = {name: getattr(records[0], name) for name in EXPECTED["corpus"]["first"] if name != "rows"}
    actual = {"ids": [record.id for record in records], "first": first | {"rows": records[0].table.rows}}
    assert_holds(actual, EXPECTED["corpus"])


def test_the_datasets_open():
    sets = read_sets(V1 / "datasets")
    actual = {s.name: {split: summary(s.splits[split]) for split in ("train", "query")} for s in sets}
    assert_holds(actual, EXPECTED["datasets"])


def test_the_benchmark_opens_with_the_same_draws():
    benchmark = Benchmark(V1 / "fewtud")
    actual = {
        name: {"query": summary(benchmark[name].query), "draw": summary(benchmark.draw(name, 1, 3))}
        for name in benchmark.names
    }
    assert_holds(actual, EXPECTED["benchmark"])


def test_the_grid_opens():
    actual = [asdict(result) | {"mistakes": len(result.mistakes)} for result in read_results(V1 / "grid")]
    assert_holds(actual, EXPECTED["grid"])


def test_the_fill_examples_open():
    actual = {
        fill_set.name: {
            split: [len(examples), [[e.table.rows, e.missing, e.text, e.values] for e in examples[:2]]]
            for split, examples in fill_set.splits.items()
        }
        for fill_set in read_fill_sets(V1 / "fill")
    }
    assert_holds(actual, EXPECTED["fill"])


def test_the_fill_examples_lose_nothing_in_the_current_format(tmp_path):
    sets = read_fill_sets(V1 / "fill")
    write_fill_sets(tmp_path / "fill", sets)
    assert read_fill_sets(tmp_path / "fill") == sets
