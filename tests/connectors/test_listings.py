"""What holds for every platform that lists posts newest first."""

from datetime import timedelta

import msgspec
import pytest

from ghvae.connectors import api, poll
from ghvae.errors import SourceError
from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import running
from ghvae.settings_file import add_entry
from ghvae.store.home import Home
from tests.connectors.listings import AppStore, Feed, GooglePlay
from tests.connectors.platforms import Collector, ago
from tests.loopback import Answer
from tests.pipeline import saved


def only(*kinds):
    return pytest.mark.parametrize("listed", kinds, indirect=True)


def fill(server, count=420, minutes=10):
    for left in range(count, 0, -1):
        server.post(ago(minutes=left * minutes), f"Post {len(server.items)} is <b> & fine")


def texts(server):
    return sorted(item.text for item in server.items)


def stored(home, sql):
    with running(home, "ingest") as run:
        run_stages(run, ["ingest", "build"])
    assert run.source_errors == []
    with Home(home).reading() as db:
        return db.frame(sql)


def configure(home, source):
    entry = msgspec.to_builtins(source)
    add_entry(home, "sources", {key: value for key, value in entry.items() if value})


def test_a_rate_limit_or_an_empty_page_at_any_call_loses_nothing(listed, tmp_path):
    empty = type(listed).answer(listed, _first_request(listed, tmp_path))
    fill(listed, 220)
    before = len(listed.requests)
    Collector(listed.source(), tmp_path).poll()
    is_login = isinstance(listed, GooglePlay)
    for call in range(is_login, len(listed.requests) - before):
        for fault in (listed.limited, empty):
            listed.fail_next(fault, after=call)
            posts = Collector(listed.source(), tmp_path)
            posts.poll()
            if isinstance(listed, Feed):  # its one page is asked for at the next poll
                posts.poll()
            assert (posts.texts(), posts.gaps) == (texts(listed), {}), f"call {call}"


def _first_request(server, home):
    Collector(server.source(), home).poll()
    return server.requests[-1]


def test_a_kill_after_any_page_is_a_gap_until_the_next_poll(listed, tmp_path, monkeypatch):
    monkeypatch.setattr(poll, "PAGES_A_DELIVERY", 1)
    fill(listed)
    for pages in range(3):
        posts = Collector(listed.source(), tmp_path)
        posts.poll(killed_after=pages)
        assert bool(posts.gaps) == (pages > 0 and not isinstance(listed, Feed))
        listed.post(ago(seconds=1), f"Written after kill {pages}")
        posts.poll()
        assert (posts.texts(), posts.gaps) == (texts(listed), {})


def test_a_later_poll_reads_little_and_the_first_stops_at_backfill_days(listed, tmp_path):
    fill(listed, 480, minutes=20)
    posts = Collector(listed.source(backfill_days=6), tmp_path)
    posts.poll()
    assert len(posts.records) == 6 * 72 - 1
    posts.records.clear()
    calls = len(listed.requests)
    posts.poll()
    assert posts.records == {} and len(listed.requests) - calls <= 5


def test_a_refusal_is_an_error_without_secrets(listed, tmp_path):
    listed.fail_next(listed.refused, after=isinstance(listed, GooglePlay))
    with pytest.raises(SourceError, match=f"answered {listed.refused.status}") as error:
        Collector(listed.source(), tmp_path).poll()
    assert "s3cret" not in f"{error.value} {listed.source().label}"


def test_an_answer_of_another_shape_is_named(listed, tmp_path):
    listed.fail_next(Answer(200, [1]), after=isinstance(listed, GooglePlay))
    with pytest.raises(SourceError, match="Check `url`"):
        Collector(listed.source(), tmp_path).poll()


def test_posts_are_stored_with_their_details_and_an_edit_replaces_one(listed, tmp_path):
    (tmp_path / "ghvae.toml").write_text('scorer = "vader"\n')
    configure(tmp_path, listed.source())
    listed.post(ago(hours=2), "I love it")
    listed.post(ago(hours=1), "It is great")
    query = "select text, sign(sentiment) as sign, url, attributes from posts order by text"
    assert stored(tmp_path, query)["text", "sign"].rows() == [("I love it", 1), ("It is great", 1)]
    listed.edit(listed.items[0], "Awful since the update", 1)
    posts = stored(tmp_path, query)
    assert posts["text", "sign"].rows() == [("Awful since the update", -1), ("It is great", 1)]
    assert posts["url"].str.starts_with("http").all()
    if isinstance(listed, AppStore | GooglePlay):
        assert posts["attributes"][0]["version"] == "4.1"


