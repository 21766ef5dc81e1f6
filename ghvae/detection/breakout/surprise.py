"""How surprising it is that so many recent posts belong to a group, given the baseline's."""

import numpy as np
from scipy.special import betainc

# The squared coefficient of variation by which a group's share moves on ordinary days. Without it,
# a common word would break out whenever a busy topic used it a tenth more.
DRIFT = 0.05
LOG_FEWEST_GROUPS = 3.0  # that a day is taken to have, so that no score exceeds its surprise


def surprise(others: np.ndarray, usual: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Minus the log of a negative binomial tail.

    A group is proposed by a post, so that post is no evidence: `others` are the recent ones beside
    it. The baseline holds `usual` of them, and the recent posts are `ratio` times as many as its.
    """
    others, usual, ratio = np.broadcast_arrays(others, usual, ratio)
    raised = (others > usual * ratio) & (ratio > 0)
    mean, shape = (usual * ratio)[raised], 1 / (1 / usual[raised] + DRIFT)
    found = np.zeros(others.shape)
    found[raised] = -np.log(betainc(others[raised], shape, mean / (mean + shape)) + 1e-300)
    return found


def score(surprises: np.ndarray, groups_a_day: np.ndarray | int) -> np.ndarray:
    """Less the log of the number of groups that were tried, as in Bonferroni's correction."""
    tried = np.log(np.maximum(groups_a_day, np.exp(LOG_FEWEST_GROUPS)))
    return np.asarray(surprises - tried + LOG_FEWEST_GROUPS)
