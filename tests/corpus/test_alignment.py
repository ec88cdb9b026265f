import random

import pytest

from fewtab.corpus.alignment import best_snippets, relevance, sentences
from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric

TEAS = Table.from_rows(["品名", "产地", "价格"], [["龙井", "杭州", "300"], ["毛峰", "黄山", "120"]])


def test_sentences_end_at_stops_but_not_within_numbers_or_quotes():
    text = "他说：“涨了3.5倍。”真的吗？\nIt was sold by J. K. Tan. Prices rose."
    assert sentences([text, "真的吗？"]) == [
        "他说：“涨了3.5倍。”",
        "真的吗？",
        "It was sold by J. K. Tan.",
        "Prices rose.",
    ]


def test_a_long_sentence_is_cut_and_loses_nothing():
    text = "，".join(f"第{number}段话" for number in range(200))
    pieces = sentences([text])
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= 200


def test_snippets_come_by_similarity_and_unrelated_ones_never():
    candidates = ["欢迎收藏本页。", "杭州的天气很好，适合周末出门走走。", "龙井的产地是杭州。", "黄山毛峰。"]
    assert best_snippets(TEAS, candidates, 2) == ("龙井的产地是杭州。", "黄山毛峰。")
    assert "欢迎收藏本页。" not in best_snippets(TEAS, candidates, 9)


def test_the_mentioned_row_and_columns_score_highest():
    rows, columns = relevance(TEAS, ["龙井的产地是杭州。"])
    assert rows == (0.5, 0)
    assert columns == pytest.approx((1 / 3, 2 / 3, 0))
    assert relevance(TEAS, []) == ((0, 0), (0, 0, 0))


def test_relevance_is_the_share_of_n_grams_found():
    rng = random.Random(0)

    def text(longest):
        return "".join(rng.choices("茶叶𠮷A1 ，", k=rng.randrange(longest)))

    def share(cells, snippets):
        squeezed = filter(None, map(alphanumeric, cells))
        grams = [cell[at : at + 2] for cell in squeezed for at in range(max(1, len(cell) - 1))]
        return sum(any(gram in alphanumeric(s) for s in snippets) for gram in grams) / max(1, len(grams))

    for _ in range(200):
        table = Table(tuple(tuple(text(5) for _ in range(3)) for _ in range(4)), header_rows=rng.randrange(3))
        snippets = [text(6), text(6)]
        rows, columns = relevance(table, snippets)
        assert rows == pytest.approx([share(row, snippets) for row in table.rows])
        assert columns == pytest.approx([share(column, snippets) for column in zip(*table.grid, strict=True)])
