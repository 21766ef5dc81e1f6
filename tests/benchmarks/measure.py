"""What the benchmarks share: simulated posts at scale, and the time and memory of a command."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from unittest import mock

import numpy as np
import polars as pl
import psutil
import pyarrow.parquet as pq

from ghvae import environment
from ghvae.server import embedded

GHVAE = (sys.executable, "-m", "ghvae")
DAYS = 140


class Cost(NamedTuple):
    seconds: float
    bytes: int  # the peak of the whole tree of processes

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.bytes / 1e9:.2f} GB"


def memory(process):
    """The resident bytes of a process and of all that it started."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(True)]:
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def cost(*command):
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    while True:
        peak = max(peak, memory(process))
        with suppress(subprocess.TimeoutExpired):
            errors = process.communicate(timeout=0.2)[1]
            break
    assert process.returncode == 0, errors.decode()
    return Cost(time.perf_counter() - started, peak)


def python(code, *arguments):
    return cost(sys.executable, "-c", code, *arguments)


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def show(what, ratio, detail):
    print(f"{what:<58} {ratio:6.2f}x   ({detail})", flush=True)


def write_posts(path, posts, topics, days=DAYS, last_day=date(2024, 5, 26), attributes=0):
    """Scored posts, a topic at a time, whose days differ a little as real ones do."""
    random, per_day = np.random.default_rng(0), round(posts / (topics * days))
    size, levels = per_day * days, pl.Series([f"level {at}" for at in range(6)])
    start = datetime.combine(last_day - timedelta(days - 1), datetime.min.time(), UTC)
    offsets = pl.duration(milliseconds=pl.int_range(size) * 86_400_000 // per_day)
    writer = None
    for topic in range(topics):
        means = random.uniform(-0.2, 0.4) + random.normal(0, 0.03, days)
        scores = random.normal(np.repeat(means, per_day), 0.35).clip(-1, 1).astype("float32")
        table = (
            pl.DataFrame({"score": scores})
            .select(
                id=pl.int_range(size) + topic * size,
                created_at=start + offsets,
                topic=pl.lit(f"topic {topic}"),
                score="score",
                **{f"facet_{at}": levels[random.integers(0, 6, size)] for at in range(attributes)},
            )
            .to_arrow()
        )
        writer = writer or pq.ParquetWriter(path, table.schema, compression="zstd")
        writer.write_table(table)
    writer.close()
    return path


@contextmanager
def prefect_server(folder):
    """Commands run on one server that is already up, as they do beside `ghvae serve`."""
    with mock.patch.dict(os.environ):
        environment.prepare(folder)
        server = embedded.Server(folder)
        os.environ |= server.open()
        server.wait()
        yield
