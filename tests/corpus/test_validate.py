from dataclasses import replace

import mlflow
import pytest

from fewtab.corpus import store
from fewtab.corpus.record import Record
from fewtab.corpus.settings import ValidateSettings
from fewtab.errors import FewtabError
from fewtab.tables.table import Table
from tasks.gates import check_corpus

TABLE = Table.from_rows(["品名", "价格"], [["龙井", "300"]])
GOOD = Record("good", TABLE, "set/1", ("text", "number"), ("龙井",), (0.5,), (0.5, 0), ("生活",))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workspace"))
        patch.setenv("MLFLOW_TRACKING_URI", "")  # MLflow writes its store's address there; this undoes that
        yield
        mlflow.set_tracking_uri(None)


@pytest.fixture
def check(workspace, tmp_path):
    def check(records=None, **settings):
        if records is not None:
            store.write_corpus(tmp_path / "tpc", records)
        check_corpus.fn(tmp_path / "tpc", tmp_path / "report", ValidateSettings(**{"min_tables": 1} | settings))

    return check


def test_a_sound_corpus_passes(check, tmp_path):
    check([GOOD], min_text_share=1)
    assert "failed</span>" not in (tmp_path / "report/corpus.html").read_text("utf-8")


def test_a_broken_corpus_stops_and_says_which_rows_and_why(check):
    faults = {
        "No table is stored twice": GOOD,
        "A table names its source": replace(GOOD, id="anonymous", source=""),
        "A table has 2 to 120 rows": replace(GOOD, id="long", table=Table.from_rows("ab", ["cd"] * 120)),
        "All rows of a table are equally long": replace(GOOD, id="ragged", table=Table((("a", "b"), ("c",)), 1)),
        "No field or cell is null": replace(GOOD, id="null", table=Table((("a", "b"), ("c", None)), 1)),
        "Merged regions lie within": replace(GOOD, id="stray", table=replace(TABLE, merges=((0, 0, 2, 0),))),
        "Column types are text": replace(GOOD, id="typed", column_types=("text", "money")),
        "Domains are among the 13": replace(GOOD, id="tagged", domains=("茶",)),
        "one relevance score a column": replace(GOOD, id="short", column_relevance=(1,)),
        "Relevance scores lie between": replace(GOOD, id="nan", row_relevance=(float("nan"),)),
    }
    with pytest.raises(FewtabError) as raised:
        check([GOOD, *faults.values()])
    lines = str(raised.value).splitlines()
    for reason, record in faults.items():
        (at,) = (at for at, line in enumerate(lines) if reason in line)
        assert repr(record.id) in lines[at + 1]


def test_an_empty_corpus_stops(check):
    with pytest.raises(FewtabError, match="it is empty"):
        check([])


def test_too_few_tables_too_little_text_and_a_lost_shard_stop(check, tmp_path):
    store.write_corpus(tmp_path / "tpc", [replace(GOOD, snippets=())], [replace(GOOD, id="aside")])
    store.shards(tmp_path / "tpc", set_aside=True)[0].unlink()
    with pytest.raises(FewtabError, match=r"(?s)min_tables.*as the manifest says.*min_text_share"):
        check(min_tables=2, min_text_share=0.5)
