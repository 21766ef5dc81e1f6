"""Ids tell posts apart, and authors are accounts."""

from collections.abc import Sequence

import polars as pl

from ghvae.sources.choice.sample import Sample
from ghvae.sources.fields import identity, names
from ghvae.sources.fields.attributes import EMAIL
from ghvae.sources.fields.names import Claim

MOST = 0.9  # of rows, for a rule to hold of a column


def choose_id(
    sample: Sample, free: Sequence[str], columns: identity.Columns, warnings: list[str]
) -> str | None:
    """The best-named column whose values tell posts apart."""
    named = names.by_subject(names.candidates("id", free), columns.text)
    usual = names.candidates("id", named, Claim.USUAL)
    doubts = []
    for name in named:
        profile = sample.profile(name)
        is_key = profile.filled >= MOST and profile.distinct >= MOST * len(profile.values)
        if not profile.filled or not (name in usual or (is_key and profile.share(r"\d") > 0.5)):
            continue
        # `post_id` beside `comment_id` is shared by a post's comments.
        if not is_key and any(_is_key_of_rows(sample, other, name) for other in usual):
            continue
        is_sound, doubt = identity.judge(sample.cells, name, columns)
        if is_sound:
            warnings.extend(filter(None, [doubt]))
            return name
        doubts.append(doubt)
    warnings.extend(filter(None, doubts[:1]))
    return next((name for name in usual if not sample.profile(name).filled and not doubts), None)


def _is_key_of_rows(sample: Sample, name: str, shared: str) -> bool:
    """Whether a column tells apart the rows that share a value of another."""
    return name != shared and MOST * sample.profile(name).distinct > sample.profile(shared).distinct


def choose_author(
    sample: Sample, free: Sequence[str], text: Sequence[str], is_old: bool
) -> str | None:
    """A topic of the first release keeps its column, since forgotten authors are known by it."""
    named = names.candidates("author", free)
    named = named if is_old else names.by_subject(named, text)
    usual = names.candidates("author", named, Claim.USUAL)
    if is_old:
        usual += [name for name in named if names.words(name)[:1] == ("name",)]
        named = [*usual, *named]
    for name in named:
        profile = sample.profile(name)
        is_account = not (
            profile.is_links
            or profile.is_data
            or profile.share(EMAIL) > 0.5
            or sample.cells[name].dtype == pl.Boolean
        )
        if profile.filled and (name in usual or is_account):
            return name
    return usual[0] if usual else None
