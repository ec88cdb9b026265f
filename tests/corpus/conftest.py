from html import escape
from types import SimpleNamespace

import pytest

from fewtab.corpus import store
from fewtab.corpus.build import CorpusBuild, add_datasets, mark_duplicates, merge_infoboxes, write_records
from fewtab.corpus.extraction import extract_sources
from fewtab.corpus.holdout import write_holdout
from fewtab.corpus.settings import CorpusSettings, ExtractSettings


@pytest.fixture
def page_of():
    def page_of(table, text="", keywords=""):
        header = "".join(f"<th>{escape(name)}" for name in table.header)
        rows = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in table.rows)
        return (
            f'<html><meta charset="utf-8"><title>{escape(table.title)}</title>'
            f'<meta name="keywords" content="{keywords}">'
            f"<p>{text}</p><table><tr>{header}{rows}</table>"
        )

    return page_of


@pytest.fixture
def run_steps():
    def run_steps(build, tables=(), entities=()):
        add_datasets(build, tables, entities)
        merge_infoboxes(build)
        mark_duplicates(build)
        return write_records(build)

    return run_steps


@pytest.fixture
def build(tmp_path, run_steps):
    """Build a corpus in `tmp_path` from files by name, and from the datasets' tables and entities."""

    def build(files=(), held_out=(), held_out_entities=(), tables=(), entities=(), **settings):
        (tmp_path / "in").mkdir(exist_ok=True)
        for name, content in dict(files).items():
            (tmp_path / "in" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        extract_sources(None, tmp_path / "extracted", ExtractSettings((str(tmp_path / "in"),)))
        write_holdout(tmp_path / "holdout", held_out, held_out_entities)
        corpus, settings = tmp_path / "tpc", CorpusSettings(**{"set_aside": 0} | settings)
        statistics = run_steps(
            CorpusBuild(tmp_path / "extracted", tmp_path / "holdout", corpus, settings), tables, entities
        )
        return SimpleNamespace(
            records=list(store.read_corpus(corpus)),
            set_aside=list(store.read_set_aside(corpus)),
            drops=statistics.drops.counts,
            statistics=statistics,
        )

    return build
