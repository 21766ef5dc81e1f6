"""Group a topic's posts by meaning, one post at a time.

A post joins the nearest theme, or waits among the recent posts until enough like it have come to
found a new one. Nothing depends on later posts, so hourly loads give what one backfill gives.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from ghvae.sentiment.encoder import WIDTH, Vectors
from ghvae.themes.space import FIRST_POSTS, Space, posts_fitted, unit

MIN_POSTS = 5  # that found a theme
RECENT_POSTS, RECENT_TIME = 1_000, timedelta(60)  # among which they are sought
CENTRE_POSTS = 100  # the first posts make a centre, which then stays
MAX_THEMES = 500  # of a topic that take posts
# The nearness, beyond the space's spread, of a post to its theme, of a founder to the others, and
# of two centres that are one theme. They gave the best F1 of themes against lists of words for
# eleven complaints in 10,000 reviews, while keeping the demo's subjects apart.
JOIN, NEAR, DISTINCT = 0.24, 0.31, 0.38
PARAPHRASE, COPY = 0.8, 0.97  # plain cosines, of texts that say the same, and that are nearly one
MIN_FIT = 0.1  # every post of a theme has some weight in its title


class Post(NamedTuple):
    created_at: datetime
    post_id: str
    day: date


class Placement(NamedTuple):
    theme_id: str | None = None
    joined_at: datetime | None = None
    fit: float | None = None


@dataclass
class Centre:
    theme_id: str
    founded_at: datetime
    total: Vectors
    n_posts: int
    retired: bool = False


class Clusters:
    """`add` posts in order of time, and store `placed` and `changed`."""

    _centres: Vectors  # in the topic's space
    _plain_centres: Vectors

    def __init__(
        self, first: Vectors, themes: Sequence[Centre], new_id: Callable[[Post], str]
    ) -> None:
        """`first` are the topic's first posts, and `themes` are in the order of their founding."""
        self._first, self._themes = list(first), list(themes)
        self._new_id = new_id
        self.placed: dict[Post, Placement] = {}
        self.changed: dict[str, Centre] = {}
        # The recent posts, in a ring.
        self._count = 0
        self._posts: dict[int, tuple[Post, str | None]] = {}
        self._raw = np.zeros((RECENT_POSTS, WIDTH), np.float32)
        self._times = np.zeros(RECENT_POSTS)
        self._is_free = np.zeros(RECENT_POSTS, bool)  # in no theme
        self._refit()

    def remember(self, post: Post, vector: Vectors, theme_id: str | None) -> int:
        """Make a post one of the recent ones, and return its place among them."""
        at = self._count % RECENT_POSTS
        self._count += 1
        self._posts[at] = post, theme_id
        self._raw[at], self._points[at] = vector, self._space(vector)
        self._times[at], self._is_free[at] = post.created_at.timestamp(), theme_id is None
        return at

    def add(self, post: Post, vector: Vectors) -> None:
        if len(self._first) < FIRST_POSTS:
            self._first.append(vector)
            if posts_fitted(len(self._first)) == len(self._first):
                self._refit()
        at = self.remember(post, vector, None)
        self.placed[post] = Placement()
        fits, cosines = self._centres @ self._points[at], self._plain_centres @ vector
        if (fits >= JOIN + self._space.spread).any():
            self._join(at, int(fits.argmax()), post.created_at)
        elif (cosines >= PARAPHRASE).any():
            # A theme of half the posts is near their mean, so the space tells little about it.
            self._join(at, int(cosines.argmax()), post.created_at)
        else:
            self._try_founding(at)

    def _try_founding(self, at: int) -> None:
        is_recent = self._times >= self._times[at] - RECENT_TIME.total_seconds()
        waiting, spread = self._is_free & is_recent, self._space.spread
        near = np.flatnonzero(waiting & (self._points @ self._points[at] >= NEAR + spread))
        if len(near) < MIN_POSTS:
            return
        # n copies count as the root of n, so that a few reposts are no theme.
        copies = (self._raw[near] @ self._raw[near].T >= COPY).sum(axis=1)
        centre = unit(self._points[near].sum(axis=0))
        if (copies**-0.5).sum() < MIN_POSTS or (self._centres @ centre >= DISTINCT + spread).any():
            return
        post, _ = self._posts[at]
        if len(self._themes) >= MAX_THEMES:
            self._retire(is_recent)
        self._themes.append(Centre(self._new_id(post), post.created_at, np.zeros_like(centre), 0))
        self._centres = np.vstack([self._centres, centre])
        self._plain_centres = np.vstack([self._plain_centres, centre])
        members = {*near, *np.flatnonzero(waiting & (self._points @ centre >= JOIN + spread))}
        for member in sorted(members, key=lambda member: self._posts[member][0]):
            self._join(member, len(self._themes) - 1, post.created_at, centre)

    def _join(self, at: int, number: int, when: datetime, centre: Vectors | None = None) -> None:
        (post, _), theme = self._posts[at], self._themes[number]
        fit = self._points[at] @ (self._centres[number] if centre is None else centre)
        self._posts[at], self._is_free[at] = (post, theme.theme_id), False
        self.placed[post] = Placement(theme.theme_id, when, round(max(float(fit), MIN_FIT), 4))
        if theme.n_posts < CENTRE_POSTS:
            theme.total, theme.n_posts = theme.total + self._raw[at], theme.n_posts + 1
            self.changed[theme.theme_id] = theme
            self._centres[number] = self._space(theme.total / theme.n_posts)
            self._plain_centres[number] = unit(theme.total)

    def _retire(self, is_recent: np.ndarray) -> None:
        """Make room: the oldest of the themes with the fewest recent posts takes no more."""
        recent = Counter(theme for at, (_, theme) in self._posts.items() if is_recent[at])
        theme = self._themes.pop(int(np.argmin([recent[one.theme_id] for one in self._themes])))
        theme.retired, self.changed[theme.theme_id] = True, theme
        self._place_centres()

    def _refit(self) -> None:
        self._space = Space(np.array(self._first, np.float32).reshape(-1, WIDTH))
        self._points = np.zeros_like(self._raw)
        self._points[: self._count] = self._space(self._raw[: self._count])
        self._place_centres()

    def _place_centres(self) -> None:
        means = np.array([theme.total / theme.n_posts for theme in self._themes], np.float32)
        means = means.reshape(-1, WIDTH)
        self._centres, self._plain_centres = self._space(means), unit(means)
