import pytest
from django.template.loader import render_to_string

from labeler.plots import Axis, Point, Rule, Series, percent, plot


@pytest.mark.parametrize(
    ("axis", "top", "ticks"),
    [
        (Axis("y"), 0, ["0", "0.2", "0.4", "0.6", "0.8", "1"]),
        (Axis("y"), 1234, ["0", "500", "1,000", "1,500"]),
        (Axis("y", is_whole=True), 2, ["0", "1", "2"]),
        (Axis("y", percent), 0.07, ["0%", "2%", "4%", "6%", "8%"]),
        (Axis("y", percent, high=0.25), 0.9, ["0%", "5%", "10%", "15%", "20%", "25%"]),
    ],
)
def test_an_axis_has_round_ticks(axis, top, ticks):
    drawn = plot("", Axis("x"), axis, [Series("s", [Point(1, top)])])
    assert [text for _, text in drawn.y.ticks] == ticks


def test_values_rise_from_the_bottom_left_and_stay_inside():
    points = [Point(0, 0, (0, 0.2)), Point(5, 0.5, (0.25, 3))]
    drawn = plot("", Axis("x", high=10), Axis("y", high=1), [Series("s", points)], [Rule("bound", "y", 0.1)])
    assert drawn.layers[0].line == "0,100 50.0,50.0"
    assert [point.whisker for point in drawn.layers[0].points] == [(100, 80), (75, 0)]
    assert drawn.rules[0][1] == 90


def test_a_point_links_and_names_its_values_as_text():
    series = Series("<b>", [Point(2, 0.5, (0.4, 0.6), url="/items?a&b", note="8 marks")], "bars")
    html = render_to_string("plot.html", {"plot": plot("", Axis("x"), Axis("y", percent), [series])})
    assert '<a href="/items?a&amp;b" aria-label="&lt;b&gt;: 50% (40% to 60%) at 2. 8 marks">' in html
