"""Run a backtest on a home's latest year. It only reads."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from ghvae.config import load_settings
from ghvae.evaluation.backtest import BacktestError, backtest
from ghvae.progress import progress
from ghvae.steps.retrain import versions
from ghvae.store.home import Home
from ghvae.training.schedule import HISTORY_DAYS

MOST_TOPICS = 100  # drawn by a hash of their names; more would add time and no trials

_CHOSEN = """
select topic, last_day - $days::integer as since from topics
where len($names::varchar[]) = 0 or list_contains($names::varchar[], topic)
order by md5(topic)
"""


def backtest_home(home: Home, topics: Sequence[str], size: float) -> list[dict[str, Any]]:
    home.require()
    settings = load_settings(home.path)
    with home.reading() as db:
        chosen = db.frame(_CHOSEN, {"names": list(topics), "days": HISTORY_DAYS})
        if unknown := sorted(set(topics) - set(chosen["topic"])):
            raise BacktestError(
                f"There is no topic {unknown[0]!r}. `ghvae status` lists the home's topics."
            )
        segments, windows = (
            db.frame(
                f"select own.* from {table} as own join chosen using (topic) where day > since",
                chosen=chosen.head(MOST_TOPICS),
            )
            for table in ("segments", "windows")
        )
        in_force = versions.in_force(home, db, date.min)
    if not in_force or windows.is_empty():
        raise BacktestError("This home has no scored days yet. Load posts with `ghvae run FILE`.")
    with progress("Backtesting") as advance:
        return backtest(
            segments,
            windows,
            in_force,
            size=size,
            false_alarm_rate=settings.false_alarm_rate,
            min_posts=settings.min_posts,
            on_day=advance,
        )
