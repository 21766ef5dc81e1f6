"""The steps up to the build or the scores, without the publishing that takes most of a run."""

from itertools import count

from ghvae.detection.step import score_days
from ghvae.flows.runs import running
from ghvae.ingest.files import ingest_paths
from ghvae.readers.options import ReadOptions
from ghvae.segments.step import build_tables
from ghvae.store.home import Home
from tests.pipeline import saved

BUILT = ("segments", "windows", "topics")
SCORED = (*BUILT, "drift_scores", "drift_events", "drift_evidence")
_numbers = count()


def load(home, posts=None, score=False, now=None):
    with running(home, "daily") as run:
        run.started_at = now or run.started_at
        if posts is not None:
            file = saved(posts, home / "files" / f"{next(_numbers)}.parquet")
            ingest_paths(run, [str(file)], ReadOptions())
        build_tables(run)
        if score:
            score_days(run)
    return run


def rows(home, sql):
    """What is committed, as tuples."""
    with Home(home).reading() as db:
        return db.frame(sql).rows()


def tables(home, names=SCORED):
    with Home(home).reading() as db:
        frames = {name: db.frame(f"from {name} order by all") for name in names}
    return {name: frame.drop("scored_at", strict=False).rows() for name, frame in frames.items()}
