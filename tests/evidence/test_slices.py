import numpy as np
import polars as pl
import pytest

from ghvae.evidence.change import MeanChange, Surge
from ghvae.evidence.slices import find_slices

VERSIONS = ["4.0", "4.1", "4.2", "4.3"]
COUNTRIES = [f"country{n}" for n in range(40)]
DAYS = 28


def sample(seed, mood, shares=lambda day: None, posts=lambda day: 100, more=lambda frame: {}):
    """28 ordinary days and one more. `mood` gives each post's mean from `during` and `version`."""
    random = np.random.default_rng(seed)
    days = range(DAYS + 1)
    frame = pl.DataFrame(
        {
            "day": np.repeat(days, [posts(day) for day in days]),
            "version": np.concatenate(
                [random.choice(VERSIONS, posts(d), p=shares(d)) for d in days]
            ),
        }
    )
    frame = frame.with_columns(
        during=pl.col("day") == DAYS, country=pl.Series(random.choice(COUNTRIES, len(frame)))
    )
    noise = pl.Series(random.normal(0, 0.35, len(frame)))
    frame = frame.with_columns(sentiment=(mood + noise).clip(-1, 1))
    extra = more(frame)
    cells = [
        pl.struct(key=pl.lit(name), value=pl.col(name).cast(pl.String))
        for name in ("version", "country", *extra)
    ]
    return frame.with_columns(**extra).with_columns(
        attributes=pl.concat_list(cells),
        intensity=pl.col("sentiment").abs(),
        language=pl.lit(None, pl.String),
    )


def slices(frame, change=None):
    before, during = (frame.filter(during=side)["sentiment"].mean() for side in (False, True))
    return find_slices(frame, change or MeanChange("sentiment", before, during - before))


def named(frame, change=None):
    return [(row["item"], row["changed"]) for row in slices(frame, change)]


during, is_42 = pl.col("during"), pl.col("version") == "4.2"
USUAL = pl.col("version").replace_strict(dict(zip(VERSIONS, [0.4, 0.3, 0.2, 0.1], strict=True)))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("change", [None, Surge(-1, 0.4)], ids=["mood", "surge"])
def test_the_one_version_that_turned_sour_is_the_only_slice(seed, change):
    (row,) = slices(sample(seed, USUAL - 0.7 * (during & is_42)), change)

    assert (row["item"], row["changed"]) == ("version = 4.2", "mood")
    assert row["sentiment_before"] == pytest.approx(0.2, abs=0.05)
    assert row["sentiment"] == pytest.approx(-0.5, abs=0.2)
    assert row["of_change"] > 0.5


def test_versions_that_turn_alike_name_none():
    false = [seed for seed in range(20) if slices(sample(seed, USUAL - 0.3 * during))]

    assert len(false) <= 1


def test_a_sour_slice_that_grew_is_told_from_one_that_turned():
    grown = sample(0, 0.3 - 0.6 * is_42, lambda day: [0.1, 0.1, 0.7, 0.1] if day == DAYS else None)

    assert named(grown) == [("version = 4.2", "share")]


def test_a_new_version_is_named_only_if_it_is_sour():
    def released(day):
        return [0.2, 0.2, 0.4, 0.2] if day == DAYS else [0.4, 0.3, 0, 0.3]

    assert named(sample(0, 0.3 - 0.7 * is_42, released)) == [("version = 4.2", "both")]
    assert named(sample(0, 0.3 - 0.3 * during, released)) == []


def test_the_channel_of_a_surge_is_named_even_without_sentiment():
    surging = sample(
        0,
        pl.lit(0.0),
        lambda day: [0.08, 0.08, 0.76, 0.08] if day == DAYS else None,
        lambda day: 300 if day == DAYS else 100,
    ).with_columns(sentiment=pl.lit(None, pl.Float64))

    assert named(surging, Surge(0, 2 / 3)) == [("version = 4.2", "share")]


def test_columns_that_echo_a_slice_the_sentiment_or_the_date_are_not_named():
    def echoes(frame):
        return {
            "family": pl.col("version").is_in(["4.2", "4.3"]),
            "stars": (pl.col("sentiment") * 2 + 3).round(),
            "exported": pl.col("day") // 2,
            "parent": pl.int_range(pl.len()),
        }

    found = sample(0, USUAL - 0.7 * (during & is_42), posts=lambda day: 200, more=echoes)

    assert named(found) == [("version = 4.2", "mood")]


def test_a_column_that_earlier_posts_lack_is_not_a_change():
    language = pl.when(during).then(pl.when(is_42).then(pl.lit("de")).otherwise(pl.lit("en")))
    upgraded = sample(0, 0.3 - 0.6 * is_42 - 0.2 * during).with_columns(language=language)

    assert named(upgraded) == []
