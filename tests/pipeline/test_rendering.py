import pandas as pd
import pytest
from matplotlib.figure import Figure

from fewtab.reports.pages import HtmlTable, Section, html_page
from fewtab.reports.plots import Panel, save_plot


def test_a_page_escapes_text_in_every_position():
    text = '"><script>'
    table = HtmlTable([text], [[text, (text, text), 3]], text)
    page = html_page(text, [text, Section(text, [Section(text, [table], collapsed=True)])])
    assert "<script" not in page
    assert page.count("&#34;&gt;&lt;script&gt;") == 10
    assert "<td>3</td>" in page


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    def draw(*panels):
        figures = []
        monkeypatch.setattr(Figure, "savefig", lambda figure, *args, **options: figures.append(figure))
        save_plot(tmp_path / "plot.png", panels)
        return figures[0].axes

    return draw


def test_a_model_has_one_colour_in_all_panels_and_no_gaps_in_its_line(drawn):
    scores = pd.DataFrame({"a": [1, None, 3], "b": [2, 3, 4]}, index=[0, 5, 10])
    both, one = drawn(Panel("qa", scores, scores / 10), Panel("schema", scores[["b"]]))
    assert one.lines[0].get_color() == both.lines[1].get_color() != both.lines[0].get_color()
    assert list(both.lines[0].get_xdata()) == [0, 10]


def test_bars_are_labelled_with_their_values_and_may_be_none(drawn):
    scores = pd.Series({"BERT": 26.04, "+ cells": 79.1})
    bars, empty = drawn(Panel("qa", scores, scores / 10), Panel("drops", pd.Series(dtype=int)))
    assert [label.get_text() for label in bars.texts] == ["26.0", "79.1"]
    assert not empty.patches
