"""The progress of long work, on stderr: a bar on a terminal, and elsewhere a line a minute."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

LINE_SECONDS = 60


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that moves the bar on by an amount."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _lines(label, total)
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda amount: bar.advance(task, amount)


def _lines(label: str, total: float | None) -> Callable[[float], None]:
    started = told = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal told, done
        done += amount
        if done and time.monotonic() - told >= LINE_SECONDS:
            told = time.monotonic()
            if total:
                minutes = (told - started) * (total - done) / done / 60
                log.info(f"{label}: {done / total:.0%}, about {max(minutes, 1):,.0f} min left")
            else:
                log.info(f"{label}: {done:,.0f} so far")

    return advance
