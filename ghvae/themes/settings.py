"""The setting `[[follow]]`."""

from typing import Annotated

from msgspec import Meta, Struct, field

MAX_TITLE = 80  # characters
# Far above a list that a person keeps, and far below what slows a run.
MAX_WORDS, MAX_EXAMPLES = 1_000, 100

_Word = Annotated[str, Meta(pattern=r"\S", max_length=200)]
_Example = Annotated[str, Meta(pattern=r"\w", max_length=1_000)]


class Follow(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A theme that a person defines. A post is in it if it has a word, or is like an example."""

    title: Annotated[str, Meta(pattern=r"\S", max_length=MAX_TITLE, description="Its title.")]
    topics: Annotated[list[str], Meta(description="The topics it applies to; all if empty.")] = (
        field(default_factory=list)
    )
    words: Annotated[
        list[_Word],
        Meta(max_length=MAX_WORDS, description="Whole words or phrases, in any letter case."),
    ] = field(default_factory=list)
    like: Annotated[
        list[_Example],
        Meta(max_length=MAX_EXAMPLES, description="Examples of what its posts say."),
    ] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (self.words or self.like):
            raise ValueError(f"the theme {self.title!r} needs `words` or `like`")
