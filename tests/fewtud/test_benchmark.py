from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from fewtab.corpus.store import write_corpus
from fewtab.datasets.dataset import LabelledSet
from fewtab.errors import FewtabError
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import build_sets, with_negatives
from fewtab.fewtud.domain_set import domain_set
from fewtab.fewtud.leaks import index_of, without_leaks
from fewtab.fewtud.sampling import spread_sample
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.hashing import content_hash
from fewtab.problems import TASKS, tasks_of
from fewtab.problems.example import Example, tables_of
from fewtab.problems.scoring import EvalSet
from fewtab.tables.table import Table


def test_support_sizes_follow_the_protocol(sample):
    assert [len(sample.draw("qa", n, 0)) for n in (0, 1, 2)] == [0, 108, 216]
    assert len(sample.draw("schema", 1, 0)) == 100
    assert len(sample.draw("verification", 2, 0)) == 162
    assert Counter(example.label for example in sample.draw("selection", 1, 0)) == {True: 266, False: 266}
    assert len(sample.draw("qa", 1000, 0)) == len(sample["qa"].train)
    classes = sample["classification"]
    drawn, pool = (
        Counter(x for e in examples for x in e.label)
        for examples in (sample.draw("classification", 5, 0), classes.train)
    )
    assert all(drawn[label] >= min(5, pool[label]) for label in classes.labels)
    assert drawn.total() < pool.total()


def test_draws_differ_are_nested_and_are_the_same_on_every_build(sample, artifacts, tmp_path):
    assert len({tuple(sample.draw("qa", 1, index)) for index in range(10)}) == 10
    assert sample.draw("qa", 2, 3)[:108] == sample.draw("qa", 1, 3)
    with pytest.raises(FewtabError, match="0 to 9"):
        sample.draw("qa", 1, 10)
    write_benchmark(tmp_path / "b", build_sets(artifacts / "datasets", artifacts / "tpc", BenchmarkSettings(40)))
    assert content_hash(tmp_path / "b") == content_hash(sample.folder)


@pytest.mark.parametrize("seed", range(20))
def test_a_sample_is_spread_as_evenly_as_the_tables_allow(seed):
    rng = Random(seed)
    sizes = {Table(((str(n),),)): rng.randint(1, 9) for n in range(rng.randint(1, 12))}
    pool = [Example(table, str(n), (0, 0)) for table, size in sizes.items() for n in range(size)]
    wanted = rng.randint(1, 60)
    drawn = spread_sample(TASKS["qa"], pool, wanted, rng)
    counts = Counter(example.table for example in drawn)
    assert len(set(drawn)) == len(drawn) == min(wanted, len(pool))
    assert all(counts[table] >= min(size, max(counts.values()) - 1) for table, size in sizes.items())


def test_a_selection_question_has_nine_negatives_and_ten_tables_to_rerank(sample):
    query = sample["selection"].query
    places = Counter()
    for case in TASKS["selection"].cases(query):
        stored, reranked = [query[i] for i in case[:10]], [query[i] for i in case[10:]]
        assert len(tables_of(stored)) == len(tables_of(reranked)) == 10
        (right,) = (example for example in stored if example.label)
        assert all(example.label == (example.table == right.table) for example in reranked)
        places[stored.index(right)] += 1
    assert len(places) == 10


def test_given_negatives_stay_and_a_table_asked_the_same_words_is_no_negative():
    a, b, c, d = (Table(((name,),)) for name in "abcd")
    examples = [Example(a, "甲", True, "1"), Example(b, "甲", True, "2"), Example(c, "乙", True, "3")]
    examples += [Example(d, "乙", False, "3"), Example(d, "丙", False, "4")]
    listed = with_negatives(examples, 9, Random(0))
    assert {(e.table, e.label) for e in listed if e.query_id == "1"} == {(a, True), (c, False), (d, False)}
    assert {e.query_id for e in listed} == {"1", "2", "3"}
    assert {e.table for e in with_negatives(examples, 1, Random(0)) if e.query_id == "3"} == {c, d}


def test_near_duplicates_of_any_sets_query_tables_leave_training(records):
    asked, other = records[0].table, records[1].table
    twin = replace(asked, grid=(*asked.grid[:-1], ("改", *asked.grid[-1][1:])), title="别的")
    first = LabelledSet("a", "qa", "", query=[Example(asked)])
    second = LabelledSet("b", "qa", "", [Example(twin), Example(other)], [Example(twin)])
    _, second = without_leaks([first, second])
    assert (second.train, second.dev) == ([Example(other)], [])


def test_the_domain_set_queries_only_tables_that_the_corpus_never_shows(sample, records, tmp_path):
    domains = sample["classification-domains"]
    aside = {record.table for record in records[96:]}
    assert set(tables_of([*domains.query, *domains.dev])) <= aside
    assert not aside & set(tables_of(domains.train))
    assert any(len(example.label) > 1 for example in domains.query)

    twin = next(record for record in records if record.table == domains.query[0].table)
    write_corpus(tmp_path / "tpc", [*records[:96], replace(twin, id="twin")], records[96:])
    assert twin.table not in domain_set(tmp_path / "tpc", index_of([]), 100).held_out
    write_corpus(tmp_path / "tpc", records)
    assert domain_set(tmp_path / "tpc", index_of([]), 100) is None


@pytest.mark.parametrize("name", tasks_of("FewTPT"))
def test_a_model_sees_no_label(sample, name):
    questions = EvalSet(name, sample[name].query).inputs
    assert {(question.label, question.origin) for question in questions} == {(None, "people")}


def test_a_table_in_both_lists_of_a_question_is_scored_once(sample):
    query = sample["selection"].query
    pairs = {(example.table, example.query_id.removesuffix("/bm25")) for example in query}
    assert len(EvalSet("selection", query).inputs) == len(pairs) < len(query)


def test_an_unknown_set_or_folder_is_named(sample, tmp_path):
    with pytest.raises(FewtabError, match="no set 'qq', only qa"):
        sample["qq"]
    with pytest.raises(FewtabError, match="not a finished benchmark"):
        Benchmark(tmp_path)
