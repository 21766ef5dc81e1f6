"""The setting `[[exclude]]`."""

from typing import Annotated

from msgspec import Meta, Struct, field

# Each limit is far above a list that a person keeps, and far below what slows a run.
MAX_WORDS = 5_000
MAX_PATTERN_CHARACTERS = 2_000

_Text = Annotated[str, Meta(pattern=r"\S", max_length=200)]


class Exclusion(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A post is excluded if it meets any one of the conditions."""

    name: Annotated[
        str,
        Meta(pattern=r"\S", description="The rule's name, as `posts.excluded_by` gives it."),
    ]
    topics: Annotated[list[str], Meta(description="The topics it applies to; all if empty.")] = (
        field(default_factory=list)
    )
    words: Annotated[
        list[_Text],
        Meta(max_length=MAX_WORDS, description="Whole words or phrases, in any letter case."),
    ] = field(default_factory=list)
    authors: Annotated[
        list[_Text], Meta(description="Accounts, in any letter case, with or without @.")
    ] = field(default_factory=list)
    pattern: Annotated[
        str | None,
        Meta(description="A regular expression to find in the text; `(?i)` ignores letter case."),
    ] = None
    max_cashtags: Annotated[
        int | None, Meta(description="Exclude posts with more tickers, such as $META, than this.")
    ] = None
    max_hashtags: Annotated[
        int | None, Meta(description="Exclude posts with more hashtags than this.")
    ] = None

    def __post_init__(self) -> None:
        if not (self.authors or self.reads_text):
            raise ValueError(
                f"the rule {self.name!r} needs words, authors, pattern, max_cashtags or "
                "max_hashtags"
            )
        if min(self.max_cashtags or 0, self.max_hashtags or 0) < 0:
            raise ValueError(f"the rule {self.name!r} has a limit below 0")
        if self.pattern is not None and not 0 < len(self.pattern) <= MAX_PATTERN_CHARACTERS:
            raise ValueError(
                f"the pattern of {self.name!r} must have 1 to {MAX_PATTERN_CHARACTERS:,} characters"
            )

    @property
    def reads_text(self) -> bool:
        optional = (self.pattern, self.max_cashtags, self.max_hashtags)
        return bool(self.words) or any(value is not None for value in optional)
