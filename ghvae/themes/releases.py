"""Which version made things worse, and with what complaint.

A version is compared twice: with the other versions on the same days, which takes out whatever
befell all users, and with the version before, which takes out the habits of those who update late.
A verdict needs both to agree, where there are the posts for both.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ghvae.store.transaction import Transaction
from ghvae.themes.spans import Span, query
from ghvae.themes.tables import RELEASES

MIN_POSTS = 15  # of a version, and as many again to compare with
MIN_CHANGE = 0.1  # of sentiment: a fifth of a star
MIN_COMPLAINTS, MIN_GROWTH = 5, 2
SURE, AGREES = 0.005, 0.05  # the p-values of the stronger comparison and of the weaker
MIN_VARIANCE = 0.01  # a few posts may all have one rating

# Names of a column that holds the product's version, best first. The system's is no release.
_VERSION_NAMES = (
    r"(review|app|product|client|game|software|firmware)(created)?(version|build|release)(name)?",
    r"(im)?(version|release|ver|build)(name|string|label|number|no)?|版本号?|버전|バージョン",
    r"(?!.*(os|android|device|browser|system|api|sdk|schema|scorer)).*version(name|code|id)?",
)

Floats = np.ndarray


class Counts(NamedTuple):
    """One version's posts, or several's, with a row a day or one row for all."""

    sums: Floats  # n_posts, n_scored, total, squares
    themes: Floats  # posts of each theme

    def pooled(self) -> "Counts":
        return Counts(*(part.sum(axis=0, keepdims=True) for part in self))


def version_rank(name: str) -> int | None:
    """How surely a column of this name holds the product's version: 0 is best, None not at all."""
    letters = re.sub(r"[\W_]", "", name.lower())
    return next((n for n, known in enumerate(_VERSION_NAMES) if re.fullmatch(known, letters)), None)


def count_versions(db: Transaction, span: Span) -> set[str]:
    """Rebuild the span's rows of `version_days`, and return the topics that had or have any."""
    span.view(db, "posts")
    names = db.frame("select distinct topic, unnest(map_keys(attributes)) as name from span_posts")
    ranked = sorted(
        (rank, name, topic)
        for topic, name in names.rows()
        if (rank := version_rank(name)) is not None
    )
    topics = {topic for *_, topic in ranked}
    if db.parts("version_days", *span):
        span.view(db, "version_days")
        topics |= set(db.frame("select distinct topic from span_version_days")["topic"])
        db.delete("version_days", span.condition, since=span.first)
    if ranked:
        span.view(db, "post_themes")
        keys = pl.DataFrame(ranked, ["rank", "name", "topic"], orient="row")
        db.append("version_days", query("version_days"), version_keys=keys)
    return topics


def judge_releases(db: Transaction, topics: Collection[str]) -> None:
    """Fill `releases` for these topics, from `version_days` and `themes`."""
    if not (topics and (db.count("version_days") or db.count("releases"))):
        return
    among, names = "topic in (select unnest(?::varchar[]))", [list(topics)]
    db.delete("releases", among, names)
    days = db.frame(f"from version_days where {among}", names)
    complaints = db.frame("select theme_id, title from themes where not (muted or praise)")
    rows = [row for own in days.partition_by("topic") for row in verdicts(own, complaints)]
    db.append("releases", "from new", new=pl.DataFrame(rows, RELEASES.polars()))


def verdicts(days: pl.DataFrame, complaints: pl.DataFrame) -> list[dict[str, Any]]:
    """The rows of `releases` from one topic's `version_days`, oldest version first."""
    complaints = complaints.join(days, on="theme_id", how="semi").sort("theme_id")
    days = days.with_columns(at=pl.col("day").rank("dense") - 1).join(
        complaints.with_row_index("theme").drop("title"), on="theme_id", how="left"
    )
    shape = (days["day"].n_unique(), len(complaints))
    everyone, by_version = _counts(days, shape), days.partition_by("version", as_dict=True)
    totals = (
        days.filter(pl.col("theme_id").is_null())
        .group_by("topic", "version")
        .agg(
            first_seen=pl.min("day"),
            n_posts=pl.sum("n_posts"),
            mean_sentiment=(pl.sum("total") / pl.sum("n_scored")).fill_nan(None).round(6),
        )
    )
    rows, previous = sorted(totals.to_dicts(), key=release_order), None
    for row in rows:
        row["verdict"] = "too_few"
        if row["n_posts"] < MIN_POSTS:
            continue
        own = _counts(by_version[row["version"],], shape)
        pairs = [(own, Counts(everyone.sums - own.sums, everyone.themes - own.themes))]
        if previous:
            pairs.append((own.pooled(), previous))
        previous = own.pooled()
        if pairs := [pair for pair in pairs if _weights(*pair, 0).sum() >= MIN_POSTS / 2]:
            row |= _mean_verdict(pairs) | _complaint_verdict(pairs, complaints)
    return rows


