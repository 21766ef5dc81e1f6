"""What every way of reading sentiment is tried with."""

from dataclasses import dataclass

from ghvae.sources.choice.sample import Sample
from ghvae.sources.fields import flags
from ghvae.sources.options import ReadOptions
from ghvae.sources.topic_scale import TopicScale

STRAY_SHARE = 0.02  # of values that may be slips, outside a scale that is still theirs
ROLES = ("score", "label", "stars", "positive", "negative", "verdict")


class Unfit(Exception):
    """Why a column is not sentiment, and the flag that would make it so."""


@dataclass(frozen=True)
class Question:
    sample: Sample
    options: ReadOptions
    kept: TopicScale | None  # the scale that the file's topics share
    by_name_only: bool  # as the first release read it
    warnings: list[str]

    def kept_range(self, kind: str) -> tuple[float, float] | None:
        return self.kept.range if self.kept and self.kept.kind == kind else None

    @property
    def may_guess(self) -> bool:
        """Whether values alone may make a scale. They never change the one that a topic has."""
        return not (self.by_name_only or (self.kept and self.kept.kind in ("text", "scores")))

    def has_other_source(self, column: str) -> bool:
        others = [name for name in self.sample.table.columns if name != column]
        return bool(flags.roles_named(others, self.options) & {"text", *ROLES})
