"""How a reading is told to the user."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.choice.plan import Plan
from ghvae.readers.exports.records import ROLES
from ghvae.readers.fields.cells import shown

MAX_LISTED = 12  # columns


def describe_plan(plan: Plan, topic: str) -> dict[str, str]:
    """Where each role comes from."""
    table, attributes = plan.table, plan.attributes
    left_out = [
        f"{_listed(columns)} ({why})"
        for columns, why in ((attributes.personal, "personal"), (attributes.surplus, "no room"))
        if columns
    ]
    mapping = {
        "platform": table.platform and table.platform.name,
        "records": table.records,
        "stacked": ", ".join(map(" or ".join, table.stacked.items())),
        "id": plan.id or "(from content)",
        "time": plan.time and plan.time.describe(),
        "text": " + ".join(plan.text),
        "author": plan.author,
        "topic": topic,
        "watched": plan.watched,
        "sentiment": plan.scale.describe() if plan.scale else "(from text)",
        "url": plan.links and plan.links.describe(),
        "reach": " + ".join(plan.reach),
        "attributes": _listed(attributes.columns),
        "left out": ", ".join(left_out),
    }
    if table.platform:  # its reader sets columns of its own, which the dump does not have
        for role, column in ROLES.items():
            first, gap, notes = (mapping[role] or "").partition(" ")
            if first == column:
                mapping[role] = table.platform.origins.get(role, "the platform's") + gap + notes
    return {role: origin for role, origin in mapping.items() if origin}


def describe_post(posts: pl.DataFrame) -> str:
    """The first post in one line."""
    post = posts.select("created_at", "author", "sentiment", "text").row(0, named=True)
    parts = [
        f"{post['created_at']:%Y-%m-%d %H:%M:%S} UTC",
        post["author"] and f"by {shown(post['author'])}",
        None if post["sentiment"] is None else f"sentiment {post['sentiment']:.2g}",
        post["text"] and shown(post["text"]),
    ]
    return ", ".join(filter(None, parts))


def _listed(columns: Sequence[str]) -> str:
    more = f" and {len(columns) - MAX_LISTED} more" if len(columns) > MAX_LISTED else ""
    return ", ".join(name[:40] for name in columns[:MAX_LISTED]) + more
