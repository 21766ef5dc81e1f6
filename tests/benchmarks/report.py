"""Each view of the live report on a large home, against one with a tenth of its topics or posts."""

import tempfile
import time
from datetime import timedelta
from pathlib import Path

import polars as pl
from starlette.testclient import TestClient

from ghvae.config import load_settings
from ghvae.report.step import write_report
from ghvae.server.live.app import application
from ghvae.server.live.jobs import Jobs
from ghvae.store.home import Home
from tests.benchmarks.measure import seconds, show, write_posts
from tests.pipeline import configure, query, run_steps

DAYS, VISITS = 70, 5
# Topics and posts: a tenth, and the whole.
PAIRS = {
    "1,000 topics / 100": ((100, 100_000), (1_000, 1_000_000)),
    "1M posts / 100,000": ((5, 100_000), (5, 1_000_000)),
}
SUBJECTS = ("login", "payment", "battery", "delivery", "refund")
# Themes that are followed by their words need no encoder, which would take hours.
SETTINGS = 'encoder = "off"\n' + "".join(
    f'[[follow]]\ntitle = "{word}"\nwords = ["{word}"]\n' for word in SUBJECTS
)


def home_of(folder, topics, posts):
    """Each topic has five themes and five versions. One in five has a fall on its last days."""
    path = write_posts(folder / "posts.parquet", posts, topics, DAYS)
    day, number = pl.col("created_at").dt.date(), pl.col("id").hash()
    falls = pl.col("topic").str.contains("[05]$") & (day >= day.max() - timedelta(1))
    subject = pl.lit(pl.Series([*SUBJECTS, *["app"] * 5])).gather(number % 10)
    pl.read_parquet(path).with_columns(
        score=(pl.col("score") - 0.8 * falls).clip(-1, 1),
        text=pl.format("About the {} today, note {}", subject, number % 10_007),
        version=pl.format("1.{}", (day - day.min()).dt.total_days() // 14),
    ).write_parquet(path)
    configure(home := folder / f"{topics}-{posts}", SETTINGS)
    run_steps(home, path)
    return home


def addresses(home):
    event = query(home, "from drift_events where topic = 'topic 0' order by severity")["event_id"]
    theme = query(home, "from themes where topic = 'topic 0' and title = 'login'")["theme_id"]
    return {
        **{name: f"/{name}".removesuffix("overview") for name in ("overview", "events", "topics")},
        "event": f"/event?id={event[-1]}",
        "topic": "/topic?id=topic 0",
        "theme": f"/theme?id={theme[0]}",
        "a theme's posts": f"/posts?topic=topic 0&theme={theme[0]}",
        "a version's posts": "/posts?topic=topic 0&version=1.3",
        "search": "/search?q=battery",
    }


def visit(client, address):
    started = time.perf_counter()
    client.get(address).raise_for_status()
    return time.perf_counter() - started


def compare(name, homes):
    """The two homes take turns, and each counts its quickest visit."""
    clients = [TestClient(application(home, {}, Jobs())) for home in homes]
    places = [addresses(home) for home in homes]
    for view in places[0]:
        pairs = [(client, own[view]) for client, own in zip(clients, places, strict=True)]
        visits = [[visit(*pair) for pair in pairs] for _ in range(VISITS)]
        few, many = map(min, zip(*visits, strict=True))
        show(f"Live {view}, {name}", many / few, f"{many:.2f} s, {few:.2f} s")
    few, many = (
        seconds(write_report, Home(home), load_settings(home), home / "all.html") for home in homes
    )
    size = (homes[1] / "all.html").stat().st_size / 1e6
    show(f"Writing the offline file, {name}", many / few, f"{many:.2f} s, {size:.1f} MB")


def main():
    for name, sizes in PAIRS.items():
        with tempfile.TemporaryDirectory() as folder:
            compare(name, [home_of(Path(folder), *size) for size in sizes])


if __name__ == "__main__":
    main()
