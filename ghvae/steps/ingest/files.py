"""Store files of posts: read, drop repeats, score the text, and commit all of it in one step."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.sentiment.scorers import FROM_COLUMN
from ghvae.sources.batch import Context
from ghvae.sources.options import ReadOptions
from ghvae.sources.paths import expand
from ghvae.steps.ingest.scoring import score_jobs, score_parts, topic_row, warn_of_unread_text
from ghvae.steps.ingest.stage import (
    File,
    ReadJob,
    Staged,
    Workers,
    locally,
    read_files,
)
from ghvae.steps.run import Counts, Run
from ghvae.store.repeats import Sifted, sift, with_ids
from ghvae.store.session import literal, scan
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

DEMO_FILE = "simulated.parquet"


def reading_context(settings: Settings) -> Context:
    return Context(settings.timezone, settings.topics, settings.max_topics)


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
        context = reading_context(run.settings)
        before = db.state.get("imports", 0)
        db.state["imports"] = before + len(files)
        jobs = [ReadJob(f, context, db.scratch, str(n)) for n, f in enumerate(files, before + 1)]
        staged = workers(read_files, jobs)
        sifted = _sift(db, files, staged)
        parts = {
            left.path: file
            for file, own in zip(files, sifted, strict=True)
            for left in own
            if left.path
        }
        days = _days(db, list(parts))
        _scorers(db, run.settings, days, list(parts.values()))
        finished = _score(db, list(parts), days, workers)
        warn_of_unread_text(db, [path for path in finished if path not in parts])
        stored: Counter[File] = Counter()
        for path, file in zip(finished, parts.values(), strict=True):
            stored[file] += db.adopt("posts", path)
        db.upsert("unbuilt", days.select("topic", "day").unique())
        counts = [
            _account(file, read, own, stored[file], _store_rejected(db, run, file, read))
            for file, read, own in zip(files, staged, sifted, strict=True)
        ]
        _warn_of_demo_home(db, list(parts.values()))
        if source_row:
            news = {"last_post_at": run.started_at} if parts else {}
            db.upsert("sources", [{**source_row, **news}])
    for file, read, count in zip(files, staged, counts, strict=True):
        run.counts[file.source] = run.counts.get(file.source, Counts()) + count
        if file.has_lines and read.reading.mapping:
            run.columns[file.name] = read.reading.mapping


def _sift(db: Transaction, files: Sequence[File], staged: Sequence[Staged]) -> list[list[Sifted]]:
    parts = [with_ids(db, s.posts, s.digest) if s.digest else s.posts for s in staged]
    keep_repeats = any(file.options.keep_repeats for file in files)
    left = iter(sift(db, [path for own in parts for path in own], keep_repeats))
    return [[next(left) for _ in own] for own in parts]


def _days(db: Transaction, parts: Sequence[Path]) -> pl.DataFrame:
    """Which topics and days each part has. `scorer` is NULL where the text is still to score."""
    posts = (
        scan(parts) if parts else f"(select *, 0 as file_index from {db.source('posts')} limit 0)"
    )
    return db.frame(f"select distinct file_index as part, topic, day, scorer from {posts}")


def _scorers(
    db: Transaction, settings: Settings, days: pl.DataFrame, files: Sequence[File]
) -> dict[str, str]:
    """Each topic's one source of sentiment. New topics are added to `topics`."""
    known = dict(db.frame("select topic, scorer from topics").iter_rows())
    scorers = dict(known)
    brought = days.select("part", "topic", "scorer").unique().sort("part", "topic")
    for part, topic, column in brought.iter_rows():
        scorer = scorers.setdefault(topic, column or settings.scorer)
        if column != (scorer if scorer.startswith(FROM_COLUMN) else None):
            raise InputError(_mixed(files[part].name, topic, scorer, column, topic in known))
    if len(scorers) > max(settings.max_topics, len(known)):
        raise InputError(
            f"These posts would give the home {len(scorers):,} topics, and the limit is "
            f"{settings.max_topics:,}. Check the topic column, or raise `max_topics`."
        )
    if from_text := {scorers[t] for t in brought.filter(pl.col("scorer").is_null())["topic"]}:
        before = db.state.setdefault("scorer", settings.scorer)
        if before != settings.scorer and before in from_text:
            log.warning(
                "`scorer` is now %s, but a topic keeps %s until you run `ghvae rescore`.",
                settings.scorer,
                before,
            )
    db.upsert("topics", [topic_row(db, t, s) for t, s in scorers.items() if t not in known])
    return scorers


