"""VADER on every core.

The workers are plain subprocesses. `multiprocessing` would fork a threaded parent or import its
main module again, and a daemonic Dask worker may not use it at all.
"""

import logging
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from queue import SimpleQueue
from typing import Self

import polars as pl

from ghvae.sentiment import vader_worker

log = logging.getLogger(__name__)

TEXTS_PER_TASK = 250
TEXTS_PER_WORKER = 1_500  # fewer do not repay a worker's start


class Vader:
    def __init__(self, emoji_by_name: bool = False) -> None:
        self._emoji_by_name = emoji_by_name
        self._workers: list[_Worker] = []
        self._idle: SimpleQueue[_Worker] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stop()

    def reads(self, texts: pl.Series, detected: pl.DataFrame) -> pl.Series:
        return ~detected["foreign"]

    def score(self, texts: pl.Series) -> pl.DataFrame:
        sentiment = pl.Series(self._compounds(texts), dtype=pl.Float64)
        return pl.DataFrame({"sentiment": sentiment, "intensity": sentiment.abs()})

    def _compounds(self, texts: pl.Series) -> list[float]:
        # Polars' pool is sized by affinity, container quota and POLARS_MAX_THREADS.
        wanted = min(pl.thread_pool_size(), len(texts) // TEXTS_PER_WORKER)
        if wanted < 2:
            return vader_worker.compounds(texts.to_list(), self._emoji_by_name)
        while len(self._workers) < wanted:
            self._workers.append(_Worker())
            self._idle.put(self._workers[-1])
        tasks = (texts.slice(at, TEXTS_PER_TASK) for at in range(0, len(texts), TEXTS_PER_TASK))
        with ThreadPoolExecutor(wanted) as threads:
            return list(chain.from_iterable(threads.map(self._on_idle_worker, tasks)))

    def _on_idle_worker(self, texts: pl.Series) -> list[float]:
        worker = self._idle.get()
        try:
            return worker.compounds(texts.to_list(), self._emoji_by_name)
        finally:
            self._idle.put(worker)


class _Worker:
    """A process that ends when its stdin closes, and so with its parent."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", vader_worker.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
        )
        assert self._process.stdin and self._process.stdout
        self._tasks, self._answers = self._process.stdin, self._process.stdout

    def compounds(self, texts: list[str], emoji_by_name: bool) -> list[float]:
        if not self._tasks.closed:
            try:
                pickle.dump((texts, emoji_by_name), self._tasks)
                self._tasks.flush()
                return pickle.load(self._answers)
            except (OSError, EOFError, pickle.UnpicklingError):
                log.warning("A VADER worker ended early; this process does its share.")
                self.stop()
        return vader_worker.compounds(texts, emoji_by_name)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._answers.close()
        with suppress(OSError):
            self._tasks.close()
