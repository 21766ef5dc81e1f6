"""The evidence for one event, from a tally of all its posts and a sample of them."""

from collections.abc import Iterable

import polars as pl

from ghvae.evidence.campaign import MOSTLY, find_campaign
from ghvae.evidence.change import MOODS, Change, Period, Row, change_of, growth
from ghvae.evidence.examples import example_rows, named_rows, reach_rows
from ghvae.evidence.phrases import Phrases
from ghvae.evidence.slices import find_slices
from ghvae.evidence.terms import find_terms, term_rows
from ghvae.evidence.themes import theme_rows, title_of_change, title_rows
from ghvae.exclusions.suggest import suggest_rule
from ghvae.themes.copies import group_copies
from ghvae.themes.words import Words


def explain(
    event: Row,
    before: Period,
    during: Period,
    sample: pl.DataFrame | None,
    widest: pl.DataFrame | None = None,
    named: pl.DataFrame | None = None,
) -> list[Row]:
    """Rows of the evidence columns; a column that does not apply is left out.

    `sample` is that of sql/evidence/sample.sql, or None where the posts are bare scores.
    `widest` has the event's posts of most reach, the most first. `named` has those that its
    alarm was about, which tell it from another event of the same days.
    """
    items: dict[str, list[Row]] = {}
    if sample is not None:
        change = change_of(event, before, during)
        scale = during.posts / max(int(sample["during"].sum()), 1)
        sample = sample.filter(change.relevant).with_columns(pull=change.pull)
        if sample["during"].n_unique() == 2:
            items = _from_text(sample, change, growth(event, before, during), titled=named is None)
            items["theme"] = theme_rows(sample, event.get("theme_id"))
            items["slice"] = find_slices(sample, change)
            items["rule"] = _rule_rows(sample, event, items.get("verdict", []))
            for row in (*items["theme"], *items["slice"]):
                row["item_posts"] = round(row["item_posts"] * scale)
        if named is not None:
            words = event.get("words") or []
            items |= {"title": title_rows(named, sample, words), "post": named_rows(named, words)}
    if widest is not None:
        items["reach"] = reach_rows(widest)
    items["distribution"] = _compared(zip(MOODS, before.moods, during.moods, strict=True))
    items["overall"] = _compared(
        [
            ("mean sentiment", before.sentiment, during.sentiment),
            ("mean intensity", before.intensity, during.intensity),
            ("posts a day", before.posts_a_day, during.posts_a_day),
        ]
    )
    return [
        {"kind": name, "rank": rank, **row}
        for name, rows in items.items()
        for rank, row in enumerate(rows, 1)
    ]


def _rule_rows(sample: pl.DataFrame, event: Row, verdicts: list[Row]) -> list[Row]:
    """Spam that varies its words has no bursts, so a rule is sought whatever the verdict."""
    # People who report one fault word it alike too, so less than most of the change is no proof.
    campaign = any(verdict["of_change"] >= MOSTLY for verdict in verdicts)
    # A rule is judged by what it does to the mean of the event's days, which these hardly move.
    if not verdicts or (event["kind"] in ("polarisation", "trend") and not campaign):
        return []
    rule = suggest_rule(sample, event["topic"], campaign)
    return [{"item": rule}] if rule else []


def _compared(figures: Iterable[tuple[str, float | None, float | None]]) -> list[Row]:
    return [
        {"item": item, "before": before, "during": during}
        for item, before, during in figures
        if before is not None and during is not None
    ]


def _from_text(
    sample: pl.DataFrame, change: Change, growth: float, titled: bool
) -> dict[str, list[Row]]:
    if sample.filter("during")["text"].is_null().all():
        return find_campaign(sample.with_columns(group=None), change)
    words = Words.of(sample["text"], sample["language"])
    has_text = pl.col("text").is_not_null()
    sample = sample.with_columns(group=pl.when(has_text).then(pl.Series(group_copies(words))))
    # n near-copies count as the root of n: a post that spreads matters, but cannot swamp.
    weights = sample.select(has_text / pl.len().over("group", "during").sqrt()).to_series()
    phrases = Phrases(words, sample["during"].to_numpy(), weights.to_numpy())
    terms = find_terms(phrases)
    rising = [term.posts for term in terms if term.strength > 0]
    return find_campaign(sample, change, rising) | {
        "title": title_of_change(sample, terms) if titled else [],
        "term": term_rows(sample, terms, growth),
        "post": example_rows(sample, terms, two_sided=change.measure == "intensity"),
    }
