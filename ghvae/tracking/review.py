"""What a reviewer needs to judge a training: four pictures and a model card."""

from __future__ import annotations

import json
import math
from datetime import date
from typing import TYPE_CHECKING

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.model.settings import ModelSettings

if TYPE_CHECKING:
    import polars as pl

    from ghvae.training.alarms import Comparison
    from ghvae.training.challenge import Challenge

_USE = f"""\
**Use.** It forecasts a topic's mean polarity and intensity for one day, from {MIN_SEGMENTS} to \
{WINDOW_DAYS} earlier days. A day far from that forecast is drift. One model serves every topic.

**Limits.** It sees each day's counts and sums, never text, so it inherits the scorer's mistakes. \
It cannot tell why sentiment moved."""


def review_files(
    challenge: Challenge,
    *,
    trained_through: date,
    settings: ModelSettings,
    fingerprint: str,
    alarms: Comparison | None = None,
) -> dict[str, bytes]:
    """The run's artifacts by file name. A diverged training has only the gate and the card."""
    from ghvae.tracking import review_plots as plots  # matplotlib takes half a second to import

    card = model_card(
        challenge,
        trained_through=trained_through,
        settings=settings,
        fingerprint=fingerprint,
        alarms=alarms,
    )
    files = {"model_card.md": card.encode(), "challenger_vs_champion.png": plots.gate(challenge)}
    if alarms:
        files["alarms.json"] = _as_table(alarms.days)
    if challenge.example:
        files["calibration.png"] = plots.calibration(challenge.heldout_p_values)
        files["mixture_weights.png"] = plots.mixture_weights(challenge.example)
        files["latent_gaussians.png"] = plots.latent_gaussians(challenge.example)
    return files


def model_card(
    challenge: Challenge | None,
    *,
    trained_through: date | None,
    settings: ModelSettings,
    fingerprint: str | None,
    alarms: Comparison | None = None,
) -> str:
    """Markdown, the verdict first. Without a challenge, it describes the pretrained model."""
    name = "Gaussian-mixture" if settings.mixture else "Single-Gaussian"
    name += " hierarchical VAE"
    if challenge is None:
        return (
            "Pretrained. The first champion, which has seen none of this home's days.\n\n"
            f"**Model.** {name}, trained on simulated streams.\n\n{_USE}\n"
        )
    origin = (
        f"fine-tuned from the pretrained one: {settings.steps:,} Adam steps at a peak learning "
        f"rate of {settings.learning_rate:g}, seed {settings.seed}"
    )
    if challenge.is_closed_form:
        origin = "in closed form, with no learned correction. The curves are the fine-tuned model's"
    paragraphs = [
        # Not bold: the registry's list of versions shows this line as plain text.
        f"{'Promoted' if challenge.promoted else 'Rejected'}. {challenge.reason}",
        _alarms(alarms) if alarms else "",
        _calibration(challenge.heldout_p_values),
        f"**Model.** {name}, {origin}.",
        f"**Data.** {challenge.n_windows:,} windows before {challenge.heldout_from}; the days from "
        f"then to {trained_through} were held out. Fingerprint `{fingerprint}`.",
        _USE,
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _alarms(alarms: Comparison) -> str:
    rows = [f"| {what} | {before} | {after} |" for what, before, after in alarms.totals.rows()]
    return "\n".join(
        [
            "**What a promotion changes.** The mood's alarms on the days that were read, most of "
            "which the challenger has seen. `alarms.json` lists each day with both p-values.\n",
            "| | Champion | Challenger |",
            "|---|---:|---:|",
            *rows,
        ]
    )


def _as_table(rows: pl.DataFrame) -> bytes:
    """In the form that MLflow logs tables in."""
    return json.dumps({"columns": rows.columns, "data": rows.rows()}, default=str).encode()


def _calibration(p_values: list[float], level: float = 0.05) -> str:
    if not p_values:
        return ""
    expected = len(p_values) * level
    return (
        f"**Calibration.** {sum(p < level for p in p_values):,} of {len(p_values):,} held-out "
        f"segments have a p-value below {level}, where chance gives {expected:.0f} ± "
        f"{math.ceil(2 * math.sqrt(expected * (1 - level)))}. Real events add to the count."
    )
