"""The live report in Chromium, on a home that the pipeline made: reading it, and each action."""

import html
import re
import shutil
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import polars as pl
import pytest
import uvicorn
from playwright.sync_api import expect

from ghvae.config import load_settings
from ghvae.server import guard
from ghvae.server.live import app, pages
from ghvae.server.live.jobs import Jobs
from ghvae.store.home import Home
from ghvae.store.private import secret
from tests.pipeline import day, query, run_steps, saved, value
from tests.report.conftest import PHONE
from tests.themes.reviews import ADS, CRASH, LOGIN, said, usual

MARKUP = '"><svg onload=alert(1)> {{ 7 * 7 }} <iframe src=x>'
_made = []


@pytest.fixture
def home(tmp_path, tmp_path_factory, word_encoder):
    """Version 2.0 comes out on day 36, and crashes from day 38."""
    if not _made:
        folder = tmp_path_factory.mktemp("live")
        posts = usual(range(40), version="1.0") + usual(range(36, 40), version="2.0")
        posts += said(CRASH, range(38, 40), 20, version="2.0")
        posts += said("", [39], 1, text=MARKUP, version="1.0")
        run_steps(folder / "home", saved(pl.DataFrame(posts), folder / "posts.parquet"))
        _made.append(folder / "home")
    return shutil.copytree(_made[0], tmp_path / "home")


