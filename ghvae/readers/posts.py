"""From rows of cells to posts, by a plan."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.readers.batch import POSTS, REJECTED, Batch, Context, Reading
from ghvae.readers.choice.plan import Plan
from ghvae.readers.fields import identity, topics
from ghvae.readers.fields.attributes import as_attribute, read_attributes
from ghvae.readers.fields.cells import as_text, is_filler, shown, without_emails
from ghvae.readers.fields.reach import read_reach
from ghvae.readers.fields.scales import Labels, Scale, Scores
from ghvae.readers.fields.texts import read_text, read_words
from ghvae.readers.formats.columnar import rows_as_json
from ghvae.readers.formats.table import Chunk, Rejection
from ghvae.readers.options import ReadOptions
from ghvae.readers.topic_scale import BY_NAMES, TopicScale
from ghvae.readers.wording import describe_plan, describe_post

MAX_RAW_CHARACTERS = 100_000
MAX_OUTSIDE_SHARE = 0.2
NOT_KEPT = "(not kept, since it may hold a column that is left out)"
UNDATED = datetime(2000, 1, 1, tzinfo=UTC)

_NO_TEXT = pl.lit(None, pl.String)
_NO_NUMBER = pl.lit(None, pl.Float64)


class PostMaker:
    def __init__(
        self, plan: Plan, options: ReadOptions, context: Context, reading: Reading
    ) -> None:
        self._plan, self._options, self._reading, table = plan, options, reading, plan.table
        self._topics = topics.Topics(context)
        self._topic = self._topics.spelled(topics.default_topic(options))
        rules = {self._topics.spelled(topic): words for topic, words in context.keywords.items()}
        self._keywords = rules if plan.text and not (plan.topic or options.topic) else {}
        self._other_scales = _other_scales(plan.scale, context) if plan.scale else {}
        self._leaves_out = bool(table.platform or {*table.columns} - {*plan.columns})
        self._counts: Counter[str] = Counter()
        self._months: set[str] = set()
        if plan.time:
            plan.time.times.in_gaps = 0  # the sample is read again
        reading.sentiment_from = plan.scale.kind if plan.scale else "text"
        # A new topic that comes beside an old one is read like it, and must go on so.
        scale = plan.scale.for_topic if plan.scale else TopicScale("text")
        reading.scale = str(scale._replace(note=plan.note))
        reading.rough_times = plan.rough_times
        topic = plan.topic or ("(by keywords)" if self._keywords else f"({self._topic})")
        if rules and plan.text and not self._keywords:
            winner = "the column" if plan.topic else "--topic"
            topic += f", since {winner} wins over the [topics] rules"
        reading.mapping.update(describe_plan(plan, topic))

    def batches(self) -> Iterator[Batch]:
        for chunk in _one_ahead(self._plan.table.chunks(self._plan.columns)):
            yield self._batch(chunk)
        self._check_whole()
        self._reading.warnings.extend(self._warnings())

    def _batch(self, chunk: Chunk) -> Batch:
        posts, rejected = self._posts(chunk.cells), list(chunk.rejected)
        if self._leaves_out:  # a record that breaks the format has no columns to tell apart
            rejected = [one._replace(raw=NOT_KEPT) for one in rejected]
        skipped = Counter(chunk.skipped)
        bad = posts["created_at"].is_null() | posts["fault"].is_not_null()
        if bad.any():
            rejected += self._rejections(chunk, posts, bad, skipped)
        unwanted = bad
        if self._options.reposts == "drop":
            reposts = self._is_repost(chunk.cells, posts["text"]) & ~bad
            skipped["a repost"] += int(reposts.sum())
            unwanted = bad | reposts
        cells = chunk.cells
        if unwanted.any():
            posts, cells = posts.filter(~unwanted), cells.filter(~unwanted)
        posts = self._with_details(posts, cells)
        if column := self._plan.topic:
            posts = posts.with_columns(topic=self._topics.read(cells[column], self._topic))
        if self._options.year:
            self._months.update(posts["created_at"].dt.strftime("%Y-%m").unique())
        self._counts["posts"] += posts.height
        self._counts["no sentiment"] += posts["sentiment"].null_count()
        posts = self._in_all_topics(posts, cells)
        if self._reading.first_post is None and posts.height:
            self._reading.first_post = describe_post(posts)

        self._reading.skipped += skipped
        self._reading.records += posts.height + skipped.total() + len(rejected)
        rows = [
            {"line": line, "reason": reason, "raw": without_emails(raw[:MAX_RAW_CHARACTERS])}
            for line, reason, raw in sorted(rejected)
        ]
        return Batch(posts.select(POSTS.names), pa.Table.from_pylist(rows, REJECTED))

    def _posts(self, cells: pl.DataFrame) -> pl.DataFrame:
        plan = self._plan
        ids = None
        if plan.id:
            ids, n_ruined = identity.read_ids(cells[plan.id])
            self._counts["ruined ids"] += n_ruined
        if plan.time:
            posts = plan.time.read(cells).to_frame("created_at")
        else:
            posts = cells.select(
                created_at=pl.when(~is_filler(cells[plan.core])).then(pl.lit(UNDATED))
            )
        # Without an id, a post is known by its text as the release that stored it read it.
        from_json = self._plan.table.is_json and not (plan.note == BY_NAMES and plan.id is None)
        posts = posts.with_columns(
            id=_NO_TEXT if ids is None else ids,
            topic=pl.lit(self._topic),
            text=read_text(cells, plan.text, from_json) if plan.text else _NO_TEXT,
            author=read_words(cells[plan.author], from_json) if plan.author else _NO_TEXT,
        )
        if plan.scale:
            return posts.hstack(plan.scale.read(cells))
        return posts.with_columns(sentiment=_NO_NUMBER, intensity=_NO_NUMBER, fault=_NO_TEXT)

    def _with_details(self, posts: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
        plan, kept = self._plan, self._plan.attributes
        return posts.with_columns(
            url=plan.links.read(cells) if plan.links else _NO_TEXT,
            reach=read_reach(cells, plan.reach) if plan.reach else pl.lit(None, pl.Int64),
            attributes=read_attributes(cells, kept.columns, kept.asked)
            if kept.columns
            else pl.lit(None, pl.Map(pl.String, pl.String)),
        )

    def _in_all_topics(self, posts: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
        """A copy of a post for each topic that it belongs to, on that topic's scale."""
        n_posts = posts.height
        if self._other_scales:
            posts = posts.with_row_index("cells_row")
        if watched := self._plan.watched:
            posts = posts.with_columns(watched=as_attribute(cells[watched]))
        if self._keywords:
            posts = topics.by_keywords(posts, self._keywords)
            self._counts["copies"] += posts.height - n_posts
        if watched:
            posts = self._topics.with_watched(posts, watched)
        for scale, some_topics in self._other_scales.values():
            rows = posts["topic"].is_in(some_topics).arg_true()
            if len(rows):
                posts = _on_scale(posts, rows, cells[posts["cells_row"].gather(rows)], scale)
        return posts

    def _is_repost(self, cells: pl.DataFrame, text: pl.Series) -> pl.Series:
        reposts = text.str.starts_with("RT @").fill_null(False)
        if self._plan.repost:
            marks = as_text(cells[self._plan.repost]).str.to_lowercase()
            reposts |= marks.str.contains(r"^(true|t|yes|y|wahr|vrai|[1-9].*)$").fill_null(False)
        return reposts

    def _rejections(
        self, chunk: Chunk, posts: pl.DataFrame, bad: pl.Series, skipped: Counter[str]
    ) -> list[Rejection]:
        rows, time = bad.arg_true(), self._plan.time
        cells, posts = chunk.cells[rows], posts[rows]
        core, written = cells[self._plan.core], chunk.raw(rows.to_list())
        kept = rows_as_json(cells) if self._leaves_out else written
        time_faults = time.times.faults(time.cells(core)) if time else ["it is empty"] * len(rows)
        is_filled = pl.select(pl.any_horizontal(as_text(one).is_not_null() for one in core))
        rejections = []
        for at, (filler, filled) in enumerate(
            zip(is_filler(core), is_filled.to_series(), strict=True)
        ):
            if filler and filled:
                skipped["a repeat of the header"] += 1
            elif not filler or any(map(str.isalnum, written[at])):  # in a column of no role
                is_timed = posts["created_at"][at] is not None
                reason = posts["fault"][at] if is_timed else time_faults[at]
                rejections.append(Rejection(chunk.lines[rows[at]], reason, kept[at]))
                self._counts["bad scores"] += is_timed
        return rejections

    def _check_whole(self) -> None:
        """The first rows chose the reading. If the rest speak against it, nothing may be stored."""
        year = self._options.year
        if {f"{year}-01", f"{year}-12"} <= self._months and len(self._months) < 9:
            raise InputError(
                f"--year would put January and December both in {year}, though the file runs over "
                "New Year. Split it there, and give each part its year."
            )
        scale, n_bad = self._plan.scale, self._counts["bad scores"]
        most_bad = max(MAX_OUTSIDE_SHARE * self._counts["posts"], 100)
        if isinstance(scale, Scores) and n_bad > most_bad:
            raise InputError(
                f"{n_bad:,} values of {scale.column!r} are not numbers from {scale.low:g} to "
                f"{scale.high:g}. Add --score-range LOW HIGH, or --from-text."
            )

    def _warnings(self) -> Iterator[str]:
        counts, plan = self._counts, self._plan
        if plan.scale and counts["no sentiment"]:
            unknown = sorted(plan.scale.unknown)[:5] if isinstance(plan.scale, Labels) else []
            why = "missing or unknown" if unknown else "missing"
            named = f" Unknown labels: {', '.join(map(shown, unknown))}." if unknown else ""
            n_posts = counts["no sentiment"]
            yield f"Posts kept without sentiment, as theirs is {why}: {n_posts:,}.{named}"
        if counts["ruined ids"]:
            yield (
                f"Ids that a spreadsheet has ruined, as in 5.4E+17: {counts['ruined ids']:,}. "
                "Those posts are told apart by their content."
            )
        if counts["copies"]:
            yield (
                "A post that has the keywords of several topics counts once in each, which adds "
                f"{counts['copies']:,} to the records."
            )
        if plan.time and (times := plan.time.times).in_gaps:
            yield (
                f"Times that the clocks of {times.zone} skipped: {times.in_gaps:,}. "
                "They are kept. If the file's zone is another, add --timezone."
            )


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Read the next chunk on another core while this one is turned into posts."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk


def _other_scales(scale: Scale, context: Context) -> dict[str, tuple[Scale, list[str]]]:
    """For each stored scale that the file's is not, how to read on it, and its topics."""
    by_scale: dict[str, list[str]] = {}
    for topic, written in context.scales.items():
        by_scale.setdefault(written, []).append(topic)
    fitted = {written: scale.on(TopicScale.parse(written)) for written in by_scale}
    return {written: (one, by_scale[written]) for written, one in fitted.items() if one != scale}


def _on_scale(
    posts: pl.DataFrame, rows: pl.Series, cells: pl.DataFrame, scale: Scale
) -> pl.DataFrame:
    """The posts, with the sentiment of these rows read again from their cells."""
    read = scale.read(cells)
    is_lost = read["sentiment"].is_null() & posts["sentiment"].gather(rows).is_not_null()
    if len(misfits := (is_lost | read["fault"].is_not_null()).arg_true()):
        column, topic = scale.columns[0], posts["topic"][rows[misfits[0]]]
        raise InputError(
            f"the column {column!r} has {shown(cells[column][misfits[0]])} in the topic {topic!r}, "
            f"which keeps the scale {str(scale.for_topic)!r}. If the file's scale is another, add "
            "--score-range LOW HIGH."
        )
    return posts.with_columns(
        posts[name].clone().scatter(rows, read[name]) for name in ("sentiment", "intensity")
    )
