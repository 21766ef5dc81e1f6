"""Ids tell posts apart, and authors are accounts."""

from collections.abc import Sequence

from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.fields import identity, names
from ghvae.readers.fields.attributes import EMAIL
from ghvae.readers.fields.names import Claim


def choose_id(
    sample: Sample, free: Sequence[str], columns: identity.Columns, warnings: list[str]
) -> str | None:
    """The best-named column whose values tell posts apart."""
    named = names.of_the_text("id", free, columns.text)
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


def choose_author(sample: Sample, free: Sequence[str], text: Sequence[str]) -> str | None:
    named = names.of_the_text("author", free, text)
    usual = names.candidates("author", named, Claim.USUAL)
    accounts = [
        name
        for name in named
        if sample.profile(name).filled and (name in usual or _holds_accounts(sample, name))
    ]
    # One name for all rows is rather that of the shop or the search.
    varied = [name for name in accounts if name in usual or sample.profile(name).distinct > 1]
    return next(iter(varied or accounts or usual), None)


def _holds_accounts(sample: Sample, name: str) -> bool:
    profile = sample.profile(name)
    is_other = profile.is_links or profile.is_data or profile.share(r"^(?i:true|false)$") > 0.5
    return not is_other and profile.share(EMAIL) <= 0.5
