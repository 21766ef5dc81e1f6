"""The values in platforms' answers: times, HTML and names."""

from datetime import UTC, datetime
from typing import Any

from selectolax.lexbor import LexborHTMLParser


def parse_time(stamp: object) -> datetime | None:
    """Seconds since 1970 or an ISO 8601 time, in UTC. None for anything else."""
    try:
        if str(stamp).isdecimal():
            return datetime.fromtimestamp(int(str(stamp)), UTC)
        moment = datetime.fromisoformat(str(stamp))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def from_html(markup: str | None) -> str:
    """The writer's own words: quotations and code are left out."""
    tree = LexborHTMLParser(markup or "")
    tree.strip_tags(["aside", "blockquote", "pre", "script", "style"])
    for node in tree.css("p, br, li, div, h1, h2, h3, h4, td"):
        node.insert_before("\n")
    return joined(*tree.text().splitlines())


def joined(*parts: Any) -> str:
    """A title and a body, or any lines, as one text."""
    return "\n".join(filter(None, (str(part or "").strip() for part in parts)))


def from_slug(slug: str) -> str:
    """A name as an address spells it, such as `acme-notes`, as a topic."""
    return " ".join(
        word[:1].upper() + word[1:] for word in slug.replace("_", "-").split("-") if word
    )
