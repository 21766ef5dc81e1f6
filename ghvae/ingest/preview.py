"""Show what exclusion rules would take from files or stored posts."""

from collections.abc import Iterator, Sequence

import polars as pl

from ghvae.config import Settings
from ghvae.exclusions.preview import Preview
from ghvae.exclusions.rules import excluded_by
from ghvae.exclusions.settings import Exclusion
from ghvae.exclusions.step import judged_posts
from ghvae.ingest.files import named_files, reading_context
from ghvae.names import unknown
from ghvae.readers.options import ReadOptions
from ghvae.readers.read import read_file
from ghvae.store.home import Home


def preview_rules(home: Home, rules: Sequence[Exclusion]) -> list[str]:
    """Lines for a person to read. It takes no lock and writes nothing."""
    excluded_by(rules)  # refuses a bad pattern before any post is read
    preview = Preview(rules)
    with home.reading() as db:
        for part in db.parts("posts"):
            for posts in judged_posts(db, rules, part):
                preview.add(posts)
    return list(preview.lines()) or ["There is no [[exclude]] rule, and no post is excluded."]


def preview_run(
    home: Home, settings: Settings, paths: Sequence[str], options: ReadOptions
) -> Iterator[str]:
    """What the next run's rules would take: of these files, and of the posts that are stored."""
    if paths and settings.exclude:
        context, preview = reading_context(settings, home), Preview(settings.exclude)
        for file in named_files(paths, options):
            for batch in read_file(file.path, options, context)[1]:
                preview.add(batch.posts.select("topic", "text", "author").cast(pl.String))
        yield "Exclusions in these files:"
        yield from preview.lines()
    if home.exists() and (settings.exclude or not paths):
        yield "Exclusions in the home:"
        yield from preview_rules(home, settings.exclude)


def require_topics(home: Home, names: Sequence[str]) -> None:
    with home.reading() as db:
        known = db.frame("select topic from topics")["topic"].to_list()
    for name in names:
        if name not in known:
            raise unknown("topic", name, known)
