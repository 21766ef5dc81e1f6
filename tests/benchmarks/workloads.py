"""The inputs and homes that the speed benchmark's rows share. Each is made when first needed."""

import shutil
import statistics
from datetime import UTC, datetime, timedelta
from functools import cached_property

import polars as pl

from tests.benchmarks.measure import DAYS, GHVAE, cost, python, write_posts

IMPORTS = "import prefect.flows, prefect.tasks, torch, polars, duckdb"
REPEATS = 3


class Posts:
    """A history up to the day before yesterday, so that its hours are judged, and yesterday."""

    def __init__(self, folder, posts, topics, days=DAYS, attributes=0):
        self.yesterday = datetime.now(UTC).date() - timedelta(1)
        self.count, self.topics, self.days, self._attributes = posts, topics, days, attributes
        self._stem = folder / f"{posts}-{topics}-{days}-{attributes}-{self.yesterday}"

    def __str__(self):
        return f"{self.count / 1e6:.3g}M posts"

    @cached_property
    def history(self):
        return self._part("history", lambda day: day < self.yesterday)

    @cached_property
    def new_day(self):
        return self._part("day", lambda day: day == self.yesterday)

    @cached_property
    def last_tenth(self):
        first = self.yesterday - timedelta(self.days // 10)
        return self._part("tenth", lambda day: (day >= first) & (day < self.yesterday))

    @cached_property
    def other_file(self):
        """The history in other bytes, so that its posts must be compared with the home's."""
        return self._part("other", lambda day: day < self.yesterday, compression="snappy")

    def _part(self, name, has_day, **options):
        def whole(draft):
            days = self.days + 1
            posts = self.count * days // self.days
            write_posts(draft, posts, self.topics, days, self.yesterday, self._attributes)

        def part(draft):
            posts = pl.scan_parquet(self._kept("all", whole))
            posts.filter(has_day(pl.col("created_at").dt.date())).sink_parquet(draft, **options)

        return self._kept(name, part)

    def _kept(self, name, write):
        path = self._stem.with_name(f"{self._stem.name}-{name}.parquet")
        if not path.exists():
            write(draft := path.with_suffix(".draft"))
            draft.replace(path)
        return path


class FirstRun:
    """What `ghvae run` cost in a new home, and that home as it then was."""

    def __init__(self, home, *arguments):
        self.home, self._saved = home, home.with_name(f"{home.name} saved")
        self.cost = cost(*GHVAE, "run", *arguments, "--home", home)
        shutil.copytree(home, self._saved)

    def restored(self):
        shutil.rmtree(self.home)
        return shutil.copytree(self._saved, self.home)


class Workloads:
    def __init__(self, folder, inputs, size):
        self.folder, self._runs = folder, {}

        def posts(count, topics, **more):
            return Posts(inputs, round(count * size), max(round(topics * size), 1), **more)

        self.big = posts(25e6, 240)
        self.csv = posts(5e6, 240)
        self.usual = posts(1e6, 100, attributes=1)
        self.tenfold = {
            "posts": posts(10e6, 100, attributes=1),
            "topics": posts(10e6, 1_000, attributes=1),
            "days": posts(10e6, 100, days=10 * DAYS, attributes=1),
            "attributes": posts(1e6, 100, attributes=10),
        }

    def write_inputs(self):
        every = (self.big, self.csv, self.usual, *self.tenfold.values())
        files = [file for posts in every for file in (posts.history, posts.new_day)]
        return [*files, self.big.last_tenth, self.big.other_file]

    @cached_property
    def imports(self):
        return statistics.median(python(IMPORTS).seconds for _ in range(REPEATS))

    def first_run(self, file, *flags):
        if file not in self._runs:
            self._runs[file] = FirstRun(self.folder / f"home {len(self._runs)}", file, *flags)
        return self._runs[file]
