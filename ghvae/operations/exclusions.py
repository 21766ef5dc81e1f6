"""Show what exclusion rules would take from the stored posts, and apply those of the settings."""

from collections.abc import Sequence

from ghvae.operations.changes import change
from ghvae.steering.exclusions import excluded_by
from ghvae.steering.names import unknown
from ghvae.steering.preview import Preview
from ghvae.steering.settings import Exclusion
from ghvae.steps.build.exclusions import judged_posts
from ghvae.steps.run import Run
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


def require_topics(home: Home, names: Sequence[str]) -> None:
    with home.reading() as db:
        known = db.frame("select topic from topics")["topic"].to_list()
    for name in names:
        if name not in known:
            raise unknown("topic", name, known)


def apply_rules(run: Run) -> None:
    with change(run):
        pass  # every build brings the posts into line with the rules