@pytest.fixture
def url(home, monkeypatch):
    monkeypatch.setattr("ghvae.flows.runs.write_report", lambda *_: None)  # a third of an action
    tools = {"MLflow": "http://127.0.0.1:5000"}
    guarded = guard.Guard(app.application(home, tools, Jobs()), secret(home))
    server = uvicorn.Server(uvicorn.Config(guarded, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def client(home, url):
    with httpx.Client(base_url=url, auth=("ghvae", secret(home)), timeout=120) as client:
        yield client


@pytest.fixture
def page(home, url, visit):
    return visit(guard.link(f"{url}/", secret(home), guard.SESSION))


@pytest.fixture(params=["mouse", "phone", "keyboard"])
def person(request, home, url, visit):
    """Someone who has opened the printed link, and who presses and writes in one way only."""
    way = request.param
    page = visit(
        guard.link(f"{url}/", secret(home), guard.SESSION), **PHONE if way == "phone" else {}
    )

    def reach(control):
        for _ in range(100):
            if control.evaluate("control => control === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"The Tab key does not reach {control}")

    def press(control):
        if way == "keyboard":
            reach(control)
            page.keyboard.press("Enter")
        else:
            control.tap() if way == "phone" else control.click()

    def go(name, role="link", within="body"):
        with page.expect_navigation():
            press(page.locator(within).get_by_role(role, name=name).first)
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]

    def write(label, text, within="body"):
        field = page.locator(within).get_by_label(label).first
        if way == "keyboard":
            reach(field)  # which selects what it holds
            page.keyboard.type(text)
        elif field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=field.get_by_text(text).inner_text())
        else:
            field.fill(text)

    def do(name, outcome, within="body"):
        go(name, "button", within)
        expect(page.locator("#outcome")).to_contain_text(outcome)
        expect(page.locator("#outcome")).to_be_focused()

    return SimpleNamespace(page=page, press=press, go=go, write=write, do=do)


def theme(home, title):
    return query(home, f"from themes where title = '{title}'").row(0, named=True)


def stars(sentiment):
    return f"{3 + 2 * sentiment:.1f}★"


def cells(page, section, text):
    return page.locator(f"{section} tr", has_text=text).locator("td").all_inner_texts()


@contextmanager
def a_run(home):
    """Another thread holds the home, as a run does."""
    began, ended = threading.Event(), threading.Event()

    def hold():
        with Home(home).locked():
            began.set()
            ended.wait()

    (thread := threading.Thread(target=hold)).start()
    began.wait()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def test_the_figures_are_those_of_the_tables(home, page):
    (event,) = query(home, "from drift_events where state = 'open'").to_dicts()
    expect(page.locator("h1")).to_have_text(f"app needs attention: {event['title']}")
    expect(page.locator("#rising tbody th")).to_have_text([re.compile(f"{CRASH}\\s+New")])
    expect(page.locator("#complaints tbody th a")).to_have_text([ADS, CRASH, LOGIN])

    period = f"from posts where day >= '{day(12)}'"
    whole, mean = query(home, f"select count(*), avg(sentiment) {period}").row(0)
    others = value(home, f"select avg(sentiment) {period} and text not like '{ADS}%'")
    before = value(
        home, f"select avg((text like '{ADS}%')::int) from posts where day < '{day(12)}'"
    )
    assert cells(page, "#complaints", ADS)[1:] == [
        *("64", f"{before:.0%} → {64 / whole:.0%}", "2.0★", f"−{2 * (others - mean):.2f}★")
    ]
    (bad,) = query(home, "from releases where verdict = 'worse'").to_dicts()
    assert cells(page, "#releases", "2.0")[1:4] == [
        *(str(bad["n_posts"]), stars(bad["mean_sentiment"]), f"−{-2 * bad['change']:.2f}★")
    ]

    page.locator("#open h3 a").click()
    level = "select sum(sum_polarity) / sum(n_scored) from segments where day between '{}' and '{}'"
    first = (event["started_on"] - day(0)).days
    levels = (
        value(home, level.format(*map(day, span)))
        for span in ((first - 28, first - 1), (first, 39))
    )
    expect(page.locator(".facts")).to_contain_text(" → ".join(map(stars, levels)))
    expect(page.locator(".timeline .main-svg").first).to_be_visible()


def test_every_number_leads_to_as_many_posts(home, client):
    event = value(home, "select event_id from drift_events where state = 'open'")
    views = (
        "/",
        "/topic?id=app",
        f"/event?id={event}",
        f"/theme?id={theme(home, CRASH)['theme_id']}",
    )
    shown = html.unescape("".join(client.get(view).text for view in views))
    numbers = set(re.findall(r'href="(/posts[^"]*)"[^>]*?(?:><bdi>(?:all )?|: )(\d+)', shown))
    assert len({address for address, _ in numbers}) == len(set(re.findall('"/posts[^"]*', shown)))
    assert len(numbers) > 12
    assert f"/posts?topic=app&event={event}" in dict(numbers)
    for address, number in numbers:
        assert re.search(r"<h1.*?>(\d+) ", client.get(address).text)[1] == number, address


def test_a_person_reads_from_the_headline_to_the_posts_and_searches(person):
    page = person.page
    person.go(re.compile("Player crashes"), within="#open")
    person.press(page.get_by_text("How sure is this?"))
    expect(page.get_by_text("ordinary days look this unusual")).to_be_visible()
    person.go(CRASH, within=".card")
    expect(page.locator(".versions tbody tr")).to_have_text([re.compile(r"2\.0\s*40\s*50%")])
    person.go("40 posts")
    expect(page.locator("figure")).to_have_count(40)
    person.go("app", within="main")
    expect(page.locator(".releases tbody th")).to_have_text(["2.0", "1.0"])

    person.go("Search")
    person.write("Words", "svg onload alert")
    person.go("Search", "button")
    expect(page.locator("blockquote").first).to_have_text(MARKUP)
    expect(page.locator("main svg, main iframe")).to_have_count(0)


def test_a_person_marks_an_event_and_corrects_themes(home, person):
    marks = "select mark, note from drift_events where state = 'open'"
    person.go(re.compile("Player crashes"), within="#open")
    person.write("Note", MARKUP)
    person.do("It is real", "The event is marked real.")
    expect(person.page.locator(".note")).to_have_text(f"Note: {MARKUP}")
    assert query(home, marks).rows() == [("real", MARKUP)]

    person.go("Overview")
    person.go(LOGIN, within="#complaints")
    person.press(person.page.get_by_text("Rename, merge or mute"))
    person.write("Title", MARKUP)
    person.do("Rename", MARKUP)
    expect(person.page.locator("h1")).to_have_text(MARKUP)

    person.press(person.page.get_by_text("Rename, merge or mute"))
    person.write("Count its posts in", ADS)
    person.do("Merge", f"Its posts now count in “{ADS}”.")
    expect(person.page.locator("h1")).to_have_text(ADS)
    assert theme(home, ADS)["n_posts"] == 3 * 44

    person.press(person.page.get_by_text("Rename, merge or mute"))
    person.do("Mute", "is muted.")
    assert theme(home, ADS)["muted"]
    person.do("Undo", "is no longer muted.")
    assert not theme(home, ADS)["muted"]


def test_a_person_follows_a_theme_and_previews_and_adds_an_exclusion(home, person):
    excluded = "select count(excluded_by) from posts"
    person.go("Rules")
    person.write("Title", "Video")
    person.write("Words", "casting", "#followed")
    person.do("Follow", "“Video” is followed.")
    assert theme(home, "Video")["n_posts"] == 40

    person.write("Name", "ads")
    person.write("Words", "adverts", "#exclusions")
    person.go("Preview", "button")
    expect(person.page.locator("#preview")).to_contain_text("takes 88 of 481 posts")
    assert (value(home, excluded), load_settings(home).exclude) == (0, [])
    person.do("Add the exclusion", "The rule “ads” is added.")
    assert value(home, excluded) == 88


def test_each_action_can_be_taken_back(home, client):
    ads, login = (theme(home, title)["theme_id"] for title in (ADS, LOGIN))
    event = value(home, "select event_id from drift_events where state = 'open'")

    def state():
        tables = ("themes order by theme_id", "drift_events order by event_id")
        return load_settings(home), *(query(home, f"from {table}").rows() for table in tables)

    def done(action, **form):
        page = client.post(f"/do/{action}", data=form, follow_redirects=True)
        while 'id="outcome"' not in page.text:
            page = client.get(page.url)
        return page.url.params["job"]

    before = state()
    for action, form in {
        "mark": {"event": event, "mark": "expected", "note": "Known"},
        "rename": {"theme": ads, "title": "Ads"},
        "merge": {"theme": login, "into": ads},
        "follow": {"title": "Films", "has": "films"},
        "exclude": {"name": "films", "words": "films"},
    }.items():
        job = done(action, **form)
        assert state() != before, action
        done("undo", job=job)
        assert state() == before, action


def test_during_a_run_pages_answer_and_a_change_waits_for_it(home, page, monkeypatch):
    monkeypatch.setattr(app, "PATIENCE_SECONDS", 0.1)
    with a_run(home):
        page.locator("#open h3 a").click()
        page.get_by_role("button", name="False alarm").click()
        expect(page.locator("#waiting")).to_contain_text("1 change under way")
        assert value(home, "select count(mark) from drift_events") == 0
    expect(page.locator("#outcome")).to_contain_text("The event is marked a false alarm.")
    assert value(home, "select max(mark) from drift_events") == "false-alarm"


def test_an_alerts_link_opens_its_event_and_a_period_stays_chosen(home, page, url):
    (event,) = query(home, "from drift_events where state = 'open'").to_dicts()
    page.goto(f"{url}/#event-{event['event_id']}")
    expect(page.locator("h1")).to_have_text(event["title"])

    page.get_by_role("link", name="Overview").click()
    page.locator(".period summary").click()
    page.get_by_label("From").fill(str(day(10)))
    page.get_by_label("To", exact=True).fill(str(day(16)))
    page.get_by_role("button", name="Show these days").click()
    expect(page.locator("h1")).to_have_text("app: No event from 11 to 17 Jan 2024")
    page.locator("#complaints").get_by_role("link", name=ADS).click()
    expect(page.locator(".facts")).to_contain_text("11 to 17 Jan 202414 posts")


def test_a_search_of_a_large_home_begins_with_its_latest_days(page, url, monkeypatch):
    monkeypatch.setattr(pages, "SEARCHED_FIRST", 50)
    page.goto(f"{url}/search?q=account")
    expect(page.locator("#searched")).to_contain_text("since 8 Feb 2024")
    expect(page.locator("figure")).to_have_count(4)
    page.get_by_role("link", name="Search all 481 posts").click()
    expect(page.locator("figure")).to_have_count(44)


def test_bad_requests_are_told_why_and_change_nothing(home, client):
    for address, status, reason in (
        ("/event?id=gone", 404, "There is no event gone"),
        ("/theme?id=gone", 404, "There is no theme gone"),
        ("/topic?id=ap", 400, "The nearest is"),
        ("/?since=soon", 400, "written as 2025-03-29"),
        ("/?since=2024-02-02&until=2024-02-01", 400, "before it begins"),
        ("/posts?topic=app&page=-1", 400, "A page is a number"),
        ("/rules?rule=[[exclude", 400, "not valid TOML"),
    ):
        answer = client.get(address)
        assert (answer.status_code, reason in answer.text) == (status, True), address
    form = {"theme": theme(home, ADS)["theme_id"], "back": "//elsewhere.invalid/"}
    foreign = {"origin": "http://127.0.0.1:1"}
    assert client.post("/do/mute", data=form, headers=foreign).status_code == 403
    assert client.post("/do/mute", data=form, auth=None).status_code == 401
    assert client.get("/do/mute", params=form).status_code == 405
    refused = client.post("/do/merge", data=form | {"into": "gone"})
    assert refused.headers["location"].startswith("/?job=")
    assert not theme(home, ADS)["muted"]


def test_a_mixed_theme_is_no_complaint_while_its_posts_lift_the_mean(tmp_path, word_encoder):
    scanner = "Scanner feature with document feeder"
    posts = (
        said(ADS, range(60), 4) + said(scanner, range(30), 3) + said(scanner, range(30, 60), 1, 4)
    )
    run_steps(
        tmp_path / "home", saved(pl.DataFrame(posts), tmp_path / "posts.parquet"), report=True
    )
    assert not value(tmp_path / "home", f"select praise from themes where title = '{scanner}'")

    page = (tmp_path / "home" / "report.html").read_text()
    listed = re.search(r'id="complaints".*?</table>', page, re.DOTALL)[0]
    assert ADS in listed and scanner not in listed
