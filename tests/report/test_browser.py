"""The report in headless Chromium. `visit` also fails on any console error or request."""

import re
from datetime import UTC, datetime, timedelta

import pypdfium2 as pdfium
import pytest
from playwright.sync_api import expect

from ghvae.config import Settings
from ghvae.report.step import write_report
from ghvae.store.home import Home
from tests.report.homes import calm, chatter, day, event, make_home

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
TOPIC = '"><img src=x onerror=alert(1)> {{ 7 * 7 }} <b>100%</b>'
POST = '</script><script>alert(2)</script> <iframe src="https://example.invalid"> <!-- R&amp;D'
ODD_ID = 'a "b" <c>'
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
        event(38, 38, size=-0.514, summary="Sentiment fell by 0.51."),
        event(12, 12, direction="up", size=0.3),
        event(20, 20, TOPIC, event_id=ODD_ID, note=TOPIC),
    ]
    return write_report(make_home(tmp_path_factory.mktemp("home"), posts, events), Settings())


def traces(chart):
    expect(chart.locator(".main-svg").first).to_be_attached()
    return {trace["name"]: trace for trace in chart.evaluate("chart => chart.data")}


def by_id(page, name):
    return page.locator(f"[id='{name}']")


def is_open(card, expected=True):
    expect(card).to_have_js_property("open", expected)


def hover(page, chart, when):
    """Point at a day of a chart, and return the place."""
    chart.scroll_into_view_if_needed()
    area = chart.locator(".nsewdrag").first.bounding_box()
    offset = chart.evaluate("(chart, day) => chart._fullLayout.xaxis.d2p(day)", str(when))
    place = area["x"] + offset, area["y"] + area["height"] * 0.7
    page.mouse.move(*place)
    return place


def test_the_first_screen_has_the_change_and_a_card_whose_figures_agree(report, visit):
    page = visit(report)
    card = page.locator("#attention .event")

    expect(page.locator("h1")).to_have_text(
        "1 of 2 topics had an event in the 7 days to 9 Apr 2024"
    )
    expect(page.locator("#changes")).to_be_in_viewport()
    expect(card.locator("summary")).to_contain_text("battery fire")
    expect(card.get_by_text("Broad change")).to_be_in_viewport()
    drawn = traces(card.locator(".timeline"))
    assert drawn["drift"]["x"] == ["2024-03-13 00:00", "2024-04-08 00:00"]
    assert set(drawn["expected"]["y"]) == {0.2, 0.4, None}

    facts = card.locator(".facts").first.inner_text().replace("−", "-")
    before, after = map(float, re.search(r"(\S+) → (\S+)", facts).groups())
    assert after - before == pytest.approx(-0.51)
    assert after == pytest.approx(drawn["drift"]["y"][1], abs=0.0051)
    bars = dict(zip(drawn["posts"]["x"], drawn["posts"]["y"], strict=True))
    assert re.search(r"Posts\s+(\d+)", facts)[1] == str(bars["2024-04-08 00:00"]) == "100"

    # The list of topics is of the headline's week, although acme's last day was stable.
    expect(page.locator(".topic .status")).to_have_text(["Needs attention", "Quiet"])
    widest = card.locator("figure", has_text="reach 12,000").last.get_by_role("link")
    expect(widest).to_have_attribute("href", "https://example.com/p?a=1&b=2")


def test_markup_stays_text_entities_are_read_and_only_web_addresses_are_links(report, visit):
    page = visit(report)
    card = by_id(page, f"event-{ODD_ID}")
    card.locator("summary").click()

    expect(page.locator(".topic h3").last).to_have_text(TOPIC)
    expect(card.locator(".note")).to_have_text(f"Note: {TOPIC}")
    expect(card.locator("figure").first).to_contain_text("<!-- R&D")
    expect(card.locator("summary")).to_contain_text("Possible campaign")
    expect(card.locator("blockquote a")).to_have_count(0)
    expect(page.locator("img, iframe, h3 b, bdi *")).to_have_count(0)


