import pytest

from fewtab.authoring.drafting import answer_text, draft_candidates
from fewtab.authoring.settings import DraftSettings
from fewtab.corpus.store import write_corpus
from fewtab.errors import FewtabError


def everything(candidates):
    return [candidate for examples in candidates.values() for candidate in examples]


@pytest.mark.parametrize(("wanted", "first"), [(40, 20), (1000, 10)])
def test_only_set_aside_tables_are_used_and_the_users_own_first(corpus, sample, wanted, first):
    candidates = draft_candidates(corpus, DraftSettings(wanted, questions=1, statements=0, mentions=0))
    assert list(candidates) == ["qa"]
    assert {each.table for each in candidates["qa"]} == {each.table for each in sample[first:]}


def test_a_draft_is_seeded_distinct_and_marked_as_generated(corpus):
    candidates = draft_candidates(corpus, DraftSettings(tables=5))
    assert candidates == draft_candidates(corpus, DraftSettings(tables=5))
    assert candidates != draft_candidates(corpus, DraftSettings(tables=5, seed=1))
    assert {task: len(each) for task, each in candidates.items()} == {"qa": 20, "verification": 15, "schema": 10}
    assert len({each.query_id for each in everything(candidates)}) == 45
    assert len({(each.table, each.label) for each in candidates["qa"]}) == 20
    assert sum(each.label for each in candidates["verification"]) == 5
    assert {each.origin for each in everything(candidates)} == {"generated"}


def test_a_writers_useless_questions_are_left_out(corpus):
    seen = []

    def write(prompts):
        seen.extend(prompts)
        longest = max(prompts, key=lambda prompt: len(prompt.answer))
        others = iter(["", "？", "是什么？", "是什么?", "在哪里？"])
        return [f"是{prompt.answer}吗？" if prompt is longest else next(others) for prompt in prompts]

    questions = draft_candidates(corpus, DraftSettings(tables=1, questions=6), write)["qa"]
    assert [each.text for each in questions] == ["是什么?", "在哪里？"]
    passages = {prompt.answer: prompt.passage for prompt in seen}
    for each in questions:
        assert f"{each.table.header[each.label[1]]}: {answer_text(each)}" in passages[answer_text(each)]
    with pytest.raises(FewtabError, match="no usable question"):
        draft_candidates(corpus, DraftSettings(tables=1), lambda prompts: [""] * len(prompts))


def test_a_corpus_that_sets_nothing_aside_is_refused(tmp_path):
    write_corpus(tmp_path / "tpc", [])
    with pytest.raises(FewtabError, match=r"corpus\.set_aside"):
        draft_candidates(tmp_path / "tpc", DraftSettings())