def _mixed(file: str, topic: str, scorer: str, column: str | None, stored: bool) -> str:
    def origin(name: str | None) -> str:
        if name and name.startswith(FROM_COLUMN):
            return f"a {name.removeprefix(FROM_COLUMN)} column"
        return f"the text, by {name}" if name else "the text"

    if not stored or not scorer.startswith(FROM_COLUMN):
        mend = "add --from-text"
    else:
        mend = "move that topic to its text with `ghvae rescore --topic NAME --scorer vader`"
        mend += " and add --from-text" if column else ""
    return (
        f"{file} would take sentiment from {origin(column)}, and the topic {topic!r} has it from "
        f"{origin(scorer)}. Mixing them would look like drift, so nothing was stored. "
        f"Give the file another --topic, or {mend}."
    )


def _score(
    db: Transaction,
    parts: Sequence[Path],
    days: pl.DataFrame,
    workers: Workers,
) -> list[Path]:
    unscored = (
        days.filter(pl.col("scorer").is_null()).group_by("part").agg(pl.col("topic").unique())
    )
    jobs = score_jobs(db, {parts[at]: topics for at, topics in unscored.sort("part").iter_rows()})
    scored = dict(zip((job.part for job in jobs), workers(score_parts, jobs), strict=True))
    return [scored.get(path, path) for path in parts]


def _warn_of_demo_home(db: Transaction, files: Sequence[File]) -> None:
    if db.state.get("simulated") and any(file.name != DEMO_FILE for file in files):
        db.state["mixed"] = True
        log.warning("This home holds the demo's simulated posts too. --home starts a clean one.")


def _store_rejected(db: Transaction, run: Run, file: File, staged: Staged) -> int:
    if not staged.rejected:
        return 0
    rows = scan(staged.rejected)
    db.append(
        "rejected_rows",
        f"""
        select distinct on (line, digest) * from (
            select {literal(file.name)} as source, {"line" if file.has_lines else "null"} as line,
                reason, raw, md5(coalesce(raw, '')) as digest, $now as rejected_at
            from {rows}
        ) as new
        anti join (select digest from rejected_rows where raw is null) using (digest)
        where not exists (
            from rejected_rows as old
            where (old.source, old.digest) = (new.source, new.digest)
                and old.line is not distinct from new.line
        )
        """,
        {"now": run.started_at},
    )
    return db.value(f"select count(*) from {rows}")


def _account(
    file: File, staged: Staged, sifted: Sequence[Sifted], stored: int, rejected: int
) -> Counts:
    """Count what became of a file's records, and warn where the user may not expect it."""
    for warning in staged.reading.warnings:
        log.warning("%s: %s", file.name, warning)
    if by_content := sum(part.of_other_file for part in sifted):
        log.warning(
            f"{file.name}: {by_content:,} rows without an id equal rows of another file, and were "
            "taken for repeats. If they are other posts, add --keep-repeats (`keep_repeats`)."
        )
    if differing := sum(part.differing for part in sifted):
        log.warning(
            f"{file.name}: {differing:,} repeats have a post's topic, id and time but other text "
            "or sentiment. The first was kept; if they are other posts, check --id-column."
        )
    skipped = staged.reading.skipped + Counter(forgotten=sum(part.forgotten for part in sifted))
    return Counts(stored, sum(part.repeats for part in sifted), skipped, rejected)