def test_the_address_follows_what_is_open_and_back_works(report, visit):
    page = visit(report)
    rise, odd = by_id(page, "event-acme-12"), by_id(page, f"event-{ODD_ID}")
    base = report.as_uri()

    rise.locator("summary").click()
    expect(page).to_have_url(f"{base}#event-acme-12")
    expect(rise.locator("summary .title")).to_contain_text("acme")
    expect(rise.get_by_text("link to this event")).to_have_attribute("href", "#event-acme-12")
    odd.locator("summary").click()
    expect(page).to_have_url(f"{base}#event-a%20%22b%22%20%3Cc%3E")

    page.go_back()
    is_open(odd, False)
    expect(rise.locator("summary")).to_be_in_viewport()
    page.go_forward()
    is_open(odd)
    is_open(rise, False)
    odd.locator("summary").click()
    expect(page).to_have_url(re.compile("#topic-"))

    page.evaluate("location.hash = '#event-acme-12'")  # as if pasted into the open tab
    is_open(rise)
    page.evaluate("location.hash = '#event-gone'")
    expect(page.get_by_role("alert")).to_contain_text("This page does not have the event gone")
    page.locator("#quiet a").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator(".topic h3").last).to_be_in_viewport()


def test_a_chart_answers_hover_zoom_and_a_change_of_colours_and_has_easy_targets(report, visit):
    page = visit(report, "#event-100%", timezone_id="America/Los_Angeles")
    expect(page.get_by_role("alert")).to_contain_text("the event 100%")
    chart = by_id(page, "topic-acme").locator(".timeline").first

    hover(page, chart, day(-300))
    expect(chart.locator(".hoverlayer")).to_contain_text("stable1 postmean 0.00")
    drift = chart.locator(".scatterlayer .trace").filter(has=page.locator(".point")).last
    expect(drift.locator(".point").first).to_have_css("fill", BLUE)
    expect(drift.locator(".point").last).to_have_css("fill", VERMILION)

    flag = chart.locator(".annotation", has_text="▲").locator("rect")
    assert min(flag.bounding_box()[side] for side in ("width", "height")) >= 24
    expect(flag).to_have_css("cursor", "pointer")
    flag.click(force=True)
    is_open(by_id(page, "event-acme-12"))
    expect(page).to_have_url(re.compile("#event-acme-12$"))

    own = page.locator("#attention .timeline")
    x, y = hover(page, own, day(38))
    expect(own.locator(".hoverlayer")).to_contain_text("Mon 8 Apr 2024")
    expect(own.locator(".hoverlayer")).to_contain_text("lower than expected")
    page.mouse.down()
    page.mouse.move(x - 200, y, steps=4)
    page.mouse.up()
    zoomed = own.evaluate("chart => chart.layout.xaxis.range")
    assert zoomed[0].startswith("2024-03-3")

    page.evaluate("window.kept = true")
    page.emulate_media(color_scheme="dark")
    expect(own.locator(".js-fill").first).to_have_css("fill", "rgb(43, 64, 89)")
    assert page.evaluate("window.kept")
    assert own.evaluate("chart => chart.layout.xaxis.range") == zoomed


