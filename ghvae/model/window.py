"""What the GHVAE reads: batches of windows, whitened so that one model serves every topic.

Shapes are written with B windows, N segments and K mixture components. A last axis of two holds
polarity and intensity. In these units an ordinary day lies about 1 from the window's centre, 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import torch
from torch import Tensor

SUMMARY = 27  # figures for each dimension; `whitening._summary` lists them


@dataclass(frozen=True)
class Stacked:
    """Tensors, or further stacks, that share their first axis."""

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return self._built(lambda name: getattr(self, name)[rows])

    def float(self) -> Self:
        return self._built(lambda name: getattr(self, name).float())

    def double(self) -> Self:
        return self._built(lambda name: getattr(self, name).double())

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        def joined(name: str) -> Any:
            parts = [getattr(batch, name) for batch in batches]
            return parts[0].concat(parts) if isinstance(parts[0], Stacked) else torch.cat(parts)

        return cls._built(joined)

    @classmethod
    def _built(cls, value: Callable[[str], Any]) -> Self:
        return cls(**{field.name: value(field.name) for field in fields(cls)})


@dataclass(frozen=True)
class Segments(Stacked):
    """All that the likelihood (9) needs of each segment's posts, and the segment's calendar."""

    count: Tensor  # [B, N, 1] posts; 0 pads a day that is not a member
    mean: Tensor  # [B, N, 2] a past day of the second kind is moved on to the first peak
    variance: Tensor  # [B, N, 2] of the posts around that mean
    calendar: Tensor  # [B, N, 2] the usual offset of the segment's weekday
    kind: Tensor  # [B, N, 1] 1 for a past day of the second kind

    @property
    def present(self) -> Tensor:
        return (self.count > 0).to(self.count.dtype)


@dataclass(frozen=True)
class Context(Stacked):
    """What a topic's longer history says about it, in closed form. Each is [B, 1, 2]."""

    within: Tensor  # variance of posts within a day
    between: Tensor  # variance of z' from day to day
    between_error: Tensor  # standard error of that variance
    persistence: Tensor  # correlation of z' from one day to the next
    tail: Tensor  # 1 / degrees of freedom of a day's deviation; 0 is Gaussian
    calendar_error: Tensor  # variance of the estimated offset of the day to forecast
    former: Tensor  # the level in the weeks before the window
    former_precision: Tensor  # of that level, were days independent; 0 if there is none
    live: Tensor  # 0 for a dimension in which posts do not vary, else 1
    log_scale: Tensor  # log of the factor from raw units to these
    peak: Tensor  # from the first kind of day to the second
    peak_share: Tensor  # [B, 1, 1] of days that are of the second kind; 0 if there is none
    summary: Tensor  # [B, 2, SUMMARY] what the context encoder reads


@dataclass(frozen=True)
class Window(Stacked):
    past: Segments  # consecutive days, oldest first
    new: Segments  # the one day after them
    context: Context

    def __len__(self) -> int:
        return len(self.past.count)

    def mirrored(self, sign: Tensor) -> "Window":
        """The same windows with some dimensions upside down; `sign` is [B, 1, 2]."""
        past, new = (
            replace(part, mean=sign * part.mean, calendar=sign * part.calendar)
            for part in (self.past, self.new)
        )
        former, peak = sign * self.context.former, sign * self.context.peak
        return Window(past, new, replace(self.context, former=former, peak=peak))
