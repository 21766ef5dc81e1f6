"""Store files of posts: read, drop repeats, score the text, and commit all of it in one step."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from msgspec import Struct

from ghvae.config import Settings
from ghvae.ingest import imports
from ghvae.ingest.account import Load, account, account_for_known, tell
from ghvae.ingest.repeats import versions
from ghvae.ingest.repeats.deduplicate import deduplicate
from ghvae.ingest.repeats.staged import Delivery, with_ids
from ghvae.ingest.rescore import speed_up_large_topics
from ghvae.ingest.stage import (
    File,
    ReadJob,
    Staged,
    content_of,
    digests_up_to,
    read_files,
)
from ghvae.ingest.topic_scoring import Brought, add_topics, kept_scales, new_scales
from ghvae.readers.batch import Context
from ghvae.readers.fields.topics import same_topic
from ghvae.readers.options import ReadOptions
from ghvae.readers.paths import expand
from ghvae.run import Run
from ghvae.sentiment.scorers import text_scorer
from ghvae.sentiment.step import score_jobs, score_parts
from ghvae.sentiment.unread import warn_of_unread_text
from ghvae.store.home import Home
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers, locally

log = logging.getLogger(__name__)

DEMO_FILE = "simulated.parquet"


class Demo(Struct, frozen=True):
    simulated: str | None = None  # the last day of the demo's posts, if the home has them
    mixed: bool = False  # it has real posts too


def reading_context(settings: Settings, home: Home | None = None) -> Context:
    """With a home, files are read on the scales that its topics keep."""
    score_texts = text_scorer(settings, home.path if home else None)
    context = Context(
        settings.timezone, settings.topics, settings.max_topics, score_texts=score_texts
    )
    if home is None:
        return context
    with home.reading() as db:
        return replace(context, scales=kept_scales(db))


def named_files(paths: Sequence[str], options: ReadOptions) -> list[File]:
    """The files behind paths, folders and globs. Each goes by its name, unless two share one."""
    found = expand(paths)
    shared = Counter(path.name for path in found)
    names = (printable(path.name if shared[path.name] == 1 else str(path)) for path in found)
    return [
        File(path.absolute(), options, name, name) for path, name in zip(found, names, strict=True)
    ]


def printable(name: str) -> str:
    """A file's name need not be UTF-8, and a table's text must be."""
    return name.encode(errors="replace").decode()


def ingest_paths(
    run: Run, paths: Sequence[str], options: ReadOptions, workers: Workers = locally
) -> None:
    ingest_files(run, named_files(paths, options), workers)


def ingest_files(
    run: Run,
    files: Sequence[File],
    workers: Workers = locally,
    source_row: Mapping[str, Any] | None = None,
) -> None:
    """Store all of the files or none. `source_row`, with its cursor, is committed with them."""
    with run.home.writing() as db:
        run.check_zone(db)
        context = reading_context(run.settings, run.home)
        jobs = [
            ReadJob(file, content_of(file), context, db.scratch, str(number))
            for number, file in enumerate(files, imports.next_number(db))
        ]
        known = imports.known_files(db, filter(None, (job.fingerprint for job in jobs)))
        loads = [
            account_for_known(job, known[job.fingerprint])
            for job in jobs
            if job.fingerprint in known
        ]
        if unknown := [job for job in jobs if job.fingerprint not in known]:
            loads += _store(db, run, unknown, workers)
        imports.add(db, [load.row(run.started_at) for load in loads if load.is_new_import])
        bringing = [load.job.file for load in loads if load.counts.stored]
        _warn_of_demo_home(db, bringing)
        if source_row:
            news = {"last_post_at": run.started_at} if bringing else {}
            db.upsert("sources", [{**source_row, **news}])
    for load in sorted(loads, key=lambda load: int(load.job.import_id)):
        tell(run, load)


def _store(db: Transaction, run: Run, jobs: Sequence[ReadJob], workers: Workers) -> list[Load]:
    staged, scales = _read(db, jobs, workers)
    files = list(_deliveries(db, jobs, staged))
    deduplicate(db, files)
    brought = [
        Brought(job.file.name, read.reading, _topics(file.days))
        for job, read, file in zip(jobs, staged, files, strict=True)
    ]
    add_topics(db, run.settings, brought, scales)
    unscored = {
        part: own.topics
        for own, file in zip(brought, files, strict=True)
        if own.reading.sentiment_from == "text"
        for part in file.parts
    }
    speed_up_large_topics(db, run, unscored, workers)
    scored = dict(
        zip(
            unscored,
            workers(score_parts, score_jobs(db, unscored, run.settings.encoder)),
            strict=True,
        )
    )
    warn_of_unread_text(db, list(scored.values()))
    stored = [sum(db.adopt("posts", scored.get(p, p)) for p in file.parts) for file in files]
    db.upsert("unbuilt", pl.concat([file.days for file in files]).unique())
    versions.apply_changes(db)
    return [account(db, run, *each) for each in zip(jobs, staged, files, stored, strict=True)]


def _read(
    db: Transaction, jobs: Sequence[ReadJob], workers: Workers
) -> tuple[list[Staged], dict[str, str]]:
    """Read the files on their topics' scales. Return those too, with the new topics'."""

    def on(scales: dict[str, str], some: Sequence[ReadJob]) -> list[Staged]:
        some = [replace(job, context=replace(job.context, scales=scales)) for job in some]
        return workers(read_files, some)

    kept = dict(jobs[0].context.scales)
    staged = on(kept, jobs)
    # A new topic is spelled as the first file has it. Its scale comes from all of its files.
    spellings: dict[str, str] = {}
    brought = []
    for job, read in zip(jobs, staged, strict=True):
        topics = [
            topic if topic in kept else spellings.setdefault(same_topic(topic), topic)
            for topic in _topics(read.days)
        ]
        brought.append(Brought(job.file.name, read.reading, topics))
    new = new_scales(brought, kept)
    misread = [
        at
        for at, (_, reading, topics) in enumerate(brought)
        if topics != _topics(staged[at].days)
        or any(new.get(topic, reading.scale) != reading.scale for topic in topics)
    ]
    if misread:
        for at, read in zip(misread, on(kept | new, [jobs[at] for at in misread]), strict=True):
            staged[at] = read
    return staged, kept | new


def _deliveries(
    db: Transaction, jobs: Sequence[ReadJob], staged: Sequence[Staged]
) -> Iterator[Delivery]:
    earlier = db.frame("select import_id, source, sha256, file_bytes from imports")
    by_digest = defaultdict(list)
    for import_id, digest in earlier["import_id", "sha256"].rows():
        by_digest[digest].append(import_id)
    for job, read in zip(jobs, staged, strict=True):
        file, digest = job.file, job.content.digest
        # A file that grows begins with what it was, so all of those posts are in it.
        shorter = earlier.filter(pl.col("file_bytes") < job.content.size, source=file.name)
        beginnings = digests_up_to(file.path, shorter["file_bytes"] if file.has_lines else [])
        own = [n for known in (digest, *dict(beginnings)) for n in by_digest[known]]
        by_digest[digest].append(job.import_id)
        yield Delivery(
            job.import_id,
            with_ids(db, read.posts, digest[:16]) if read.n_ids < read.n_posts else read.posts,
            read.days,
            file.source,
            digest[:16],
            job.options,
            own,
            from_platform=not file.has_lines,
            rough_times=read.reading.rough_times,
            replace=file.options.replace,
            keep_repeats=file.options.keep_repeats,
        )


def _topics(days: pl.DataFrame) -> list[str]:
    return days["topic"].unique().sort().to_list()


def _warn_of_demo_home(db: Transaction, files: Sequence[File]) -> None:
    demo = db.load(Demo)
    if demo.simulated and any(file.name != DEMO_FILE for file in files):
        db.save(demo, mixed=True)
        log.warning("This home holds the demo's simulated posts too. --home starts a clean one.")