def release_order(row: dict[str, Any]) -> tuple[Any, ...]:
    """By the numbers in the name, so that 1.10 follows 1.9, and else by date."""
    numbers = [int(digits) for digits in re.findall(r"[0-9]+", row["version"])]
    is_hash = re.fullmatch(r"(?=.*[a-f])[0-9a-f]{7,}", row["version"])
    return [] if is_hash else numbers, row["first_seen"], row["version"]


def _counts(days: pl.DataFrame, shape: tuple[int, int]) -> Counts:
    whole, themed = days.filter(pl.col("theme_id").is_null()), days.drop_nulls("theme")
    counts = Counts(np.zeros((shape[0], 4)), np.zeros(shape))
    sums = whole.select("n_posts", "n_scored", "total", "squares").to_numpy()
    np.add.at(counts.sums, whole["at"].to_numpy(), sums)
    cells = (themed["at"].to_numpy(), themed["theme"].to_numpy())
    np.add.at(counts.themes, cells, themed["n_posts"].to_numpy())
    return counts


def _weights(own: Counts, other: Counts, column: int) -> Floats:
    """How many posts each day's difference is worth."""
    a, b = own.sums[:, column], other.sums[:, column]
    return a * b / np.maximum(a + b, 1)


def _mean_verdict(pairs: list[tuple[Counts, Counts]]) -> dict[str, Any]:
    from scipy.special import ndtr  # which a quiet poll must not wait for

    tests = []
    for own, other in pairs:
        if (weights := _weights(own, other, 1)).sum() >= MIN_POSTS / 2:
            a, b = (side.sums[:, 2] / np.maximum(side.sums[:, 1], 1) for side in (own, other))
            change = float(weights @ (a - b) / weights.sum())
            _, n, total, squares = (own.sums + other.sums).sum(axis=0)
            variance = max(squares / n - (total / n) ** 2, MIN_VARIANCE)
            tests.append(
                (float(2 * ndtr(-abs(change) * np.sqrt(weights.sum() / variance))), change)
            )
    if not tests:
        return {"verdict": "same"}
    (best, other_change), (p_value, change) = min(tests), max(tests)
    clear = best < SURE and p_value < AGREES and change * other_change > 0
    verdict = (
        "same" if not clear or abs(change) < MIN_CHANGE else "worse" if change < 0 else "better"
    )
    return {"change": round(change, 6), "p_value": float(f"{p_value:.4g}"), "verdict": verdict}


def _complaint_verdict(
    pairs: list[tuple[Counts, Counts]], complaints: pl.DataFrame
) -> dict[str, Any]:
    """The theme with the most posts beyond the expected, of those that clearly rose."""
    seen = pairs[0][0].themes.sum(axis=0)
    p_values, shares = np.array([_excess(*pair) for pair in pairs]).transpose(1, 0, 2)
    expected = shares.max(axis=0) * pairs[0][0].sums[:, 0].sum()
    tried = seen >= MIN_COMPLAINTS
    rose = (
        tried
        & (seen >= MIN_GROWTH * expected)
        & (p_values.min(axis=0) * tried.sum() < 2 * SURE)
        & (p_values.max(axis=0) < AGREES)
    )
    if not rose.any():
        return {}
    best = int(np.where(rose, seen - expected, 0).argmax())
    figures = {"theme_posts": int(seen[best]), "expected_posts": round(expected[best], 3)}
    return {"verdict": "worse"} | complaints.row(best, named=True) | figures


def _excess(own: Counts, other: Counts) -> tuple[Floats, Floats]:
    """For each theme, the Cochran-Mantel-Haenszel p-value of its excess, and the others' share.

    The counts are small, so the tail is that of a binomial with the same mean and variance.
    """
    from scipy.special import betainc

    both, weights = own.themes + other.themes, _weights(own, other, 0)
    n = np.maximum(own.sums[:, 0] + other.sums[:, 0], 1)
    seen, mean = own.themes.sum(axis=0), (own.sums[:, 0] / n) @ both
    variance = (weights / n / np.maximum(n - 1, 1)) @ (both * (n[:, None] - both))
    chance = (1 - variance / np.maximum(mean, 1e-9)).clip(1e-9, 1)
    p_values = betainc(np.maximum(seen, 1e-9), np.maximum(mean / chance - seen + 1, 1e-9), chance)
    share = (weights / np.maximum(other.sums[:, 0], 1)) @ other.themes / weights.sum()
    return np.where(variance > 0, p_values, 1), share
