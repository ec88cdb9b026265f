import re
from collections import Counter

import pytest

from fewtab.synthesis.sample import labelled_sample, write_site


def site(folder, seed=0, pages=60):
    write_site(folder, seed, pages)
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_the_seed_decides_the_sample(tmp_path):
    assert site(tmp_path / "a") == site(tmp_path / "b") != site(tmp_path / "c", seed=1)
    assert labelled_sample(0, 20) == labelled_sample(0, 20) != labelled_sample(1, 20)


@pytest.mark.parametrize("pages", [1, 60])
def test_links_lead_from_the_index_to_every_page(tmp_path, pages):
    files = site(tmp_path, pages=pages)
    reached, waiting = set(), {"index.html"}
    while waiting:
        reached |= waiting
        waiting = {link for name in waiting for link in re.findall('href="/(.+?)"', files[name])} - reached
    assert reached == files.keys() - {"robots.txt"}
    assert sum(name.startswith("item/") for name in files) == pages


def test_labelled_tables_are_not_on_the_site(tmp_path):
    cells = set(re.findall("<t[dh]>(.+?)<", "".join(site(tmp_path).values())))
    for labelled in labelled_sample(0, 64):
        assert not all(row[0] in cells for row in labelled.table.rows)


@pytest.mark.parametrize("seed", range(5))
def test_labels_agree_with_their_tables(seed):
    sample = labelled_sample(seed, 64)
    names = Counter(row[0] for labelled in sample for row in labelled.table.rows)
    assert set(names.values()) == {1}
    assert Counter(labelled.split for labelled in sample) == {"train": 48, "query": 16}
    for labelled in sample:
        rows = labelled.table.rows
        assert all(rows[row][0] in text and column > 0 for text, (row, column) in labelled.questions)
        assert all(len(set(columns) & set(labelled.table.header)) > 1 for _, columns in labelled.mentions)
        assert [truth for _, truth in labelled.statements] == [True, False, False]
        text = labelled.statements[0][0]
        assert any(text.startswith(name) and any(value in text for value in values) for name, *values in rows)
