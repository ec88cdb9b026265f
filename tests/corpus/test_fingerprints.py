import random

import numpy as np

from fewtab.corpus.duplicates import DUPLICATE, NEAR_DUPLICATE, UNIQUE, DuplicateFinder
from fewtab.corpus.fingerprints import TableIndex, alike, alphanumeric_all, fingerprint
from fewtab.tables.table import Table
from fewtab.tables.text import alphanumeric


def families(seed, count):
    """Sets of all sizes that share common cells, with copies of them changed a little or a lot."""
    rng = random.Random(seed)
    common = [rng.getrandbits(64) for _ in range(30)]
    sets = []
    for _ in range(count):
        size = rng.choice([2, 3, 4, 6, 9, 10, 20, 80])
        cells = rng.sample(common, min(size // 3, 10))
        cells += [rng.getrandbits(64) for _ in range(size - len(cells))]
        sets.append(frozenset(cells))
        for _ in range(rng.randrange(3)):
            kept = rng.sample(cells, size - rng.randint(0, max(1, size // 5)))
            sets.append(frozenset(kept + [rng.getrandbits(64) for _ in range(rng.randint(0, 2))]))
    rng.shuffle(sets)
    return sets


def test_layout_case_and_width_do_not_make_another_table():
    table = Table.from_rows(["品名", "接口"], [["鼠标", "USB"], ["音箱", "3.5 mm"]])
    other = Table.from_rows(["接口", "品名"], [["３.５mm", "音箱"], ["usb", "鼠标 "]]).transposed()
    assert fingerprint(table) == fingerprint(other)


def test_one_changed_cell_of_a_tiny_table_is_alike_but_two_are_not():
    table, one, two = (Table.from_rows(["名", "价"], [row]) for row in (["茶", "3"], ["茶", "4"], ["酒", "4"]))
    assert alike(fingerprint(table), fingerprint(one))
    assert not alike(fingerprint(table), fingerprint(two))


def test_the_jaccard_threshold_is_inclusive():
    assert alike(frozenset(range(90)), frozenset(range(10, 100)))
    assert not alike(frozenset(range(90)), frozenset(range(10, 101)))


def test_alphanumeric_all_agrees_with_alphanumeric():
    rng = random.Random(0)
    for _ in range(300):
        texts = ["".join(rng.choices("aＢ茶 .-_²e\u0301\ua66e", k=rng.randrange(4))) for _ in range(rng.randrange(4))]
        assert alphanumeric_all(texts) == list(map(alphanumeric, texts))


def test_the_index_finds_what_all_pairs_would():
    sets = families(0, 150)
    index = TableIndex()
    for at, cells in enumerate(sets):
        assert index.query(cells) == [earlier for earlier in range(at) if alike(cells, sets[earlier])]
        index.add(at, cells)


def test_the_duplicate_finder_finds_what_all_pairs_would(tmp_path):
    sets = families(1, 250)
    finder = DuplicateFinder(tmp_path / "scratch", expected=250_000)
    ranks = np.arange(len(sets), dtype=np.uint64)[::-1]
    for start in range(0, len(sets), 100):
        batch = sets[start : start + 100]
        cells = np.array([cell for one in batch for cell in one], np.uint64)
        finder.add(cells, np.array(list(map(len, batch))), ranks[start : start + 100])
    verdicts = finder.verdicts()
    expected = [any(alike(cells, other) for other in sets[at + 1 :]) for at, cells in enumerate(sets)]
    assert (verdicts != UNIQUE).tolist() == expected
    assert {DUPLICATE, NEAR_DUPLICATE} < set(verdicts.tolist())
