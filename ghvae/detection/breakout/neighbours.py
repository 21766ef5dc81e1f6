"""Are too many of a post's nearest neighbours recent? That finds one complaint in many wordings."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ghvae.detection.breakout.posts import RECENT_DAYS, SPANS, Posts, Window
from ghvae.detection.breakout.surprise import score, surprise

# A cluster reaches to the baseline's post of this rank in nearness, so the baseline has as many.
RANKS = np.array([1, 2, 4, 8, 16, 32, 64])
TIE = 1e-4  # equal texts are equally near, whatever the order in which their sums were rounded
PAIRS_AT_ONCE = 10_000_000
_SCHEMA = pl.Schema({"row": pl.Int64, "score": pl.Float64, "span": pl.Int64, "rank": pl.Int64})


def score_clusters(posts: Posts) -> pl.DataFrame:
    """For `row`s of the days to be judged, the `score`, `span` and `rank` of the best cluster."""
    if not posts.vectors.any():
        return _SCHEMA.to_frame()
    clusters = Clusters(posts)
    found = [frame for day in posts.baselines for frame in clusters.scores(posts.window(day))]
    return pl.concat([_SCHEMA.to_frame(), *found]).filter(pl.col("score") > 0)


class Clusters:
    """Among the posts that have a vector and are no copies."""

    def __init__(self, posts: Posts) -> None:
        self._rows = np.flatnonzero(posts.vectors.any(axis=1) & ~posts["is_copy"])
        self._vectors = posts.vectors[self._rows]
        self._seconds, self._authors, self._muted, self._is_anchor = (
            posts[name][self._rows] for name in ("seconds", "author", "muted", "is_anchor")
        )

    def scores(self, window: Window) -> Iterator[pl.DataFrame]:
        baseline, recent, day = map(self._own, (window.baseline, window.recent, window.day))
        anchors = day.start + np.flatnonzero(self._is_anchor[day] & ~self._muted[day])
        if not (size := baseline.stop - baseline.start) or not len(anchors):
            return
        batches = len(anchors) * (day.stop - baseline.start) // PAIRS_AT_ONCE + 1
        for batch in np.array_split(anchors, min(batches, len(anchors))):
            ranks = self._ranks(batch, baseline, recent)
            anchor, post = np.nonzero(ranks < len(RANKS))
            pairs = (anchor, post + recent.start, ranks[anchor, post])
            now = self._seconds[batch] + 1
            scores = []
            for span in SPANS:
                first, end = np.searchsorted(self._seconds, [now - span, now])
                others, muted = self._counts(batch, first, end, *pairs)
                ratio = np.where(2 * muted <= others, ((end - first - 1) / size)[:, None], 0)
                scores.append(surprise(others - muted, RANKS, ratio))
            flat = np.hstack(scores)
            span, rank = np.divmod(flat.argmax(axis=1), len(RANKS))
            best = score(flat.max(axis=1), (end - first) / RECENT_DAYS * len(RANKS))
            yield pl.DataFrame(
                [self._rows[batch], best, np.take(SPANS, span), RANKS[rank]], _SCHEMA
            )

    def members(self, window: Window, row: int, rank: int) -> np.ndarray:
        """The rows of the recent posts in a post's cluster."""
        baseline, recent = self._own(window.baseline), self._own(window.recent)
        (ranks,) = self._ranks(np.searchsorted(self._rows, [row]), baseline, recent)
        return self._rows[recent][ranks <= np.searchsorted(RANKS, rank)]

    def _own(self, rows: slice) -> slice:
        return slice(*np.searchsorted(self._rows, [rows.start, rows.stop]))

    def _ranks(self, anchors: np.ndarray, baseline: slice, recent: slice) -> np.ndarray:
        """[anchors, recent posts]: the number in RANKS of the least cluster that holds the post."""
        # What all of a topic's posts share would make short and vague ones near to everything.
        mean = self._vectors[baseline].mean(axis=0)
        centred = self._vectors[anchors] - mean
        dots = np.vstack([centred, mean]) @ self._vectors[baseline.start : recent.stop].T
        lengths = np.sqrt(np.maximum(1 - 2 * dots[-1] + mean @ mean, TIE))
        far = ((centred @ mean)[:, None] - dots[:-1]) / lengths
        usual, far = np.hsplit(far, [baseline.stop - baseline.start])
        most = min(RANKS[-1], usual.shape[1])
        nearest = np.sort(np.partition(usual, most - 1, axis=1)[:, :most], axis=1)
        ranks = np.zeros(far.shape, np.int8)
        for radius in nearest[:, RANKS.clip(max=most) - 1].T:
            ranks += far > radius[:, None] - TIE
        return ranks

    def _counts(
        self,
        anchors: np.ndarray,
        first: np.ndarray,
        end: np.ndarray,
        anchor: np.ndarray,
        post: np.ndarray,
        rank: np.ndarray,
    ) -> np.ndarray:
        """[anchors, RANKS] of the other authors in each cluster, and of the muted among them."""
        author = self._authors[post]
        counted = (first[anchor] <= post) & (post < end[anchor])
        counted &= author != self._authors[anchors][anchor]
        order = np.flatnonzero(counted)[np.argsort(rank[counted], kind="stable")]
        _, nearest = np.unique(author[order] * len(anchors) + anchor[order], return_index=True)
        at = order[nearest]
        counts = np.zeros((2, len(anchors), len(RANKS)))
        np.add.at(counts[0], (anchor[at], rank[at]), 1)
        np.add.at(counts[1], (anchor[at], rank[at]), self._muted[post[at]])
        return counts.cumsum(axis=2)
