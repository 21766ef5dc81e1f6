"""The report in headless Chromium. `visit` also fails on any console error or request."""

import pytest
from playwright.sync_api import expect

from ghvae.config import Settings
from ghvae.evidence.examples import readable
from ghvae.steps.publish.report import write_report
from ghvae.store.home import Home
from tests.report.homes import calm, chatter, event, make_home, piped_home

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
TOPIC = '"><img src=x onerror=alert(1)> {{ 7 * 7 }} <b>bold</b>'
POST = '</script><script>alert(2)</script> <a href="https://example.invalid">link</a> <!-- &amp;'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    posts = calm(40) + chatter(38, 60, mood=-0.6, extra="battery fire")
    posts += calm(40, topic=TOPIC) + chatter(20, 60, TOPIC, sentiment=-0.9, text=POST)
    posts += chatter(20, 1, TOPIC, sentiment=-1.0, text="x" * 900)
    events = [event(38, 38), event(20, 20, TOPIC, event_id='a "b" <c>')]
    return write_report(make_home(tmp_path_factory.mktemp("home"), posts, events), Settings())


def traces(chart):
    return {trace.get("name"): trace for trace in chart.evaluate("chart => chart.data")}


def test_the_urgent_event_is_drawn_on_the_first_screen(report, visit):
    page = visit(report)
    card = page.locator("#attention .event")

    expect(page.locator("h1")).to_have_text(
        "1 of 2 topics had an event in the 7 days to 9 Apr 2024"
    )
    expect(card.locator("summary")).to_contain_text("battery fire")
    expect(card.get_by_text("Broad change")).to_be_in_viewport()
    expect(card.locator(".timeline .js-fill").first).to_be_in_viewport()
    drawn = traces(card.locator(".timeline"))
    assert drawn["drift"]["x"] == ["2024-04-08 00:00"]
    assert drawn["drift"]["y"][0] == pytest.approx(-0.24, abs=0.05)
    assert set(drawn["expected"]["y"]) == {0.2, 0.4, None}


def test_a_run_leaves_a_report_of_what_it_found(tmp_path, visit):
    card = visit(piped_home(tmp_path).path / "report.html").locator("#attention .event").first

    expect(card.locator(".term").first).to_contain_text("battery fire")
    expect(card.locator("summary")).to_contain_text("Strong evidence")
    assert traces(card.locator(".timeline"))["drift"]["x"][-1] == "2024-04-09 00:00"


def test_markup_in_a_post_or_a_topic_stays_text(report, visit):
    page = visit(report)
    page.locator("#topics .event > summary").click()
    card = page.locator("#topics .event")

    expect(page.locator(".topic h3").last).to_have_text(TOPIC)
    expect(card.locator("figure").get_by_text(readable(POST), exact=True)).to_be_visible()
    expect(card.locator(".timeline .main-svg").first).to_be_visible()
    expect(card.locator("summary")).to_contain_text("Possible campaign")
    expect(page.locator("img, h3 b, blockquote bdi *")).to_have_count(0)


def test_a_chart_answers_hover_zoom_and_a_click_on_an_event(report, visit):
    page = visit(report, timezone_id="America/Los_Angeles")
    topic = page.locator(".topic").last
    chart = topic.locator(".timeline").first
    chart.scroll_into_view_if_needed()
    marked = chart.locator(".shapelayer path").first.bounding_box()
    x, y = marked["x"] + marked["width"] / 2, marked["y"] + marked["height"] / 3

    page.mouse.move(x, y)
    expect(chart.locator(".hoverlayer")).to_contain_text("Thu 21 Mar 2024")
    expect(chart.locator(".hoverlayer")).to_contain_text("drift101 posts")
    expect(chart.locator(".hoverlayer")).to_contain_text("lower than expected")

    page.mouse.down()
    page.mouse.move(x + 200, y, steps=4)
    page.mouse.up()
    assert chart.evaluate("chart => chart.layout.xaxis.range[0]").startswith("2024-03-2")

    page.reload()
    chart.scroll_into_view_if_needed()
    marked = chart.locator(".shapelayer path").first.bounding_box()
    page.mouse.click(marked["x"] + marked["width"] / 2, marked["y"] + marked["height"] / 3)
    expect(topic.locator(".event")).to_have_attribute("open", "")


def test_a_link_opens_its_event_and_a_phone_needs_no_sideways_scrolling(report, visit):
    page = visit(report, "#event-a%20%22b%22%20%3Cc%3E", color_scheme="dark", **PHONE)

    expect(page.locator("#topics .event .timeline .main-svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    plot_areas = page.locator("#attention .nsewdrag").all()
    assert min(area.bounding_box()["width"] for area in plot_areas) > 200


def test_of_500_topics_only_the_open_ones_are_drawn(tmp_path, visit):
    posts = [post for n in range(500) for post in calm(9, n=1, topic=f"Brand {n:03}")]
    page = visit(write_report(make_home(tmp_path, posts), Settings()))
    expect(page.locator(".js-plotly-plot")).to_have_count(1)

    page.get_by_label("Find a topic").fill("brand 417")
    found = page.locator(".topic:visible")
    expect(found).to_have_count(1)
    found.locator("summary").click()

    expect(found.locator(".js-plotly-plot")).to_have_count(1)
    own = [post["sentiment"] for post in posts if post["topic"] == "Brand 417"]
    assert traces(found.locator(".timeline"))["daily mean"]["y"] == own


def test_a_young_home_says_that_it_is_warming_up(tmp_path, visit):
    page = visit(write_report(make_home(tmp_path, calm(3)), Settings()))

    expect(page.locator("h1")).to_have_text("acme: Still warming up")
    assert len(traces(page.locator(".timeline"))["daily mean"]["y"]) == 3


def test_an_empty_home_says_what_to_do(tmp_path, visit):
    with Home(tmp_path).writing():
        pass
    page = visit(write_report(Home(tmp_path), Settings()))

    expect(page.locator("h1")).to_have_text("No posts yet")
    expect(page.locator("main")).to_contain_text("ghvae run FILE")