@only("AppStore")
def test_what_a_poll_cannot_reach_is_a_gap_whose_days_get_no_verdict(listed, tmp_path):
    import polars as pl

    configure(tmp_path, listed.source())
    for hours in range(24 * 12, 24 * 4, -1):
        listed.post(ago(hours=hours))
    with pytest.MonkeyPatch.context() as patch:  # a poll of four days ago
        patch.setattr("ghvae.connectors.paging.datetime", _clock(ago(days=4)))
        assert stored(tmp_path, "from gaps").is_empty()
    fill(listed, 900, minutes=6)
    ((start, end),) = stored(tmp_path, "select started_at, ended_at from gaps").rows()
    assert abs(start - ago(days=4)) < timedelta(minutes=5)
    assert end == listed.items[-500].updated.replace(microsecond=0)
    days = dict(stored(tmp_path, "select day, usable from segments").rows())
    edges = {(start + timedelta(hours=5)).date(), (end - timedelta(hours=5)).date()}
    assert not any(days.get(day) for day in edges)
    assert days[ago(days=6).date()] and days[ago(days=1).date()]

    missed = [item for item in listed.items if start < item.written < end]
    rows = [(f"x{item.number}", item.written, "Fine", 5) for item in missed]
    export = pl.DataFrame(rows, ["id", "created_at", "text", "stars"], orient="row")
    with running(tmp_path, "ingest") as run:
        options = listed.source().read_options
        options = msgspec.structs.replace(options, author_column=None, url_column=None)
        run_stages(run, ["ingest"], paths=[str(saved(export, tmp_path / "x.csv"))], options=options)
    days = dict(stored(tmp_path, "select day, usable from segments").rows())
    assert all(days[day] for day in edges)


def _clock(moment):
    return type("Clock", (), {"now": staticmethod(lambda zone: moment)})


@only("GooglePlay")
def test_a_quiet_week_is_no_gap_and_a_week_without_polls_is(listed, tmp_path):
    posts = Collector(listed.source(), tmp_path)
    for polled, gap_days in ((ago(hours=1), []), (ago(days=9), [2])):
        posts.cursor = {"newest": ago(days=20).isoformat(), "polled": polled.isoformat()}
        posts.cursor["feed"] = f"googleplay {listed.url} com.acme.notes"
        posts.poll()
        assert [(end - start).days for start, end in posts.gaps.items()] == gap_days


@only("Steam")
def test_a_page_token_that_has_lapsed_starts_the_pass_again(listed, tmp_path, monkeypatch):
    monkeypatch.setattr(poll, "PAGES_A_DELIVERY", 1)
    fill(listed)
    posts = Collector(listed.source(), tmp_path)
    posts.poll(killed_after=2)
    listed.fail_next(Answer(400, {}))
    posts.poll()
    assert (posts.texts(), posts.gaps) == (texts(listed), {})


@only("GitHub")
def test_a_spent_hourly_limit_pauses_the_poll(listed, tmp_path):
    reset = str(int(ago(minutes=-40).timestamp()))
    listed.fail_next(
        Answer(403, {}, (("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", reset)))
    )
    with pytest.raises(api.Paused, match="40 minutes"):
        Collector(listed.source(), tmp_path).poll()


@only("GitHub")
def test_a_comment_on_an_old_issue_brings_no_stray_post(listed, tmp_path):
    listed.post(ago(days=900))
    listed.edit(listed.items[0], "Still broken", 1)
    posts = Collector(listed.source(), tmp_path)
    posts.poll()
    assert posts.texts() == []


@only("Discourse")
def test_one_category_of_a_forum(listed, tmp_path):
    fill(listed, 120)
    posts = Collector(listed.source(category=6), tmp_path)
    posts.poll()
    assert posts.texts() == sorted(item.text for item in listed.items if item.number % 2)


@only("Feed")
def test_a_feed_is_asked_conditionally_and_an_undated_entry_keeps_its_time(listed, tmp_path):
    listed.item = lambda item: f"<item><title>{item.text}</title></item>"
    listed.post(ago(days=1), "No date and no id")
    posts = Collector(listed.source(), tmp_path)
    posts.poll()
    first = dict(posts.records)
    posts.records.clear()
    posts.poll()
    assert len(first) == 1 and posts.records == {}
    listed.post(ago(hours=1), "Another")
    posts.poll()
    assert posts.texts() == ["Another"]
    assert "s3cret" not in str(posts.cursor)
