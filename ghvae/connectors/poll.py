"""Poll one source, from its cursor to the present."""

import hashlib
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
MOST_REMEMBERED = 1_000  # of the posts delivered, in the cursor


def poll(source: Source, cursor: Cursor | None, *, home: Path, scratch: Path) -> Iterator[Delivery]:
    """Yield what is new. A post may come again, so the caller drops repeats.

    A platform's cursor covers all its earlier deliveries: stop at one that cannot be stored.
    """
    if source.kind == "folder":
        yield from folder.deliveries(source, cursor or {}, home=home, scratch=scratch)
        return
    # A named source keeps its cursor when its server or subject is edited, and must start again.
    feed = f"{source.kind} {source.server} {source.subject}"
    resume = cursor if cursor and cursor.get("feed") == feed else {}
    reset = dict.fromkeys(cursor or {})
    delivered: dict[str, str] = dict(resume.get("delivered", {}))
    with closing(Api(source.server)) as api:
        pages = platform(source.kind).pages(api, source, resume, home)
        for group in _grouped(_bounded(pages, source)):
            path = _write(list(_changed(group, delivered)), scratch)
            gaps = {page.gap.started_at: page.gap for page in group if page.gap}
            own = {"feed": feed, "delivered": dict(list(delivered.items())[-MOST_REMEMBERED:])}
            yield Delivery(path, reset | group[-1].cursor | own, tuple(gaps.values()))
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


def _changed(group: list[Page], delivered: dict[str, str]) -> Iterator[str]:
    """The posts as lines, less those that came unchanged before. `delivered` is kept current.

    Polls overlap, and the home would else record the same repeats every few minutes for ever.
    """
    for post in (post for page in group for post in page.posts):
        line = json.dumps(post) + "\n"
        key, content = _digest(str(post.get("uri") or post.get("id"))), _digest(line)
        if delivered.pop(key, None) != content:
            yield line
        delivered[key] = content


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _write(lines: list[str], scratch: Path) -> Path | None:
    if not lines:
        return None
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(
        "w", dir=scratch, prefix="poll-", suffix=".jsonl", delete=False
    ) as file:
        file.writelines(lines)
    return Path(file.name)
