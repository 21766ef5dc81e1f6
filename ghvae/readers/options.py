"""How to read a source. Each field is a flag of `ghvae run` and a key of `[[sources]]`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class ReadOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    topic: Annotated[str | None, Meta(description="The topic of every post.")] = None
    id_column: Annotated[str | None, Meta(description="The column of post ids.")] = None
    time_column: Annotated[str | None, Meta(description="The column of times.")] = None
    text_column: Annotated[
        str | None, Meta(description="The column of text, or several, as in title+body.")
    ] = None
    topic_column: Annotated[str | None, Meta(description="The column of topics.")] = None
    author_column: Annotated[str | None, Meta(description="The column of authors.")] = None
    score_column: Annotated[str | None, Meta(description="The column of sentiment scores.")] = None
    score_range: Annotated[
        tuple[float, float] | None,
        Meta(description="The most negative and the most positive score."),
    ] = None
    label_column: Annotated[str | None, Meta(description="The column of sentiment labels.")] = None
    url_column: Annotated[str | None, Meta(description="The column of links to posts.")] = None
    reach_column: Annotated[
        str | None, Meta(description="The column that counts a post's views or reactions.")
    ] = None
    watch_column: Annotated[
        str | None, Meta(description="Also watch each value of this column as a topic.")
    ] = None
    keep_column: Annotated[
        tuple[str, ...] | None,
        Meta(description="Columns to keep in `attributes`, even if they look personal."),
    ] = None
    drop_column: Annotated[
        tuple[str, ...] | None,
        Meta(description="Columns to leave out of `attributes`; * stands for any letters."),
    ] = None
    records: Annotated[
        str | None, Meta(description="In JSON, the field that holds the posts, such as comments.")
    ] = None
    date_format: Annotated[
        str | None, Meta(description="How times are written, such as %d/%m/%Y.")
    ] = None
    year: Annotated[int | None, Meta(description="The year of times that lack one.")] = None
    encoding: Annotated[str | None, Meta(description="The file's text encoding.")] = None
    timezone: Annotated[
        str | None, Meta(description="The zone of times without an offset; default: the home's.")
    ] = None
    from_text: Annotated[
        bool, Meta(description="Score the text, even where a column holds sentiment.")
    ] = False
    reposts: Annotated[
        Literal["keep", "drop"], Meta(description="What to do with reposts and retweets.")
    ] = "keep"
    keep_repeats: Annotated[
        bool,
        Meta(
            description="Keep rows that look like stored posts, but have no id, another id "
            "or other content."
        ),
    ] = False
    replace: Annotated[
        bool,
        Meta(
            description="Rows correct the stored posts with their id or time, even where they look "
            "older or like other posts."
        ),
    ] = False
