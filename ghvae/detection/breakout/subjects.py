"""What a breakout is about: a rule that tells its posts, on the days after its alarm too."""

from typing import NamedTuple

import numpy as np

from ghvae.detection.breakout.neighbours import RANKS, TIE
from ghvae.detection.breakout.posts import THEME, Posts, Window
from ghvae.detection.breakout.surprise import surprise
from ghvae.detection.breakout.terms import PRIOR_USES


class Subject(NamedTuple):
    """A post is about it if it has the term, or if its vector goes far in the direction."""

    term: str | None
    direction: np.ndarray | None
    reach: float | None

    def holds(self, posts: Posts, rows: slice | np.ndarray) -> np.ndarray:
        found = posts.with_term(self.term)[rows]
        if self.direction is not None and posts.vectors.size:
            vectors = posts.vectors[rows]
            found |= vectors.any(axis=1) & (vectors @ self.direction > self.reach)
        return found

    def usual_share(self, posts: Posts, window: Window) -> float:
        weight = posts["weight"][window.baseline]
        return float((weight @ self.holds(posts, window.baseline) + PRIOR_USES) / weight.sum())


def subject_of(posts: Posts, window: Window, group: np.ndarray, term: str | None) -> Subject:
    """The subject of a `group` of recent rows. Their mean finds the other wordings of a word."""
    own, usual, recent = (
        posts.vectors[rows][posts.vectors[rows].any(axis=1)]
        for rows in (group, window.baseline, window.recent)
    )
    if (term or "").startswith(THEME) or not len(own) or not len(usual):
        return Subject(term, None, None)
    direction = own.mean(axis=0) - usual.mean(axis=0)
    reaches = np.sort(usual @ direction)[-RANKS.clip(max=len(usual))] + TIE
    within = ((recent @ direction)[:, None] > reaches).sum(axis=0)
    best = surprise(within, RANKS, np.array(len(recent) / len(usual))).argmax()
    return Subject(term, direction, float(reaches[best]))
