"""What `ghvae rescore` would gain each topic. It asks no network."""

from collections import defaultdict
from pathlib import Path

from ghvae.sentiment.own import versions as own_versions
from ghvae.sentiment.scorers import MULTILINGUAL, OWN, VADER
from ghvae.store.session import Session


def better_scorings(db: Session, home: Path, setting: str) -> list[str]:
    """A sentence for each scorer that has a better one. `setting` is the setting `scorer`."""
    topics = defaultdict(list)
    for row in db.rows("select topic, scorer, scorer_version from topics order by topic"):
        topics[row["scorer"], row["scorer_version"]].append(row["topic"])
    sentences = []
    for (name, version), own in topics.items():
        if better := _better(name, version, home, setting):
            who = f"The topic {own[0]} keeps" if len(own) == 1 else f"{len(own):,} topics keep"
            sentences.append(f"{who} {name}. {better} to all stored posts, so it makes no drift.")
    return sentences


def _better(name: str, version: str | None, home: Path, setting: str) -> str | None:
    if name == VADER and setting == MULTILINGUAL:
        return (
            "The scorer multilingual reads some fifty languages, hears complaints such as "
            '"cannot log in", and gets the sign of about nine posts in ten, where vader gets two '
            "in three. `ghvae rescore --scorer multilingual` applies it"
        )
    if name.startswith(OWN):
        last = max(own_versions.versions(home, name.removeprefix(OWN)), default=0)
        if last > int(version or 0):
            return f"A better one is there: version {last}. `ghvae rescore` applies it"
    return None
