"""Both signals' scores as one p-value an hour, and the first hour of each day that alarms."""

from typing import NamedTuple

import numpy as np

from ghvae.detection.surge import calibration, counts, terms

TERM_SHARE = 1 / 16  # of the surges' budget; terms burst on any news, and counts catch more


class Peaks(NamedTuple):
    """Each day's highest scores, [topics, days]; NaN on a day that was not judged."""

    counts: np.ndarray
    terms: np.ndarray


class Alarms(NamedTuple):
    p_values: np.ndarray  # [topics, days, 24]; NaN where an hour cannot be judged
    by_counts: np.ndarray  # whether each hour alarms
    by_terms: np.ndarray
    peaks: Peaks
    alarm_posts: np.ndarray  # [topics, days], as `Verdict.posts_needed` gives them


def alarms(
    verdict: counts.Verdict,
    term_scores: np.ndarray,
    history: Peaks,
    ordinary: np.ndarray,
    rate: float,
) -> Alarms:
    """`ordinary` covers the days of `history` and then the new ones; `rate` is of alarms a day."""
    judged = np.isfinite(verdict.scores)
    # Undated posts are judged at the day's end, so an hour's score holds for the rest of its day.
    term_scores = np.where(judged, np.fmax.accumulate(term_scores, axis=2), np.nan)
    peaks = Peaks(np.fmax.reduce(verdict.scores, axis=2), np.fmax.reduce(term_scores, axis=2))
    days = judged.shape[1]

    def tail(past: np.ndarray, new: np.ndarray, prior: calibration.Prior) -> calibration.Tail:
        """Of the last day of the history, and of the new days."""
        whole = calibration.tail(np.where(ordinary, np.hstack([past, new]), np.nan), prior)
        return calibration.Tail(*(np.asarray(part)[:, -days - 1 :, None] for part in whole))

    def p_values(tail: calibration.Tail, scores: np.ndarray, last_peak: np.ndarray) -> np.ndarray:
        day_before = np.broadcast_to(last_peak[:, -1:, None], scores[:, :1].shape)
        return tail.p_values(np.concatenate([day_before, scores], axis=1))

    of_counts = tail(history.counts, peaks.counts, counts.PRIOR)
    rolling, of_day = (
        p_values(of_counts, scores, history.counts) / (1 - TERM_SHARE)
        for scores in (verdict.scores, verdict.scores_of_day)
    )
    # After a day that alarmed, the next must alarm on its own posts.
    after_alarm = (rolling[:, :-1] <= rate).any(axis=2, keepdims=True)
    by_counts = np.where(after_alarm, of_day[:, 1:], rolling[:, 1:])
    of_terms = tail(history.terms, peaks.terms, terms.PRIOR)
    by_terms = p_values(of_terms, term_scores, history.terms)[:, 1:] / TERM_SHARE
    both = np.minimum(np.fmin(by_counts, by_terms), 1)
    needed = verdict.posts_needed(of_counts.score(rate * (1 - TERM_SHARE))[:, 1:, 0])
    return Alarms(both, by_counts <= rate, by_terms <= rate, peaks, needed)
