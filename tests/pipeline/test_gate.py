import great_expectations.expectations as gxe
import pandas as pd
import pytest

from fewtab.errors import FewtabError
from fewtab.pipeline.gate import gate

SUITE = [gxe.ExpectColumnValuesToBeInSet(column="kind", value_set=["table"], description="It is a table")]


def test_the_gate_counts_over_chunks_and_keeps_cell_text_as_text(tmp_path):
    chunks = [pd.DataFrame({"id": [f"t{n}", f"u{n}"], "kind": ["table", "<script>"]}) for n in range(2)]
    with pytest.raises(FewtabError, match=r"It is a table: broken by 2 rows\n +'u0': '<script>'\n +'u1'"):
        gate("kinds", chunks, SUITE, tmp_path)
    page = (tmp_path / "kinds.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert gate("kinds", chunks[0][:1], SUITE, tmp_path) == 1


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (pd.DataFrame({"id": [], "kind": []}), "There is at least one row"),
        (pd.DataFrame({"id": ["a"], "kind": [None]}), "kind is never missing"),
        (pd.DataFrame({"id": ["a"]}), "does not exist"),
    ],
)
def test_the_gate_fails_what_value_expectations_let_pass(tmp_path, frame, reason):
    with pytest.raises(FewtabError, match=reason):
        gate("kinds", frame, SUITE, tmp_path)
