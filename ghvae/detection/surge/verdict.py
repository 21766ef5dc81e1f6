"""One verdict from all the evidence: the counts' and the text's are added, and give one p-value.

Evidence is in units of log-likelihood, so weak signs that agree add up to an alarm.
"""

from typing import NamedTuple

import numpy as np

from ghvae.detection.surge import calibration, counts

COUNTS = calibration.Quiet(0.8, middling=2.1, high=3.2)
# Real incidents last in the text for a fifth of some products' days, so the median is learned. It
# is 2 on a quiet topic, and only what is well beyond that is a habit of bursts.
TEXT = calibration.Quiet(0.5, middling=3.5, high=4.8)
ORDINARY = TEXT.middling  # only the rest of a score is evidence
# The log of the ratio between a quiet topic's share of days with this much evidence, and e to the
# minus that evidence. It is set so that the benchmark's quiet topics spend the budget.
OFFSET = 0.6


class History(NamedTuple):
    """Each is [topics, days], named as in `surge_days`. A day that was not judged has no peaks."""

    count_peak: np.ndarray
    text_peak: np.ndarray
    dispersion: np.ndarray
    n_copies: np.ndarray
    n_comparable: np.ndarray
    ordinary: np.ndarray  # whether the day may be learned from


class Verdict(NamedTuple):
    p_values: np.ndarray  # [topics, days, 24]; NaN where an hour cannot be judged
    in_surge: np.ndarray  # whether the counts have alarmed alone, by that hour or the day before
    text_needed: np.ndarray  # the least score of a group of posts that alarms in each hour
    text_alone: np.ndarray  # [topics, days]: the same, without any evidence from the counts
    by_counts: np.ndarray  # whether the counts alarmed alone
    alarm_posts: np.ndarray  # as `counts.Scores.posts_needed` gives them
    count_peak: np.ndarray
    text_peak: np.ndarray


def judge(counted: counts.Scores, text: np.ndarray, history: History, rate: float) -> Verdict:
    """`text` is each hour's highest score of a group of posts, and `rate` is of alarms a day.

    `history` ends with the same days as the scores, whose peaks and dispersion it need not have.
    """
    judged, days = np.isfinite(counted.rolling), text.shape[1]
    # Undated posts are judged at the day's end, so an hour's score holds for the rest of its day.
    text = np.where(judged, np.fmax.accumulate(text, axis=2), np.nan)
    rolling, of_day = (z.clip(0) ** 2 / 2 for z in (counted.rolling, counted.of_day))
    peaks = [
        np.hstack([earlier[:, :-days], np.fmax.reduce(evidence, axis=2)])
        for earlier, evidence in ((history.count_peak, rolling), (history.text_peak, text))
    ]
    learned = [np.where(history.ordinary, own, np.nan) for own in peaks]
    dispersion = np.hstack([history.dispersion[:, :-days], counted.dispersion.round(4)])
    trusted = calibration.trust(learned[0], history.n_copies, history.n_comparable)
    trusted_counts = calibration.trust_in_counts(trusted, dispersion)
    of_counts = calibration.inflation(learned[0], trusted_counts, COUNTS)
    of_text = calibration.inflation(learned[1], trusted, TEXT)
    bar = OFFSET - np.log(rate)

    # After a day that alarmed, the next must alarm on its own posts.
    after_surge = (peaks[0] / of_counts >= bar)[:, -days - 1 : -1, None]
    of_counts, of_text = of_counts[:, -days:, None], of_text[:, -days:, None]
    by_counts = np.where(after_surge, of_day, rolling) / of_counts
    by_text = np.nan_to_num(text / of_text - ORDINARY).clip(0)
    surged = by_counts >= bar
    return Verdict(
        np.minimum(np.exp(OFFSET - by_counts - by_text), 1).clip(1e-300),
        after_surge | np.logical_or.accumulate(surged, axis=2),
        ((bar - by_counts).clip(0) + ORDINARY) * of_text,
        (bar + ORDINARY) * of_text[..., 0],
        surged.any(axis=2),
        counted.posts_needed(np.sqrt(2 * bar * of_counts[..., 0])),
        *(own[:, -days:] for own in peaks),
    )
