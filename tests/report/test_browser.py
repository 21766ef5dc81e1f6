"""The offline report in headless Chromium. `visit` also fails on any console error or request."""

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pypdfium2 as pdfium
import pytest
from playwright.sync_api import expect

from ghvae.config import Settings
from ghvae.report.step import write_report
from ghvae.store.home import Home
from tests.report.conftest import PHONE
from tests.report.homes import calm, chatter, day, event, make_home

TOPIC = '"><img src=x onerror=alert(1)> {{ 7 * 7 }} <b>100%</b>'
POST = '</script><script>alert(2)</script> <iframe src="https://example.invalid"> <!-- R&amp;D'
ODD_ID = 'a "b" <c>'
ODD_ADDRESS = "#event-a%20%22b%22%20%3Cc%3E"
CHART_POINTS, MARGIN_POINTS = 165, 34
VERMILION, BLUE = "rgb(194, 78, 0)", "rgb(0, 114, 178)"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Two years of acme, which end in a fall, and a topic with markup wherever it can be."""
    posts = [post for n in range(-660, 0) for post in chatter(n, 1, sentiment=-0.001)] + calm(40)
    link = {"url": "https://example.com/p?a=1&b=2", "reach": 12_000}
    posts += chatter(38, 60, mood=-0.6, extra="battery fire", **link)
    posts += chatter(12, 40, mood=0.9, extra="free upgrade")
    posts += calm(40, topic=TOPIC)
    posts += chatter(20, 60, TOPIC, sentiment=-0.9, text=POST, url="javascript:alert(3)", reach=9)
    posts += chatter(20, 1, TOPIC, sentiment=-1.0, text="x" * 900)
    events = [
        event(38, 39, ended_on=None, mean_before=0.3, mean_during=-0.24),
        event(12, 12, direction="up", size=0.3),
        *(event(n, n) for n in (-30, -28, -26)),
        event(20, 20, TOPIC, event_id=ODD_ID, note=TOPIC),
    ]
    return write_report(make_home(tmp_path_factory.mktemp("home"), posts, events), Settings())


def traces(chart):
    expect(chart.locator(".main-svg").first).to_be_attached()
    return {trace["name"]: trace for trace in chart.evaluate("chart => chart.data")}


def shown(page):
    return page.locator(".view:visible")


def hover(page, chart, when):
    """Point at a day of a chart, and return the place."""
    chart.scroll_into_view_if_needed()
    area = chart.locator(".nsewdrag").first.bounding_box()
    offset = chart.evaluate("(chart, day) => chart._fullLayout.xaxis.d2p(day)", str(when))
    place = area["x"] + offset, area["y"] + area["height"] * 0.7
    page.mouse.move(*place)
    return place


def test_the_first_screen_has_what_is_broken_and_its_charts_have_the_tables_figures(report, visit):
    page = visit(report)

    expect(shown(page).locator("h1")).to_have_text("acme needs attention: Trouble at acme")
    expect(page.locator("#open blockquote")).to_contain_text("battery fire")
    expect(page.locator("#open")).to_be_in_viewport()
    assert page.evaluate("typeof Plotly") == "undefined"

    page.locator("#open h3 a").click()
    drawn = traces(shown(page).locator(".timeline"))
    with Home(report.parent).reading() as db:
        days = db.frame(f"from drift_scores where topic = 'acme' and day >= '{day(-4)}'").sort(
            "day"
        )
    assert drawn["drift"]["x"] == ["2024-03-13 00:00", "2024-04-08 00:00", "2024-04-09 00:00"]
    assert set(drawn["usual range"]["y"]) == {0.2, 0.4, None}
    assert drawn["posts"]["y"] == days["n_posts"].to_list()
    assert drawn["daily mean"]["y"] == pytest.approx(days["mean_sentiment"].to_list(), abs=0.001)
    widest = shown(page).locator("figure", has_text="reach 12,000").last.get_by_role("link")
    expect(widest).to_have_attribute("href", "https://example.com/p?a=1&b=2")


def test_markup_stays_text_entities_are_read_and_only_web_addresses_are_links(report, visit):
    page = visit(report, ODD_ADDRESS)
    card = shown(page)

    expect(card.locator("h1")).to_have_text(f"Trouble at {TOPIC}")
    expect(card.locator(".note")).to_have_text(f"Note: {TOPIC}")
    expect(card.locator("figure").first).to_contain_text("<!-- R&D")
    expect(card.locator(".status-line")).to_contain_text("Possible campaign")
    expect(card.locator("blockquote a")).to_have_count(0)
    expect(page.locator("img, iframe, h3 b, bdi *")).to_have_count(0)


def test_every_event_can_be_found_and_the_keyboard_keeps_its_place(report, visit):
    page = visit(report)
    keys = page.keyboard
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect(shown(page).locator("article")).to_have_count(6)
    expect(shown(page).locator("h1")).to_be_focused()
    keys.press("Tab")
    keys.type("13 mar ACME")
    expect(page.locator("article:visible")).to_have_count(1)
    for key in ("Tab", "Enter"):
        keys.press(key)
    expect(page).to_have_url(f"{report.as_uri()}#event-acme-12")
    expect(shown(page).locator("h1")).to_be_focused()
    page.go_back()
    expect(page.locator("article:visible h3 a")).to_be_focused()

    page.evaluate("location.hash = '#event-gone'")
    expect(page.get_by_role("alert")).to_contain_text("This file does not have the event gone")
    page.locator("#standing").get_by_role("link", name="acme").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(shown(page).locator("h1")).to_have_text("acme Needs attention")


def test_a_chart_answers_hover_zoom_and_a_change_of_colours_and_has_easy_targets(report, visit):
    page = visit(report, "#event-100%", timezone_id="America/Los_Angeles")
    expect(page.get_by_role("alert")).to_contain_text("the event 100%")
    page.locator("#standing").get_by_role("link", name="acme").click()
    chart = shown(page).locator(".timeline")

    hover(page, chart, day(-10))
    expect(chart.locator(".hoverlayer")).to_contain_text("stable1 postmean 0.00")
    drift = chart.locator(".scatterlayer .trace").filter(has=page.locator(".point")).last
    expect(drift.locator(".point").nth(3)).to_have_css("fill", BLUE)
    expect(drift.locator(".point").last).to_have_css("fill", VERMILION)

    flag = chart.locator(".annotation", has_text="▲").locator("rect")
    assert min(flag.bounding_box()[side] for side in ("width", "height")) >= 24
    expect(flag).to_have_css("cursor", "pointer")
    flag.click(force=True)
    expect(page).to_have_url(re.compile("#event-acme-12$"))

    page.evaluate("location.hash = '#event-acme-38'")
    expect(shown(page)).to_contain_text("event acme-38")
    x, y = hover(page, chart, day(38))
    expect(chart.locator(".hoverlayer")).to_contain_text("Mon 8 Apr 2024")
    expect(chart.locator(".hoverlayer")).to_contain_text("lower than expected")
    page.mouse.down()
    page.mouse.move(x - 200, y, steps=4)
    page.mouse.up()
    zoomed = chart.evaluate("chart => chart.layout.xaxis.range")
    assert "2024-03-20" < zoomed[0] < zoomed[1] < "2024-04-09"

    page.evaluate("window.kept = true")
    page.emulate_media(color_scheme="dark")
    expect(chart.locator(".js-fill").first).to_have_css("fill", "rgb(43, 64, 89)")
    assert page.evaluate("window.kept")
    assert chart.evaluate("chart => chart.layout.xaxis.range") == zoomed


def test_a_phone_needs_no_sideways_scrolling_can_stop_zooming_and_has_flags_apart(report, visit):
    page = visit(report, ODD_ADDRESS, color_scheme="dark", **PHONE)
    chart = shown(page).locator(".timeline")

    expect(chart.locator(".main-svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert chart.locator(".nsewdrag").first.bounding_box()["width"] > 200
    modes = []
    for _ in range(2):
        chart.locator("[data-title='Zooming on or off']").tap()
        modes.append(chart.evaluate("chart => chart.layout.dragmode"))
    assert modes == ["zoom", False]

    page.evaluate("location.hash = '#topic-acme'")
    flags = chart.locator(".annotation rect")
    expect(flags).to_have_count(3)
    boxes = sorted((flag.bounding_box() for flag in flags.all()), key=lambda box: box["x"])
    assert all(one["x"] + one["width"] <= other["x"] for one, other in pairwise(boxes))


def test_a_printout_has_every_event_and_no_chart_is_cut_or_over_text(report, visit):
    page = visit(report, color_scheme="dark")
    sheets = [sheet.get_textpage() for sheet in pdfium.PdfDocument(page.pdf(format="A4"))]
    texts = [sheet.get_text_range() for sheet in sheets]

    for words in ("event acme-38", "event acme-12", f"event {ODD_ID}", "free upgrade"):
        assert words in "".join(texts)
    legends = [(sheet, top) for sheet in sheets for top in places(sheet, "daily mean")]
    assert len(legends) == 5
    for sheet, top in legends:
        # Below its legend a chart has both of its axes, on the same sheet, and no other text.
        inside = sheet.get_text_bounded(bottom=top - CHART_POINTS, top=top - 20)
        assert set(re.findall("[a-z]{4,}", inside)) == {"sentiment", "posts"}
        assert top - CHART_POINTS > MARGIN_POINTS
    expect(shown(page)).to_have_count(1)


def places(sheet, pattern):
    """The height on the sheet of each match."""
    found = re.finditer(pattern, sheet.get_text_range())
    return [sheet.get_charbox(match.start())[1] for match in found]


def test_two_peaks_a_trend_and_the_hours_of_a_surge_today_are_drawn(tmp_path, visit):
    posts = [post for n in range(40) for post in chatter(n, 10, sentiment=0.4 - 0.01 * n)]
    posts += chatter(40, 50, mood=-0.6, extra="power cut")
    start = datetime(2024, 4, 10, tzinfo=UTC)
    usual = {"topic": "acme", "day": day(40), "expected_posts": 0.5, "expected_negative": 0.1}
    hours = [
        usual | {"hour": start + timedelta(hours=n), "n_posts": size, "n_negative": size}
        | {"status": "surge" if size else "stable"}
        for n, size in enumerate([0, 0, 0, 20, 30])
    ]  # fmt: skip
    alarm = {"alarmed_at": start + timedelta(hours=4)}
    today = {"topic": "acme", "day": day(40), "n_posts": 50, "n_negative": 50, **alarm}
    today |= {"usual_posts": 10, "usual_negative": 2, "rhythm": 0.25}
    counts = {"posts_during": 50, "expected_posts": 2.5, "signals": ["negative"], **alarm}
    events = [
        event(40, 40, kind="surge", ended_on=None, severity=48, **counts),
        event(0, 39, kind="trend", mean_during=0.2, severity=20),
    ]
    home = make_home(tmp_path, posts, events, drift_hours=hours, surge_days=[today])
    with home.writing() as db:
        db.delete("drift_scores", f"day = '{day(40)}'")
        db.update("topics", {"scored_through": f"date '{day(39)}'"}, "true")
        peaks = {"peaks": "[0.3, -0.2]", "peak_lows": "[0.2, -0.3]", "peak_highs": "[0.4, -0.1]"}
        db.update("drift_scores", peaks, f"day >= '{day(30)}'")
    page = visit(write_report(home, Settings(timezone="Europe/Paris")), "#event-acme-40")
    surge = topic = shown(page)

    expect(surge.locator(".facts").first).to_contain_text("50 against 2.5 expected")
    expect(surge.locator(".facts").first).to_contain_text("At 06:00 CEST on 10 Apr 2024")
    by_hour = traces(surge.locator(".hours"))
    assert by_hour["posts"]["y"] == [0, 0, 0, 20, 30]
    assert by_hour["expected posts"]["y"] == [0.5] * 5
    assert by_hour["surge"]["x"] == ["2024-04-10 05:00", "2024-04-10 06:00"]
    surge.locator(".status-line a").click()
    expect(topic.locator("h1")).to_have_text("acme Needs attention")
    daily = traces(topic.locator(".timeline"))
    assert daily["surge"]["x"] == ["2024-04-10 00:00"]
    assert set(daily["usual range"]["y"]) == {0.2, 0.4, -0.3, -0.1, None}
    assert set(daily["second peak"]["y"]) == {0.2, 0.4, None}
    shapes = topic.locator(".timeline").evaluate("chart => chart.layout.shapes")
    (line,) = (shape for shape in shapes if shape["type"] == "line")
    assert (line["y0"], line["y1"]) == pytest.approx((0.4, 0))


def test_of_300_topics_only_the_one_that_is_shown_is_drawn(tmp_path, visit):
    posts = [post for n in range(300) for post in calm(9, n=1, topic=f"Brand {n:03}")]
    page = visit(write_report(make_home(tmp_path, posts), Settings()), "#topics")
    page.get_by_label("Find a topic").fill("brand 217")
    page.locator("tbody a:visible").click()
    found = shown(page)
    expect(page.locator(".js-plotly-plot")).to_have_count(1)

    own = [post["sentiment"] for post in posts if post["topic"] == "Brand 217"]
    assert traces(found.locator(".timeline"))["daily mean"]["y"] == own


def test_posts_that_cannot_be_read_are_not_called_warming_up(tmp_path, visit):
    home = make_home(tmp_path, calm(5, 6, text="无法登录", sentiment=None))
    page = visit(write_report(home, Settings()))

    expect(shown(page).locator("h1")).to_have_text("acme: The posts have no sentiment to judge")
    expect(page.locator("main")).to_contain_text("a language that the scorer cannot read")
    expect(page.locator("main")).not_to_contain_text(re.compile("warming up", re.IGNORECASE))
    page.locator("#standing a").click()
    assert traces(page.locator(".timeline"))["posts"]["y"] == [6] * 5


def test_an_empty_home_says_what_to_do(tmp_path, visit):
    with Home(tmp_path).writing():
        pass
    page = visit(write_report(Home(tmp_path), Settings()))

    expect(shown(page).locator("h1")).to_have_text("No posts yet")
    expect(page.locator("main")).to_contain_text("ghvae run FILE")
