"""Which column plays which role, settled from the flags, the names and the first rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.choice import released
from ghvae.readers.choice.attributes import Attributes, choose_attributes
from ghvae.readers.choice.identity import choose_author, choose_id
from ghvae.readers.choice.links import choose_links
from ghvae.readers.choice.reach import choose_reach
from ghvae.readers.choice.sample import DATE, Sample, flag, take_sample
from ghvae.readers.choice.sentiment.chooser import choose_scale
from ghvae.readers.choice.sentiment.question import Question
from ghvae.readers.choice.text import choose_text
from ghvae.readers.choice.time.chooser import TimeChooser
from ghvae.readers.choice.time.rough import rough_source
from ghvae.readers.exports.records import ROLES
from ghvae.readers.fields import flags, identity, names, topics
from ghvae.readers.fields.links import Links
from ghvae.readers.fields.names import Claim
from ghvae.readers.fields.scales import Scale
from ghvae.readers.formats.table import Table
from ghvae.readers.options import ReadOptions
from ghvae.readers.times.column import TimeColumn
from ghvae.readers.topic_scale import TopicScale


@dataclass(frozen=True)
class Plan:
    time: TimeColumn | None  # None only where no time is needed
    text: tuple[str, ...]  # one column, or a title and a body
    id: str | None
    topic: str | None
    author: str | None
    repost: str | None
    watched: str | None
    scale: Scale | None
    rough_times: bool = False
    of_first_release: bool = False  # it goes to a topic that keeps that release's choices
    links: Links | None = None
    reach: tuple[str, ...] = ()
    attributes: Attributes = field(default_factory=Attributes)

    @property
    def core(self) -> list[str]:
        """The columns that make a row a post."""
        single = (self.id, self.topic, self.author, self.repost)
        several = (part.columns for part in (self.time, self.scale) if part)
        return [name for name in dict.fromkeys(chain(*several, self.text, single)) if name]

    @property
    def columns(self) -> list[str]:
        links = self.links.columns if self.links else ()
        used = chain(self.core, links, self.reach, self.attributes.columns, [self.watched])
        return [name for name in dict.fromkeys(used) if name]


def make_plan(
    table: Table, options: ReadOptions, context: Context, warnings: list[str]
) -> Plan | None:
    """None for a table without rows."""
    flagged = {
        role: _resolved(role, wanted, table.columns)
        for role, wanted in flags.flagged(options).items()
    }
    asked = [flags.resolve("keep", name, table.columns) for name in options.keep_column or ()]
    sample = take_sample(table, [*chain(*flagged.values()), *asked])
    if sample is None:
        return None
    planner = _Planner(sample, flagged, options, context, warnings)
    plan = planner.core()
    return planner.with_details(plan) if context.needs_details else plan


def _resolved(role: str, wanted: str, columns: Sequence[str]) -> tuple[str, ...]:
    """The text may be several columns, as in `pros+cons`."""
    is_joined = role == "text" and "+" in wanted and wanted not in columns
    parts = wanted.split("+") if is_joined else [wanted]
    return tuple(
        flags.resolve(role, part.strip() if is_joined else part, columns) for part in parts
    )


class _Planner:
    def __init__(
        self,
        sample: Sample,
        flagged: dict[str, tuple[str, ...]],
        options: ReadOptions,
        context: Context,
        warnings: list[str],
    ) -> None:
        self._sample, self._options, self._context = sample, options, context
        self._warnings, self._flagged = warnings, flagged
        implied = ROLES if sample.table.platform else {}
        self._given = {role: (name,) for role, name in implied.items()} | flagged
        # A watched column may have another role too.
        self._taken = {n for role, some in self._given.items() if role != "watch" for n in some}

    @property
    def _free(self) -> list[str]:
        return [name for name in self._sample.columns if name not in self._taken]

    def _one(self, role: str) -> str | None:
        return self._given[role][0] if role in self._given else None

    def _take(self, role: str, *columns: str | None) -> None:
        self._taken.update(filter(None, columns))
        if role not in self._flagged and columns:
            self._sample.warn_of_twin(role, columns[-1], self._warnings)

    def core(self) -> Plan:
        self._check_header()
        sample, options = self._sample, self._options
        topic = self._one("topic") or (None if options.topic else self._first_filled("topic"))
        self._take("topic", topic)
        kept = self._kept_scales(topic)
        is_old = any(scale.of_first_release for scale in kept)
        text = self._text(is_old)
        self._take("text", *text)
        time = self._time(text, is_old) if self._context.needs_time else None
        self._take("time", *(time.columns if time else ()))
        if time and (times := time.read(sample.cells)).has_nulls():  # such as a row of totals
            sample = self._sample = Sample(sample.table, sample.cells.filter(times.is_not_null()))
        shared = next(iter(kept)) if len(kept) == 1 else None
        question = Question(sample, time, options, shared, is_old, self._warnings)
        scale = choose_scale(question, self._free, bool(text))
        self._taken.update(scale.columns if scale else ())
        id_column = self._id(text, time, topic, scale)
        self._take("id", id_column)
        author = self._one("author") or self._author(text, is_old)
        self._take("author", author)
        ages = rough_source(sample, time) if time and not sample.table.platform else None
        if time and ages:
            self._warnings.append(
                f"The times in {time.written[0]!r} are rough: they were worked out from ages such "
                f"as {sample.profile(ages).values[0][:40]!r}, so old posts bunch on a few days."
            )
        return Plan(
            time=time,
            text=text,
            id=id_column,
            topic=topic,
            author=author,
            repost=self._first_filled("repost") if options.reposts == "drop" else None,
            watched=self._one("watch"),
            scale=scale,
            rough_times=bool(ages),
            of_first_release=is_old,
        )

    def with_details(self, plan: Plan) -> Plan:
        sample = self._sample
        if url := self._one("url"):
            links: Links | None = Links((url,))
        else:
            # A link is for quoting a post, and an id that a spreadsheet rounded leads to none.
            is_rounded = any(identity.ROUNDED in warning for warning in self._warnings)
            time = plan.time if plan.text and not is_rounded else None
            instants = time.read(sample.cells.head(100)) if time else None
            links = choose_links(sample, self._free, plan.id, instants)
        self._taken.update(links.columns[-1:] if links else ())
        reach = self._given.get("reach") or choose_reach(sample, self._free)
        self._taken.update(reach)
        has = [role for role in ("text", "id") if getattr(plan, role)]
        attributes = choose_attributes(sample, self._free, has, self._options)
        return replace(plan, links=links, reach=reach, attributes=attributes)

    def _check_header(self) -> None:
        """Without names, a column of class numbers cannot be told from any other number."""
        sample = self._sample
        if self._flagged or not all(name.isdigit() for name in sample.table.columns):
            return
        dates = [name for name in sample.columns if sample.profile(name).share(DATE) > 0.5]
        prose = [name for name in sample.columns if sample.profile(name).is_prose]
        likely = [
            flag(role, found[0]) if found else f"--{role}-column"
            for role, found in (("time", dates), ("text", prose))
        ]
        raise InputError(
            f"it has no header, so its columns go by position. Add {' and '.join(likely)}, and "
            f"--label-column, --id-column or --author-column if it has those.{sample.described()}"
        )

    def _first_filled(self, role: str) -> str | None:
        return self._sample.first_filled(names.candidates(role, self._free, Claim.USUAL))

    def _kept_scales(self, topic_column: str | None) -> set[TopicScale]:
        """Those of the topics that the first rows go to."""
        scales, default = self._context.scales, topics.default_topic(self._options)
        if not scales:
            return set()
        if topic_column:
            found = topics.tidy(self._sample.cells[topic_column].unique(), default).to_list()
        else:
            found = [default, *(() if self._options.topic else self._context.keywords)]
        return {TopicScale.parse(one) for one in {scales[name] for name in found if name in scales}}

    def _text(self, is_old: bool) -> tuple[str, ...]:
        if "text" in self._given:
            return self._given["text"]
        by_name = released.text_by_name(self._sample, self._free) if is_old else ()
        if not by_name:
            return choose_text(self._sample, self._free)
        try:
            by_values = choose_text(self._sample, self._free)
        except InputError:
            return by_name
        if by_values != by_name:
            self._warnings.append(
                released.kept_warning("text", "+".join(by_name), "+".join(by_values))
            )
        return by_name

    def _author(self, text: Sequence[str], is_old: bool) -> str | None:
        by_name = released.author_by_name(self._sample, self._free) if is_old else None
        return by_name or choose_author(self._sample, self._free, text)

    def _time(self, text: Sequence[str], is_old: bool) -> TimeColumn:
        chooser = TimeChooser(self._sample, self._options, self._context.timezone, self._warnings)
        if name := self._one("time"):
            return chooser.named(name, self._free)
        if is_old and (by_name := chooser.by_name(self._free)):
            return self._time_of_old_topic(chooser, by_name, text)
        if time := chooser.choose(self._free, text):
            return time
        raise InputError(
            "no column says when its posts were written. If one does, name it with --time-column."
            + self._sample.described()
        )

    def _time_of_old_topic(
        self, chooser: TimeChooser, by_name: TimeColumn, text: Sequence[str]
    ) -> TimeColumn:
        try:
            better = chooser.choose(self._free, text) or by_name
        except InputError:
            return by_name
        if better.written != by_name.written:
            self._warnings.append(
                released.kept_warning("time", by_name.written[0], better.written[0])
            )
        return by_name

    def _id(
        self, text: Sequence[str], time: TimeColumn | None, topic: str | None, scale: Scale | None
    ) -> str | None:
        given = self._one("id")
        if self._sample.table.platform or time is None:
            return given
        columns = identity.Columns(time.written, topic, text, scale.columns if scale else ())
        if given is None:
            return choose_id(self._sample, self._free, columns, self._warnings)
        is_sound, doubt = identity.judge(self._sample.cells, given, columns)
        self._warnings.extend(filter(None, [doubt]))
        return given if is_sound else None
