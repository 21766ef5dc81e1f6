"""From rows of cells to posts, by a plan."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.sources.batch import POSTS, REJECTED, Batch, Context, Reading
from ghvae.sources.exports import platforms
from ghvae.sources.fields import identity, topics
from ghvae.sources.fields.cells import as_text, as_words, shown, without
from ghvae.sources.fields.plan import Plan, is_filler, time_cells
from ghvae.sources.fields.scales import Labels, Scores
from ghvae.sources.formats.table import Chunk, Rejection, Table
from ghvae.sources.options import ReadOptions

MAX_RAW_CHARACTERS = 100_000
MAX_OUTSIDE_SHARE = 0.2

_GONE = ["[deleted]", "[removed]"]
_NO_TEXT = pl.lit(None, pl.String)
_NO_NUMBER = pl.lit(None, pl.Float64)


class PostMaker:
    def __init__(
        self, table: Table, plan: Plan, options: ReadOptions, context: Context, reading: Reading
    ) -> None:
        self._table, self._plan, self._options, self._reading = table, plan, options, reading
        self._topic = (
            unicodedata.normalize("NFC", options.topic or "").strip() or topics.DEFAULT_TOPIC
        )
        self._topics = plan.topic and topics.TopicColumn(
            plan.topic, self._topic, context.max_topics
        )
        self._keywords = context.keywords if plan.text and not (plan.topic or options.topic) else {}
        self._counts: Counter[str] = Counter()
        self._months: set[str] = set()
        reading.sentiment_from = plan.scale.kind if plan.scale else "text"
        reading.mapping.update(self._mapping())

    def batches(self) -> Iterator[Batch]:
        for chunk in _one_ahead(self._table.chunks(self._plan.columns)):
            yield self._batch(chunk)
        self._check_scores()
        self._reading.warnings.extend(self._warnings())

    def _mapping(self) -> dict[str, str]:
        plan = self._plan
        orders = {"dmy": "day first", "mdy": "month first", "ymd": "year first", None: ""}
        notes = [orders[plan.times.order], f"in {plan.times.zone}" * plan.times.has_local_times]
        note = ", ".join(filter(None, notes))
        mapping = {
            "platform": self._table.platform,
            "id": plan.id or "(from content)",
            "time": " + ".join(plan.time) + (f" ({note})" if note else ""),
            "text": " + ".join(plan.text),
            "author": plan.author,
            "topic": plan.topic or ("(by keywords)" if self._keywords else f"({self._topic})"),
            "sentiment": plan.scale.describe() if plan.scale else "(from text)",
        }
        # A platform's own fields go by no name that its dump has.
        implied = platforms.COLUMNS if self._table.platform else ()
        return {
            role: origin for role, origin in mapping.items() if origin and origin not in implied
        }

    def _batch(self, chunk: Chunk) -> Batch:
        posts, rejected = self._posts(chunk.cells), list(chunk.rejected)
        skipped = Counter(chunk.skipped)
        bad = posts["created_at"].is_null() | posts["fault"].is_not_null()
        if bad.any():
            rejected += self._rejections(chunk, posts, bad, skipped)
        unwanted = bad
        if self._options.reposts == "drop":
            reposts = self._is_repost(chunk.cells, posts["text"]) & ~bad
            skipped["a repost"] += int(reposts.sum())
            unwanted = bad | reposts
        if unwanted.any():
            posts = posts.filter(~unwanted)
        if self._topics:
            kept = chunk.cells.filter(~unwanted) if unwanted.any() else chunk.cells
            posts = posts.with_columns(topic=self._topics.read(kept))
        if self._options.year:
            self._months.update(posts["created_at"].dt.strftime("%Y-%m").unique())
        self._counts["posts"] += posts.height
        self._counts["no sentiment"] += posts["sentiment"].null_count()
        if self._keywords:
            self._counts["copies"] -= posts.height
            posts = topics.by_keywords(posts, self._keywords)
            self._counts["copies"] += posts.height

        self._reading.skipped += skipped
        self._reading.records += posts.height + skipped.total() + len(rejected)
        rows = [
            {"line": line, "reason": reason, "raw": raw[:MAX_RAW_CHARACTERS]}
            for line, reason, raw in sorted(rejected)
        ]
        return Batch(posts.select(POSTS.names), pa.Table.from_pylist(rows, REJECTED))

    def _posts(self, cells: pl.DataFrame) -> pl.DataFrame:
        plan = self._plan
        ids = None
        if plan.id:
            ids, n_ruined = identity.read_ids(cells[plan.id])
            self._counts["ruined ids"] += n_ruined
        posts = plan.times.read(time_cells(cells, plan.time)).to_frame("created_at")
        posts = posts.with_columns(
            id=_NO_TEXT if ids is None else ids,
            topic=pl.lit(self._topic),
            url=_NO_TEXT,
            reach=pl.lit(None, pl.Int64),
            attributes=pl.lit(None, pl.Map(pl.String, pl.String)),
            text=self._text(cells) if plan.text else _NO_TEXT,
            author=_present(as_words(cells[plan.author])) if plan.author else _NO_TEXT,
        )
        if plan.scale:
            return posts.hstack(plan.scale.read(cells))
        return posts.with_columns(sentiment=_NO_NUMBER, intensity=_NO_NUMBER, fault=_NO_TEXT)

    def _text(self, cells: pl.DataFrame) -> pl.Series:
        text, *others = (_present(as_words(cells[name])) for name in self._plan.text)
        for other in others:
            text = (text + "\n\n" + other).fill_null(text).fill_null(other)
        # Excel takes a leading @ for a formula, and exports guard against that with a quote.
        return text.str.replace(r"^(?:=(@\w)|'([=@+-]))", "${1}${2}")

    def _is_repost(self, cells: pl.DataFrame, text: pl.Series) -> pl.Series:
        reposts = text.str.starts_with("RT @").fill_null(False)
        if self._plan.repost:
            marks = as_text(cells[self._plan.repost]).str.to_lowercase()
            reposts |= marks.str.contains(r"^(true|t|yes|y|wahr|vrai|[1-9].*)$").fill_null(False)
        return reposts

    def _rejections(
        self, chunk: Chunk, posts: pl.DataFrame, bad: pl.Series, skipped: Counter[str]
    ) -> list[Rejection]:
        rows = bad.arg_true()
        cells, posts = chunk.cells[rows], posts[rows]
        time_faults = self._plan.times.faults(time_cells(cells, self._plan.time))
        rejections = []
        for line, raw, timeless, time_fault, fault, filler, has_cells in zip(
            chunk.lines.gather(rows),
            chunk.raw(rows.to_list()),
            posts["created_at"].is_null(),
            time_faults,
            posts["fault"],
            is_filler(cells),
            pl.select(pl.any_horizontal(as_text(one).is_not_null() for one in cells)).to_series(),
            strict=True,
        ):
            if filler and has_cells:
                skipped["a repeat of the header"] += 1
            elif not filler or _has_content(raw):
                rejections.append(Rejection(line, time_fault if timeless else fault, raw))
                self._counts["bad scores"] += not timeless
        return rejections

    def _check_scores(self) -> None:
        """The first rows chose the scale. If the rest do not bear it out, nothing may be stored."""
        scale, n_bad = self._plan.scale, self._counts["bad scores"]
        if isinstance(scale, Scores) and n_bad > max(
            MAX_OUTSIDE_SHARE * self._counts["posts"], 100
        ):
            raise InputError(
                f"{n_bad:,} values of {scale.column!r} are not numbers from {scale.low:g} to "
                f"{scale.high:g}. Add --score-range LOW HIGH, or --from-text."
            )

    def _warnings(self) -> Iterator[str]:
        counts, plan = self._counts, self._plan
        if plan.scale and counts["no sentiment"]:
            unknown = sorted(plan.scale.unknown)[:5] if isinstance(plan.scale, Labels) else []
            yield (
                f"Posts kept without sentiment, as theirs is missing{' or unknown' * bool(unknown)}"
                f": {counts['no sentiment']:,}."
                + f" Unknown labels: {', '.join(map(shown, unknown))}."
                * bool(unknown)
            )
        if counts["ruined ids"]:
            yield (
                f"Ids that a spreadsheet has ruined, as in 5.4E+17: {counts['ruined ids']:,}. "
                "Those posts are told apart by their content."
            )
        if self._topics and (alike := self._topics.alike()):
            yield (
                f"Topics that are spelled almost alike stay apart: {', '.join(map(shown, alike))}. "
                "If they are one, mend the spelling."
            )
        if counts["copies"]:
            yield (
                "A post that has the keywords of several topics counts once in each, which adds "
                f"{counts['copies']:,} to the records."
            )
        year = self._options.year
        if {f"{year}-01", f"{year}-12"} <= self._months and f"{year}-07" not in self._months:
            yield (
                f"--year puts January and December both in {year}. If the file runs over New "
                "Year, split it there and give each part its year."
            )
        if plan.times.in_gaps:
            yield (
                f"Times that the clocks of {plan.times.zone} skipped: {plan.times.in_gaps:,}. "
                "They are kept. If the file's zone is another, add --timezone."
            )


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Read the next chunk on another core while this one is turned into posts."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk


def _present(texts: pl.Series) -> pl.Series:
    return without(texts, texts.is_in(_GONE))


def _has_content(raw: str) -> bool:
    """Whether a row whose chosen columns are empty has anything in the others."""
    return any(map(str.isalnum, raw))
