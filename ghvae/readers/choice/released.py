"""The first release chose by names alone, and the topics that it began keep its choices.

Another text would look like drift, forgotten authors are known by their column, and posts are
known by their times.
"""

from collections.abc import Sequence

from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields import names
from ghvae.readers.fields.names import Claim
from ghvae.readers.fields.vocabulary import squash


def text_by_name(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    usual = names.candidates("text", free, Claim.USUAL)
    usual += [name for name in free if squash(name) in ("title", "headline")]
    text = sample.first_filled(usual)
    if text == "selftext" and "title" in free:
        return "title", text
    return (text,) if text else ()


def author_by_name(sample: Sample, free: Sequence[str]) -> str | None:
    usual = names.candidates("author", free, Claim.USUAL)
    return sample.first_filled(usual + [name for name in free if squash(name) == "name"])


def kept_warning(role: str, kept: str, better: str) -> str:
    return (
        f"The topic was begun with {kept!r} as its {role} and keeps it, since a change would "
        f"look like drift. A new topic would read {better!r}, as --{role}-column does for this one."
    )
