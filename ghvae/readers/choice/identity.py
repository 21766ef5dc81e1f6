"""Ids tell posts apart, and authors are accounts."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import EMAIL
from ghvae.readers.fields.identity import KEPT_DIGITS, read_ids
from ghvae.readers.fields.names import USUAL
from ghvae.readers.topic_scale import BY_NAMES


def id_candidates(sample: Sample, free: Sequence[str], text: Sequence[str]) -> list[str]:
    """Best named first. A usual name that starts empty comes last."""
    named = names.of_the_text("id", free, text)
    usual = names.candidates("id", named, USUAL)
    found = [
        name
        for name in named
        if name in usual or (sample[name].filled >= MOST and sample[name].share(r"\d") > 0.5)
    ]
    return sorted(found, key=lambda name: not sample[name].filled)


def tells_posts_apart(ids: pl.Series, others: pl.DataFrame, has_text: bool) -> bool:
    """`others` are each row's `topic`, `time` and `content`. A few rows may be edits of others."""
    rows = others.with_columns(id=read_ids(ids)[0]).drop_nulls("id")
    n_ids, n_times, n_contents = (
        rows.n_unique(["id", "topic", *more]) for more in ((), ["time"], ["content"])
    )
    if _are_rounded(rows["id"]):  # without text, two posts may be equal in all that we see
        return n_ids == (n_contents if has_text else rows.height)
    n_posts = min(n_times, n_contents) if has_text else n_times
    return n_posts - n_ids <= max((1 - MOST) * n_ids, 1) and n_contents <= 2 * n_ids + 1


def is_rounded(ids: pl.Series) -> bool:
    return _are_rounded(read_ids(ids)[0].drop_nulls())


def _are_rounded(ids: pl.Series) -> bool:
    """Whether all long ids have been through a float: they end in zeros, or are one exactly."""
    long = ids.filter(ids.str.contains(f"^[0-9]{{{KEPT_DIGITS + 1},30}}$")).to_list()
    return sum(len(one) - KEPT_DIGITS for one in long) >= 6 and all(
        (not one[KEPT_DIGITS + 2 :].strip("0") and one.endswith("0"))
        or float(one) == int(one) > 2**53
        for one in long
    )


def choose_author(
    sample: Sample, free: Sequence[str], text: Sequence[str], note: str | None
) -> str | None:
    named = names.of_the_text("author", free, text)
    usual = names.candidates("author", named, USUAL)
    if note == BY_NAMES:
        plain = [name for name in free if vocabulary.squash(name) == "name"]
        if author := sample.first_filled(usual + plain):
            return author
    # A form's `Username` is an address, which is personal and tells no more than a handle.
    named = [one for one in named if (note and one in usual) or sample[one].share(EMAIL) <= 0.5]
    accounts = [
        name
        for name in named
        if sample[name].filled and (name in usual or _holds_accounts(sample, name))
    ]
    # One name for all rows is rather that of the shop or the search.
    varied = [name for name in accounts if name in usual or sample[name].distinct > 1]
    return next(iter(varied or accounts or [name for name in named if name in usual]), None)


def _holds_accounts(sample: Sample, name: str) -> bool:
    profile = sample[name]
    return not (profile.is_links or profile.is_data or profile.share("^(?i:true|false)$") > 0.5)
