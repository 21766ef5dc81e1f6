"""Tell a campaign from a change of mood, by the bursts of near-copies, reposts and authors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ghvae.evidence.change import Change, Row
from ghvae.evidence.phrases import Mask

BURST_POSTS = 3
BURST_SHARE = 0.004
BURST_GROWTH = 4
FEW = 5  # voices
LOUD_SHARE = 0.03  # of the event: such a voice counts however many are louder
# Shares of the change from which bursts are its main cause, a part of it, and worth a mention.
MOSTLY, PARTLY, NOTABLE = 0.5, 0.25, 0.1

_REPOSTED = pl.col("text").str.extract(r"^RT @([\w.@-]+)").str.to_lowercase()


@dataclass(frozen=True, eq=False)
class Sign:
    name: str
    key: pl.Expr  # posts with the same key speak with one voice
    voices: str  # how a number of those voices is spelled, less the plural's s
    most: int  # voices that count, the loudest first


# People who report one thing often word it alike, but in many small groups: only a few count.
COPIES = Sign(
    "near-copies", pl.when(_REPOSTED.is_null()).then("group"), "near-copies of {} post", FEW
)
REPOSTS = Sign("reposts", _REPOSTED, "reposts of {} account", FEW)
AUTHORS = Sign("busy authors", pl.col("author"), "{} author", 100)


def find_campaign(
    sample: pl.DataFrame, change: Change, rising: Sequence[Mask] = ()
) -> dict[str, list[Row]]:
    """The rows of the kinds verdict and campaign. `rising` has the posts of each rising term."""
    during = sample.filter("during")
    signs = [s for s in (COPIES, REPOSTS, AUTHORS) if during.select(s.key.count()).item()]
    if not signs:
        return {}
    sample = sample.with_columns(sign.key.alias(sign.name) for sign in signs)
    sample = sample.with_columns(pl.when(_bursts(pl.col(s.name))).then(s.name) for s in signs)
    sample = sample.with_columns(pl.when(_loudest(s.name, s.most)).then(s.name) for s in signs)
    found = _blame(sample, signs, change)
    if not PARTLY <= found["verdict"][0]["of_change"] < MOSTLY:
        return found
    # The crowd carries most of the change. In any crowd, many write thrice and some alike, so
    # only the very loudest count, and copies only if they say something else than the crowd.
    sample = sample.with_columns(pl.when(_loudest(s.name, FEW, 1)).then(s.name) for s in signs)
    if COPIES in signs:
        sample = sample.with_columns(pl.when(~_echoes(sample, rising)).then(COPIES.name))
    return _blame(sample, signs, change)


def _blame(sample: pl.DataFrame, signs: list[Sign], change: Change) -> dict[str, list[Row]]:
    rows = [
        {"item": sign.name, **_measure(sample, pl.col(sign.name).is_not_null(), change)}
        for sign in signs
    ]
    in_any = pl.any_horizontal(pl.col(sign.name).is_not_null() for sign in signs)
    share = max(row["of_change"] for row in (*rows, _measure(sample, in_any, change)))
    during = sample.filter("during")
    causes = [
        (sign, row, during[sign.name].drop_nulls().n_unique())
        for sign, row in zip(signs, rows, strict=True)
    ]
    return {"verdict": [{"item": _verdict(causes, share), "of_change": share}], "campaign": rows}


def _echoes(sample: pl.DataFrame, rising: Sequence[Mask]) -> pl.Series:
    """The posts with a rising term that as many others use as the near-copies do."""
    during, is_copy = sample["during"].to_numpy(), sample[COPIES.name].is_not_null().to_numpy()
    shared = [posts for posts in rising if is_copy[posts & during].mean() <= 0.5]
    return pl.Series(np.any([np.zeros_like(during), *shared], axis=0))


def _bursts(voice: pl.Expr) -> pl.Expr:
    """Whether a post's voice takes far more of its day, or of the event, than it usually does.

    A bot that posts every day is part of the background and is not counted.
    """
    during, earlier = pl.col("during"), ~pl.col("during")
    on_day, day_size = pl.len().over(voice, "day"), pl.len().over("day")
    # A day before the event is held against the other such days, as an event's day is.
    elsewhere = earlier.sum().over(voice) - on_day * earlier
    usual = elsewhere / (earlier.sum() - day_size * earlier).clip(lower_bound=1)

    def stands_out(posts: pl.Expr, among: pl.Expr) -> pl.Expr:
        enough = pl.max_horizontal(BURST_SHARE, BURST_GROWTH * usual)
        return (posts >= BURST_POSTS) & (posts / among >= enough)

    in_event = during & stands_out(during.sum().over(voice), during.sum())
    return stands_out(on_day, day_size) | in_event


def _loudest(sign: str, most: int, loud_share: float = LOUD_SHARE) -> pl.Expr:
    voice = pl.col(sign)
    share = voice.count().over(voice, "during") / pl.len().over("during")
    place = pl.struct(size=-share, voice=voice).rank("dense").over("during")
    return (place <= most) | (share >= loud_share)


def _measure(sample: pl.DataFrame, burst: pl.Expr, change: Change) -> Row:
    before, during = (sample.filter(during=side) for side in (False, True))
    return {
        "before": before.select(burst.mean()).item(),
        "during": during.select(burst.mean()).item(),
        "sentiment": during.filter(burst)["sentiment"].mean(),
        "of_change": min(
            change.carried_by(sample, burst),
            # Bursts that pulled the other way on ordinary days are not those of this event.
            change.carried_by(sample, burst & pl.col("during")),
        ),
    }


def _verdict(causes: list[tuple[Sign, Row, int]], share: float) -> str:
    """One sentence, from each sign with its row and its number of voices."""
    signs = [sign for sign, _, _ in causes]
    if share < NOTABLE:
        names = [sign.name for sign in signs]
        listed = " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        unchecked = "" if AUTHORS in signs else " (the posts name no authors)"
        return f"Broad change: it does not come from {listed}{unchecked}."
    causes = sorted(causes, key=lambda cause: -cause[1]["of_change"])
    if share < MOSTLY:
        label = "Partly a few voices" if share >= PARTLY else "Mostly a broad change"
    else:
        label = "Mostly reposts" if causes[0][0] is REPOSTS else "Possible campaign"
    clauses = [
        f"{sign.voices.format(voices)}{'s' * (voices != 1)} "
        f"{'makes' if sign is AUTHORS and voices == 1 else 'make'} "
        f"{row['during']:.0%} of the posts and {row['of_change']:.0%} of the change"
        for sign, row, voices in causes
        if sign is causes[0][0] or row["of_change"] >= NOTABLE
    ]
    return f"{label}: {'; '.join(clauses)}."
