"""Group a topic's posts by meaning, one post at a time.

A post joins the nearest theme, or waits among the recent posts until enough like it have come to
found a new one. Nothing depends on later posts, so hourly loads give what one backfill gives.
Nearness is the cosine after the topic's mean is taken out, since all its posts share a subject.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from ghvae.sentiment.encoder import WIDTH, Vectors

MIN_POSTS = 5  # that found a theme
RECENT_POSTS, RECENT_TIME = 1_000, timedelta(60)  # among which they are sought
CENTRE_POSTS, TOPIC_POSTS = 40, 1_000  # the first posts make a centre, which then stays
MAX_THEMES = 500  # of a topic that take posts
JOIN, NEAR, DISTINCT, COPY = 0.5, 0.5, 0.7, 0.97
PRIOR_POSTS = 10  # shrinks a young topic's mean, or its only subject would be taken out whole


class Post(NamedTuple):
    post_id: str
    created_at: datetime
    day: date


class Placement(NamedTuple):
    theme_id: str | None = None
    joined_at: datetime | None = None
    fit: float | None = None


@dataclass
class Centre:
    theme_id: str | None  # None for the whole topic
    founded_at: datetime | None
    total: Vectors
    n_posts: int
    retired: bool = False


class Clusters:
    """`add` posts in order of time, and store `placed` and `changed`."""

    def __init__(self, centres: Sequence[Centre], new_id: Callable[[Post], str]) -> None:
        """`centres` are in the order of their founding."""
        whole = [centre for centre in centres if centre.theme_id is None]
        self._topic = whole[0] if whole else Centre(None, None, np.zeros(WIDTH, np.float32), 0)
        self._themes = [centre for centre in centres if centre.theme_id is not None]
        self._new_id = new_id
        self.placed: dict[Post, Placement] = {}
        self.changed: dict[str | None, Centre] = {}
        # The recent posts, in a ring.
        self._count = 0
        self._posts: dict[int, tuple[Post, str | None]] = {}
        self._raw = np.zeros((RECENT_POSTS, WIDTH), np.float32)
        self._times = np.zeros(RECENT_POSTS)
        self._is_free = np.zeros(RECENT_POSTS, bool)  # in no theme
        self._recentre()

    def remember(self, post: Post, vector: Vectors, theme_id: str | None) -> int:
        """Make a post one of the recent ones, and return its place among them."""
        at = self._count % RECENT_POSTS
        self._count += 1
        self._posts[at] = post, theme_id
        self._raw[at], self._centred[at] = vector, unit(vector - self._mean)
        self._times[at], self._is_free[at] = post.created_at.timestamp(), theme_id is None
        return at

    def add(self, post: Post, vector: Vectors) -> None:
        if self._topic.n_posts < TOPIC_POSTS:
            self._grow(self._topic, vector)
            self._recentre()
        at = self.remember(post, vector, None)
        self.placed[post] = Placement()
        fits = self._centres @ self._centred[at]
        if len(fits) and fits.max() >= JOIN:
            self._join(at, int(fits.argmax()), fits.max(), post.created_at)
        else:
            self._try_founding(at)

    def _try_founding(self, at: int) -> None:
        is_recent = self._times >= self._times[at] - RECENT_TIME.total_seconds()
        waiting = self._is_free & is_recent
        near = np.flatnonzero(waiting & (self._centred @ self._centred[at] >= NEAR))
        if len(near) < MIN_POSTS:
            return
        # n copies count as the root of n, so that a few reposts are no theme.
        copies = (self._raw[near] @ self._raw[near].T >= COPY).sum(axis=1)
        centre = unit(self._centred[near].sum(axis=0))
        if (copies**-0.5).sum() < MIN_POSTS or (self._centres @ centre >= DISTINCT).any():
            return
        post, _ = self._posts[at]
        if len(self._themes) == MAX_THEMES:
            self._retire(is_recent)
        self._themes.append(Centre(self._new_id(post), post.created_at, np.zeros_like(centre), 0))
        self._centres = np.vstack([self._centres, centre])
        fits = self._centred @ centre
        for member in sorted(near, key=lambda member: self._posts[member][0][1::-1]):
            self._join(member, len(self._themes) - 1, fits[member], post.created_at)

    def _join(self, at: int, number: int, fit: float, when: datetime) -> None:
        (post, _), theme = self._posts[at], self._themes[number]
        self._posts[at], self._is_free[at] = (post, theme.theme_id), False
        self.placed[post] = Placement(theme.theme_id, when, round(float(fit), 4))
        if theme.n_posts < CENTRE_POSTS:
            self._grow(theme, self._raw[at])
            self._centres[number] = unit(theme.total / theme.n_posts - self._mean)

    def _retire(self, is_recent: np.ndarray) -> None:
        """Make room: the oldest of the themes with the fewest recent posts takes no more."""
        recent = Counter(theme for at, (_, theme) in self._posts.items() if is_recent[at])
        number = int(np.argmin([recent[theme.theme_id] for theme in self._themes]))
        theme = self._themes.pop(number)
        theme.retired, self.changed[theme.theme_id] = True, theme
        self._centres = np.delete(self._centres, number, axis=0)

    def _grow(self, centre: Centre, vector: Vectors) -> None:
        centre.total, centre.n_posts = centre.total + vector, centre.n_posts + 1
        self.changed[centre.theme_id] = centre

    def _recentre(self) -> None:
        self._mean = topic_mean(self._topic)
        means = np.array([theme.total / theme.n_posts for theme in self._themes], np.float32)
        self._centres = unit(means.reshape(-1, WIDTH) - self._mean)
        self._centred = np.zeros_like(self._raw)
        self._centred[: self._count] = unit(self._raw[: self._count] - self._mean)


def topic_mean(topic: Centre) -> Vectors:
    return topic.total / (topic.n_posts + PRIOR_POSTS)


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