def test_a_phone_opens_a_link_needs_no_sideways_scrolling_and_can_stop_zooming(report, visit):
    page = visit(report, "#event-a%20%22b%22%20%3Cc%3E", color_scheme="dark", **PHONE)
    chart = by_id(page, f"event-{ODD_ID}").locator(".timeline")

    expect(chart.locator(".main-svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert chart.locator(".nsewdrag").first.bounding_box()["width"] > 200
    modes = []
    for _ in range(2):
        chart.locator("[data-title='Zooming on or off']").tap()
        modes.append(chart.evaluate("chart => chart.layout.dragmode"))
    assert modes == ["zoom", False]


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
    is_open(by_id(page, "event-acme-12"), False)
    expect(page.locator("#attention .modebar")).to_have_count(1)


def places(sheet, pattern):
    """The height on the sheet of each match."""
    found = re.finditer(pattern, sheet.get_text_range())
    return [sheet.get_charbox(match.start())[1] for match in found]


def test_two_peaks_a_trend_and_the_hours_of_a_surge_today_are_drawn(tmp_path, visit):
    posts = calm(40, 10) + chatter(40, 50, mood=-0.6, extra="power cut")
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
        event(0, 39, kind="trend", size=-0.2, severity=20),
    ]
    home = make_home(tmp_path, posts, events, drift_hours=hours, surge_days=[today])
    with home.writing() as db:
        db.delete("drift_scores", f"day = '{day(40)}'")
        db.update("topics", {"scored_through": f"date '{day(39)}'"}, "true")
        peaks = {"peaks": "[0.3, -0.2]", "peak_lows": "[0.2, -0.3]", "peak_highs": "[0.4, -0.1]"}
        db.update("drift_scores", peaks, f"day >= '{day(30)}'")
    page = visit(write_report(home, Settings(timezone="Europe/Paris")))
    surge, topic = by_id(page, "event-acme-40"), by_id(page, "topic-acme")

    expect(surge.locator(".facts").first).to_contain_text("50 against 2.5 expected")
    expect(surge.locator(".facts").first).to_contain_text("At 06:00 CEST on 10 Apr 2024")
    expect(page.locator(".notice:visible")).to_contain_text("A surge is under way in acme")
    by_hour = traces(surge.locator(".hours"))
    assert by_hour["posts"]["y"] == [0, 0, 0, 20, 30]
    assert by_hour["expected posts"]["y"] == [0.5] * 5
    assert by_hour["surge"]["x"] == ["2024-04-10 05:00", "2024-04-10 06:00"]
    expect(topic.locator(".today")).to_have_text(
        "10 Apr 2024 so far: 50 posts against 2.5 expected, 50 negative against 0.5."
    )
    daily = traces(topic.locator(".timeline"))
    assert daily["surge"]["x"] == ["2024-04-10 00:00"]
    assert set(daily["expected"]["y"]) == {0.2, 0.4, -0.3, -0.1, None}
    assert set(daily["second peak"]["y"]) == {0.2, 0.4, None}
    shapes = topic.locator(".timeline").evaluate("chart => chart.layout.shapes")
    (line,) = (shape for shape in shapes if shape["type"] == "line")
    assert line["y1"] - line["y0"] == pytest.approx(-0.2)


def test_of_500_topics_only_the_open_ones_are_drawn(tmp_path, visit):
    posts = [post for n in range(500) for post in calm(9, n=1, topic=f"Brand {n:03}")]
    page = visit(write_report(make_home(tmp_path, posts), Settings()))
    expect(page.locator(".js-plotly-plot")).to_have_count(1)

    page.get_by_label("Find a topic").fill("brand 417")
    found = page.locator(".topic:visible")
    expect(found).to_have_count(1)
    found.locator("summary").click()

    own = [post["sentiment"] for post in posts if post["topic"] == "Brand 417"]
    assert traces(found.locator(".timeline"))["daily mean"]["y"] == own


def test_posts_that_cannot_be_read_are_not_called_warming_up(tmp_path, visit):
    home = make_home(tmp_path, calm(5, 6, text="无法登录", sentiment=None))
    page = visit(write_report(home, Settings()))

    expect(page.locator("h1")).to_have_text("acme: The posts have no sentiment to judge")
    expect(page.locator("main")).to_contain_text("a language that the scorer cannot read")
    expect(page.locator("main")).not_to_contain_text(re.compile("warming up", re.IGNORECASE))
    assert traces(page.locator(".timeline"))["posts"]["y"] == [6] * 5


def test_an_empty_home_says_what_to_do(tmp_path, visit):
    with Home(tmp_path).writing():
        pass
    page = visit(write_report(Home(tmp_path), Settings()))

    expect(page.locator("h1")).to_have_text("No posts yet")
    expect(page.locator("main")).to_contain_text("ghvae run FILE")
