"""A report of 1,000 topics against one of 10: the time to write it, and to open it in Chromium."""

import shutil
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

from ghvae.config import Settings
from ghvae.report.step import write_report
from ghvae.store.home import Home
from tests.benchmarks.measure import DAYS, seconds, show, write_posts
from tests.pipeline import run_steps

FEW, MANY = 10, 1_000
POSTS_A_DAY = 20
OPENINGS = 3


def home_of(folder, topics):
    """One topic in five has a fall on one of the last days; chance adds earlier events."""
    path = write_posts(folder / f"{topics}.parquet", topics * DAYS * POSTS_A_DAY, topics)
    day = pl.col("created_at").dt.date()
    falls = (pl.col("topic").str.contains("[05]$")) & (day == day.max() - timedelta(2))
    posts = pl.read_parquet(path).with_columns(score=(pl.col("score") - 0.6 * falls).clip(-1, 1))
    posts.write_parquet(path)
    run_steps(folder / str(topics), path, report=True)
    return Home(folder / str(topics))


def opening(browser, path):
    """Seconds until the first chart is drawn and the page answers."""
    with browser.new_context() as context:
        page = context.new_page()
        started = time.perf_counter()
        page.goto(path.as_uri(), timeout=0)
        page.locator("#attention .main-svg").first.wait_for(timeout=0)
        page.evaluate("new Promise(requestAnimationFrame)")
        return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        homes = [home_of(Path(temporary), topics) for topics in (FEW, MANY)]
        pages = [home.path / "report.html" for home in homes]
        few, many = (
            seconds(write_report, home, Settings(), page)
            for home, page in zip(homes, pages, strict=True)
        )
        with homes[1].reading() as db:
            size = f"{db.count('drift_events')} events, {pages[1].stat().st_size / 1e6:.1f} MB"
        show(f"Writing a report of {MANY:,} topics / of {FEW}", many / few, f"{many:.2f} s, {size}")
        again = seconds(write_report, homes[1], Settings())
        show("The same with nothing new / writing it", again / many, f"{again:.3f} s")

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        few, many = (min(opening(browser, page) for _ in range(OPENINGS)) for page in pages)
        show(f"Opening it / one of {FEW} topics", many / few, f"{many:.2f} s, {few:.2f} s")


if __name__ == "__main__":
    main()
