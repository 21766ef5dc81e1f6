"""The pictures of a training's review, as PNG, which the MLflow UI shows without a network."""

import io
import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from scipy.special import bdtr

from ghvae.model.arrays import Floats
from ghvae.training.challenge import Challenge, Example

BLUE, VERMILION, GREY, BAND = "#0072b2", "#d55e00", "#7a8494", "#d3e2f2"


def gate(challenge: Challenge) -> bytes:
    verdict = "promoted" if challenge.promoted else "rejected"
    figure, (axes,) = _figure(f"The challenger was {verdict}", challenge.reason, height=3.2)
    figure.subplots_adjust(left=0.15)
    sides = [
        ("closed form", challenge.closed_form_likelihood, GREY),
        ("champion", challenge.champion_likelihood, GREY),
        ("challenger", challenge.heldout_likelihood, BLUE if challenge.promoted else VERMILION),
    ]
    finite = [value for _, value, _ in sides if math.isfinite(value)] or [0.0]
    # A floor under the axis's width keeps a hair's difference from looking like a gulf.
    margin = max(0.1, np.ptp(finite) / 3)
    for row, (_, value, colour) in enumerate(sides):
        if math.isfinite(value):
            axes.plot(value, row, "o", color=colour, markersize=11)
            axes.annotate(f"{value:.4f}", (value, row), (11, -4), textcoords="offset points")
        else:
            axes.text(finite[0], row, "not finite", color=colour, ha="center", va="center")
    axes.set_yticks(range(len(sides)), [name for name, *_ in sides])
    axes.set(
        xlim=(min(finite) - margin, max(finite) + margin),
        ylim=(-0.6, len(sides) - 0.4),
        xlabel=f"mean log-likelihood of a held-out segment, from {challenge.heldout_from} "
        "(higher is better)",
    )
    return _png(figure)


def calibration(p_values: list[float]) -> bytes:
    n = len(p_values)
    figure, (axes,) = _figure(
        f"Calibration on {n:,} held-out segments",
        "Each day's own p-value under the challenger. Above the band it raises too many alarms, "
        "or those days held real events; below it, too few.",
    )
    levels = np.geomspace(min(1 / n, 0.01), 1, 60)
    # The binomial quantiles of the count that a calibrated model would put below each level.
    cumulative = bdtr(np.arange(n + 1)[:, None], n, levels)
    low, high = ((cumulative < tail).sum(axis=0) / n for tail in (0.025, 0.975))
    axes.fill_between(levels, low, high, color=BAND, label="95% of calibrated models")
    axes.plot(levels, levels, "--", color=GREY, label="ideal")
    ranked = np.maximum(np.sort(p_values), levels[0] / 2)
    shares = np.arange(n + 2).clip(max=n) / n
    axes.step([ranked[0], *ranked, 1], shares, where="post", color=BLUE, label="challenger")
    axes.set(xscale="log", yscale="log", xlabel="p-value", ylabel="share of segments below it")
    ticks = [tick for tick in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1) if tick >= levels[0]]
    _label_ticks(axes.xaxis, ticks)
    _label_ticks(axes.yaxis, ticks)
    axes.set(xlim=(levels[0], 1), ylim=(levels[0] / 2, 1))
    axes.legend(frameon=False, loc="lower right")
    return _png(figure)


def mixture_weights(example: Example) -> bytes:
    if len(example.weights) == 1:
        figure, (axes,) = _figure("One Gaussian", "model.mixture is off, so there are no weights.")
        axes.bar("the whole window", 1, color=BLUE)
        return _png(figure)
    figure, (axes,) = _figure(
        "The mixture's weights (equation 5)",
        f"Of {example.topic:.40} on {example.day}. Within a kind of day, each component stands for "
        "a level that began on its day. The oldest says that nothing has changed.",
    )
    oldest, *later = example.days_before
    axes.bar(oldest, example.weights[0], color=GREY, label=f"no change: {example.weights[0]:.1%}")
    axes.bar(later, example.weights[1:], color=BLUE, label="a new level from this day")
    axes.set(yscale="log", ylim=(1e-4, 1), xlim=(oldest + 1, 0))
    axes.set(xlabel="days before the new segment", ylabel="weight")
    _label_ticks(axes.yaxis, [0.001, 0.01, 0.1, 1])
    axes.set_xticks(range(7, oldest + 1, 7))
    axes.legend(frameon=False, loc="upper center", ncols=2)
    return _png(figure)


def latent_gaussians(example: Example) -> bytes:
    figure, panels = _figure(
        "The latent Gaussians of a held-out window",
        f"{example.topic:.40} on {example.day}. Drift is a new segment far from every peak of its "
        "window. A peak's height is its share of ordinary days.",
        columns=len(example.new),
    )
    for axes, dimension in zip(panels, example.new, strict=True):
        means, stds = example.segment_means[dimension], example.segment_stds[dimension]
        new, shares = example.new[dimension], [share for share, _ in example.peaks]
        centres, widths = np.array([peak[dimension] for _, peak in example.peaks]).T
        _bells(axes, means, stds, color=GREY, lw=0.6, alpha=0.6, label="its segments, eq. 1")
        _bells(axes, centres, widths, shares, color=BLUE, lw=2.5, label="the window, eq. 6")
        _bells(axes, *new, color=VERMILION, lw=2.5, ls="--", label="the new segment, eq. 1")
        axes.set(xlabel=f"{dimension}, in the model's units", yticks=[], ylim=(0, 1.2))
        axes.spines["left"].set_visible(False)
    figure.subplots_adjust(left=0.03, wspace=0.1)
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        frameon=False,
        ncols=3,
        loc="center",
        bbox_to_anchor=(0.5, 0.78),
    )
    return _png(figure)


def _bells(axes: Axes, means: Any, stds: Any, heights: Any = 1, **style: Any) -> None:
    """Gaussians as one line, broken between them."""
    z: Floats = np.append(np.linspace(-3.5, 3.5, 57), np.nan)
    x = np.reshape(means, (-1, 1)) + np.reshape(stds, (-1, 1)) * z
    y = np.broadcast_to(np.reshape(heights, (-1, 1)) * np.exp(-(z**2) / 2), x.shape)
    axes.plot(x.ravel(), y.ravel(), **style)


def _label_ticks(axis: Axis, ticks: list[float]) -> None:
    """Plain numbers on a logarithmic axis."""
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_minor_locator(NullLocator())


def _figure(
    title: str, note: str, *, height: float = 4.2, columns: int = 1
) -> tuple[Figure, list[Axes]]:
    # Margins are fixed, since a layout engine would draw every figure twice.
    figure = Figure(figsize=(7.5, height), dpi=100)
    figure.text(0.02, 1 - 0.15 / height, title, size=13, weight="bold", va="top")
    figure.text(
        0.02,
        1 - 0.45 / height,
        textwrap.fill(note, 95),
        color="#444c58",
        va="top",
        parse_math=False,
    )
    figure.subplots_adjust(left=0.11, right=0.97, bottom=0.6 / height, top=1 - 0.95 / height)
    panels = list(figure.subplots(1, columns, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()
