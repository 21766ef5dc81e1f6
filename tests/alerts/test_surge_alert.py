"""From a watched folder to a webhook, through the steps of the two flows."""

from ghvae.connectors import folder
from ghvae.connectors.step import poll_source
from ghvae.detection.step import score_hours
from ghvae.flows.runs import publish, running
from ghvae.segments.step import build_tables
from tests import surging
from tests.pipeline import configure, query, run_steps


def ingest(home):
    with running(home, "ingest") as run:
        poll_source(run, *run.settings.sources)
        build_tables(run)
        score_hours(run)
        publish(run)
    return run


def test_a_surge_alerts_at_once_and_once_and_late_days_do_not(tmp_path, hook, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0)
    configure(tmp_path, f'alerts.urls = ["{hook.apprise_url}"]\n[[sources]]\npath = "inbox"')
    collector = surging.Collector(tmp_path / "inbox")
    collector.drop_history_and_surge()
    ingest(tmp_path)
    surging.assert_one_alert(hook)

    collector.drop_late_days()
    assert run_steps(tmp_path).total.stored > surging.POSTS_A_DAY
    assert len(hook.messages) == 1
    events = query(tmp_path, "select event_id from drift_events where latest_day > today() - 9")
    assert events.rows() == [(hook.messages[0]["event_id"],)]
