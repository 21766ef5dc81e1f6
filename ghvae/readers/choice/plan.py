"""Which column plays which role, settled from the flags, the names and the first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from ghvae.readers.advice import Choice
from ghvae.readers.batch import Context
from ghvae.readers.choice import details, identity
from ghvae.readers.choice.agreement import Witness
from ghvae.readers.choice.fitting import Fitter
from ghvae.readers.choice.sample import DATE, MOST, Sample, take_sample
from ghvae.readers.choice.sentiment import check_scale, find_scale
from ghvae.readers.choice.stacked import unstacked
from ghvae.readers.choice.text import choose_text
from ghvae.readers.choice.time import TimeChooser, ages_behind
from ghvae.readers.choice.topic import choose_topic, shared_titles
from ghvae.readers.exports.records import ROLES
from ghvae.readers.fields import flags, names, topics
from ghvae.readers.fields.links import Links
from ghvae.readers.fields.scales import Scale
from ghvae.readers.formats.table import Table
from ghvae.readers.options import ReadOptions
from ghvae.readers.times.column import TimeColumn
from ghvae.readers.topic_scale import BY_NAMES, TopicScale

_WEIBO = re.compile("(?i)微博|weibo|转发数|发布工具|attitudes_count")  # in a column's name


@dataclass
class Plan:
    table: Table
    time: TimeColumn | None = None  # None only where no time is needed
    text: tuple[str, ...] = ()  # one column, or a title and a body
    id: str | None = None
    topic: str | None = None
    author: str | None = None
    repost: str | None = None
    watched: str | None = None
    scale: Scale | None = None
    note: str | None = None  # of the topics that it goes to; see topic_scale.py
    rough_times: bool = False
    links: Links | None = None
    reach: tuple[str, ...] = ()
    attributes: details.Attributes = field(default_factory=details.Attributes)
    warnings: list[str] = field(default_factory=list)
    hints: list[Choice] = field(default_factory=list)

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


def make_plan(table: Table, options: ReadOptions, context: Context) -> Plan | None:
    """None for a table without rows."""
    if not table.columns:
        return None
    given = {
        role: flags.resolve_all(role, wanted, table.columns)
        for role, wanted in flags.flagged(options).items()
    }
    asked = options.keep_column or ()
    given["keep"] = tuple(flags.resolve("keep", name, table.columns) for name in asked)
    flagged = list(chain(*given.values()))
    sample = take_sample(table, options, flagged)
    if sample is None:
        return None
    if not table.stacked and (merged := unstacked(sample, flagged)):
        return make_plan(merged, options, context)
    if not flagged and all(name.isdigit() for name in table.columns):
        given |= _by_position(sample)
    implied = {role: (name,) for role, name in ROLES.items()} if table.platform else {}
    return _Planner(sample, implied | given, context).plan()


def _by_position(sample: Sample) -> dict[str, tuple[str, ...]]:
    """Without names, a column of stars or classes cannot be told from any other small number."""

    def holding(pattern: str) -> list[str]:
        return [name for name in sample.columns if sample[name].share(pattern) >= MOST]

    prose = [name for name in sample.columns if sample[name].is_prose]
    times, texts = holding(DATE), [name for name in prose if sample[name].is_varied] or prose
    scores = holding(r"^([1-5]([.,][05])?|-?[01][.,][0-9]+)$")
    rated = [{"score_column": name} for name in scores]
    rated = rated or [{"label_column": name} for name in holding(r"^-?[0-4]$")]
    if len(times) == len(texts) == 1 and not rated:
        return {"time": (times[0],), "text": (texts[0],)}
    offer = {"time_column": "".join(times[:1]), "text_column": "+".join(texts)}
    offer = {key: name for key, name in offer.items() if name}
    raise sample.choice(
        "it has no header, so its columns go by position.",
        *(offer | more for more in [*rated[:2], *([] if scores or not offer else [{}])]),
        otherwise="Name them with --time-column and --text-column.",
    )


class _Planner:
    def __init__(self, sample: Sample, given: dict[str, tuple[str, ...]], context: Context) -> None:
        self._sample, self._given, self._context = sample, given, context
        self._options, self._plan = sample.options, Plan(sample.table)

    @property
    def _free(self) -> list[str]:
        """A column that is watched or kept may have another role too."""
        flagged = (some for role, some in self._given.items() if role not in ("watch", "keep"))
        taken = {*chain(*flagged), *self._plan.core}
        return [name for name in self._sample.columns if name not in taken]

    def _one(self, role: str) -> str | None:
        return self._given[role][0] if role in self._given else None

    def plan(self) -> Plan:
        plan, sample = self._plan, self._sample
        plan.topic = self._one("topic")
        if not (plan.topic or self._options.topic):
            # A product that the user watches or keeps is meant to stay within its topic.
            within = {self._one("watch"), *self._given["keep"]}
            free = [n for n in self._free if n not in within or "topic" in names.ranks(n)]
            plan.topic = choose_topic(sample, free, self._context, plan.hints)
        kept = self._kept_scales()
        plan.note = min((scale.note for scale in kept if scale.note), default=None)
        by_names = plan.note == BY_NAMES
        plan.text = self._given.get("text") or choose_text(sample, self._free, by_names)
        if not (plan.topic or self._options.topic):
            plan.hints += shared_titles(sample, self._free)
        times = self._choose_time(by_names) if self._context.needs_time else None
        self._choose_scale(times, kept)
        self._refuse_twins()
        self._choose_id()
        plan.author = self._one("author") or identity.choose_author(
            self._sample, self._free, plan.text, plan.note
        )
        if self._options.reposts == "drop":
            plan.repost = sample.first_filled(names.candidates("repost", self._free, names.USUAL))
        if self._context.needs_details:
            self._choose_details(times)
        plan.watched = self._one("watch")
        return plan

    def _kept_scales(self) -> set[TopicScale]:
        """Those of the topics that the first rows go to."""
        context, default = self._context, topics.default_topic(self._options)
        known, rules = topics.Topics(context), () if self._options.topic else context.keywords
        found = list(map(known.spelled, [default, *rules]))
        if self._plan.topic and context.scales:
            found = known.read(self._sample.cells[self._plan.topic].unique(), default).to_list()
        return set(map(TopicScale.parse, {context.scales[n] for n in found if n in context.scales}))

    def _choose_time(self, by_names: bool) -> pl.Series:
        """Return the times of the sample, which loses its rows without one, such as a total."""
        plan, sample = self._plan, self._sample
        is_weibo = any(map(_WEIBO.search, sample.table.columns))
        zone = "Asia/Shanghai" if is_weibo and not plan.note else self._context.timezone
        chooser = TimeChooser(sample, self._free, zone)
        name = self._one("time")
        plan.time = chooser.named(name) if name else chooser.choose(plan.text, by_names)
        times = plan.time.read(sample.cells)
        if times.has_nulls():
            dated = sample.cells.filter(times.is_not_null())
            self._sample = Sample(sample.table, self._options, dated, sample.is_whole)
        if not sample.table.platform and (ages := ages_behind(self._sample, plan.time)):
            plan.rough_times = True
            plan.warnings.append(
                f"The times in {plan.time.written[0]!r} are rough: they were worked out from ages "
                f"such as {sample[ages].values[0][:40]!r}, so old posts bunch on a few days."
            )
        return times.drop_nulls()

    def _choose_scale(self, times: pl.Series | None, kept: set[TopicScale]) -> None:
        plan, sample = self._plan, self._sample
        if self._options.from_text:
            if not plan.text:
                raise sample.choice("it has no text.", otherwise="If it has, add --text-column.")
            return
        scales = {scale._replace(note=plan.note) for scale in kept}
        shared = scales.pop() if len(scales) == 1 else None
        witness = Witness(sample, plan.text, self._context.score_texts)
        fitter = Fitter(sample, bool(plan.text), shared, witness)
        role = "score" if "score" in self._given else "label"
        name = self._one(role)
        scale = (
            fitter.fit(role, name, is_flagged=True)
            if name
            else find_scale(fitter, self._free, plan.hints)
        )
        if scale:
            check_scale(fitter, scale, self._free, times)
        plan.scale = scale.on(shared) if scale and shared else scale
        if witness.failure:
            plan.warnings.append(f"No column was checked against the texts: {witness.failure}")

    def _refuse_twins(self) -> None:
        """Two columns of one name leave open which is meant."""
        plan, sample = self._plan, self._sample
        chosen = {"text": plan.text[-1:], "time": plan.time.written[:1] if plan.time else ()}
        chosen |= {plan.scale.kind: plan.scale.columns} if plan.scale else {}
        for role in () if plan.note else chosen.keys() & {"text", "time", "score", "label"}:
            for name in () if role in self._given else chosen[role]:
                twin = f"{name}.1"
                is_filled = twin in self._free and sample[twin].filled
                if is_filled and not sample.cells[name].equals(sample.cells[twin]):
                    raise sample.ambiguous(role, [name, twin])

    def _choose_id(self) -> None:
        plan, sample, given = self._plan, self._sample, self._one("id")
        if sample.table.platform or plan.time is None:
            plan.id = given
            return

        def together(columns: Sequence[str]) -> pl.Expr:
            return pl.struct(pl.selectors.by_name(columns))

        others = sample.cells.select(
            topic=together([plan.topic]) if plan.topic else pl.lit(None, pl.String),
            time=together(plan.time.written),
            content=together(plan.text or (plan.scale.columns if plan.scale else ())),
        )
        shared = []
        for name in [given] if given else identity.id_candidates(sample, self._free, plan.text):
            if identity.tells_posts_apart(sample.cells[name], others, bool(plan.text)):
                plan.id = name
                return
            shared.append(name)
        if given or names.candidates("id", shared, names.USUAL):
            plan.warnings.append(
                f"Different posts share their {shared[0]!r}, so their content tells them apart."
            )

    def _choose_details(self, times: pl.Series | None) -> None:
        plan, sample = self._plan, self._sample
        if url := self._one("url"):
            plan.links = Links((url,))
        elif times is not None:
            # A link is for quoting a post, and an id that a spreadsheet rounded leads to none.
            is_whole = plan.text and plan.id and not identity.is_rounded(sample.cells[plan.id])
            ids = plan.id if is_whole else None
            plan.links = details.choose_links(sample, self._free, ids, times.head(100))
        plan.reach = self._given.get("reach") or details.choose_reach(sample, self._free)
        taken = {*(plan.links.columns[-1:] if plan.links else ()), *plan.reach}
        free = [name for name in self._free if name not in taken]
        has = [role for role in ("text", "id") if getattr(plan, role)]
        plan.attributes = details.choose_attributes(sample, free, self._given["keep"], has)
