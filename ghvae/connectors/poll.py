"""Poll one source, from its cursor to the present."""

import json
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ghvae.connectors import folder
from ghvae.connectors.api import Api
from ghvae.connectors.delivery import Cursor, Delivery, Page
from ghvae.connectors.platforms import platform
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError

log = logging.getLogger(__name__)

PAGES_A_DELIVERY = 50
# A long backfill is spread over several polls, so that it does not hold up the other sources.
MAX_PAGES = 5_000
MAX_SECONDS = 20 * 60


def poll(source: Source, cursor: Cursor | None, *, home: Path, scratch: Path) -> Iterator[Delivery]:
    """Yield what is new. Polls overlap, so the caller drops repeats.

    A platform's cursor covers all its earlier deliveries: stop at one that cannot be stored.
    """
    if source.kind == "folder":
        yield from folder.deliveries(source, cursor or {}, home=home, scratch=scratch)
        return
    # A named source keeps its cursor when its server or subject is edited, and must start again.
    feed = f"{source.kind} {source.server} {source.subject}"
    resume = cursor if cursor and cursor.get("feed") == feed else {}
    reset = dict.fromkeys(cursor or {})
    with closing(Api(source.server)) as api:
        pages = platform(source.kind).pages(api, source, resume, home)
        for group in _grouped(_bounded(pages, source)):
            path = _write(group, scratch)
            gaps = {page.gap.started_at: page.gap for page in group if page.gap}
            yield Delivery(path, reset | group[-1].cursor | {"feed": feed}, tuple(gaps.values()))
            if path:
                path.unlink(missing_ok=True)


def _bounded(pages: Iterator[Page], source: Source) -> Iterator[Page]:
    deadline = time.monotonic() + MAX_SECONDS
    for count, page in enumerate(pages, start=1):
        yield page
        if count >= MAX_PAGES or time.monotonic() > deadline:
            log.warning("%s has more posts; the next poll goes on from here.", source.label)
            return


def _grouped(pages: Iterator[Page]) -> Iterator[list[Page]]:
    """Gather pages, since a commit costs more than a call. A failure follows what came before."""
    group: list[Page] = []
    try:
        for page in pages:
            group.append(page)
            if len(group) == PAGES_A_DELIVERY:
                yield group
                group = []
    except SourceError:
        if group:
            yield group
        raise
    if group:
        yield group


def _write(group: list[Page], scratch: Path) -> Path | None:
    lines = [json.dumps(post) + "\n" for page in group for post in page.posts]
    if not lines:
        return None
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(
        "w", dir=scratch, prefix="poll-", suffix=".jsonl", delete=False
    ) as file:
        file.writelines(lines)
    return Path(file.name)
