from statistics import fmean

import pytest

from fewtab.baselines.lexical import LexicalLearner
from fewtab.datasets.loading import load_datasets
from fewtab.datasets.settings import DatasetSettings
from fewtab.fewtud.benchmark import Benchmark, write_benchmark
from fewtab.fewtud.building import finish
from fewtab.fewtud.leaks import without_leaks
from fewtab.fewtud.settings import BenchmarkSettings
from fewtab.problems import tasks_of
from fewtab.problems.example import Example, tables_of
from fewtab.problems.scoring import EvalSet
from fewtab.tables.table import Table

TEA = Table.from_rows(["品名", "产地", "单价"], [["绿茶", "安吉", "3"], ["红茶", "祁门", "5"]], title="茶叶")
FILM = Table.from_rows(["片名", "导演"], [["远山", "林一"]], title="电影")


def predict(task, examples, support=(), labels=()):
    return LexicalLearner().fit(task, support, labels, 0)(examples)


def test_the_rules():
    assert predict("qa", [Example(TEA, "红茶的产地是哪里")])[0].label == (1, 1)
    assert predict("schema", [Example(TEA, "各产地的平均单价")])[0].label == ("产地", "单价")
    film, tea = predict("selection", [Example(table, "红茶的单价", query_id="1") for table in (FILM, TEA)])
    assert (tea.score > film.score, tea.label, film.label) == (True, True, False)


def test_classification_by_names_alone_and_with_several_labels():
    labels = ("电影", "茶叶", "商品")
    assert [p.label for p in predict("classification", [Example(TEA), Example(FILM)], (), labels)] == [
        ("茶叶",),
        ("电影",),
    ]
    support = [Example(TEA, label=("茶叶", "商品")), Example(FILM, label=("电影",))]
    assert predict("classification", [Example(TEA)], support, labels)[0].label == ("茶叶", "商品")


@pytest.mark.parametrize("task", tasks_of("FewTPT"))
def test_bare_tables_get_a_prediction(task):
    examples = [Example(table, "？") for table in (Table(()), Table.from_rows(["品名"], []), Table((("",),)))]
    assert len(EvalSet(task, examples).predict(LexicalLearner().fit(task, (), ("甲", "乙"), 0))) == 3


def test_the_query_sets_and_the_scores_on_them(shared, tmp_path):
    """The floors are two points under what trial scripts reached."""
    datasets = load_datasets(DatasetSettings(("im-tqa", "chase", "xinfotabs-zh"), folder=str(shared / "data")))
    sets = {labelled.name: labelled for dataset in datasets for labelled in dataset.sets}
    assert [len(sets[task].query) for task in tasks_of("FewTPT")] == [1200, 588, 1091, 535, 687]
    assert len(tables_of(sets["selection"].query)) == 261  # 264, of which three are copies
    write_benchmark(
        tmp_path / "b", [finish(s, BenchmarkSettings(1)) for s in without_leaks([sets[t] for t in tasks_of("FewTPT")])]
    )
    benchmark, learner = Benchmark(tmp_path / "b"), LexicalLearner()
    for task, n, floors in [
        ("qa", 0, {"accuracy": 76.6}),
        ("selection", 0, {"r10_at_1": 93.6, "r_at_1": 63.1, "r_at_10": 96.5}),
        ("schema", 0, {"micro_f1": 62.6, "exact_match": 35.2}),
        ("verification", 2, {"macro_f1": 51.2}),
        ("classification", 5, {"macro_f1": 87.6}),
    ]:
        chosen = benchmark[task]
        exam = EvalSet(task, chosen.query)
        draws = (benchmark.draw(task, n, index) for index in range(3 if n else 1))
        scores = [exam.score(exam.predict(learner.fit(task, support, chosen.labels, 0))) for support in draws]
        assert all(fmean(score[metric] for score in scores) >= floor for metric, floor in floors.items()), scores
