"""Which topics keep an older scoring than the one that is there. It asks no network."""

from pathlib import Path

from ghvae.sentiment.own import versions as own_versions
from ghvae.sentiment.scorers import FROM_COLUMN, OWN, VADER, VADER_VERSION
from ghvae.store.session import Session

_SCORINGS = f"""
select scorer, scorer_version, count(*) as n_topics, min(topic) as topic from topics
where not starts_with(scorer, '{FROM_COLUMN}') group by all order by all
"""


def better_scorings(db: Session, home: Path) -> list[str]:
    """A sentence for each scorer that `ghvae rescore` would bring up to date."""
    sentences = []
    for row in db.rows(_SCORINGS):
        if better := _better(row["scorer"], row["scorer_version"], home):
            count = row["n_topics"]
            topics = f"The topic {row['topic']} keeps" if count == 1 else f"{count:,} topics keep"
            sentences.append(
                f"{topics} an older scoring by {row['scorer']}. A better one is there: {better}. "
                "`ghvae rescore` applies it to all stored posts, so that it makes no drift."
            )
    return sentences


def _better(name: str, version: str | None, home: Path) -> str | None:
    if name.startswith(OWN):
        last = max(own_versions.versions(home, name.removeprefix(OWN)), default=0)
        return f"version {last}" if last > int(version or 0) else None
    if name == VADER and version != VADER_VERSION:
        return "it undoes markup and curly quotes, reads emoji, and tells languages apart"
    if version is None:
        return "it undoes markup and curly quotes, and keeps to one revision of the model"
    return None
