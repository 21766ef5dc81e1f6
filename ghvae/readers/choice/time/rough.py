"""Times that a scraper worked out from ages, such as `2 months ago`."""

from datetime import timedelta

import polars as pl

from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields import names
from ghvae.readers.fields.cells import as_text
from ghvae.readers.times.column import TimeColumn

MAX_EXPORT_TIME = timedelta(hours=1)  # that a scraper takes for the posts of one age

AGO = r"(?i)\b(day|week|month|year)s? ago|^(vor|il y a|hace|há) \S+ \pL+$|[天周月年]前"


def rough_source(sample: Sample, time: TimeColumn) -> str | None:
    """The column of ages, such as `2 months ago`, from which a tool worked the times out.

    Posts of one age then have almost one time, which exact times of that age do not.
    """
    for name in names.candidates("time", sample.columns):
        if name in time.written or sample.profile(name).share(AGO) < 0.5:
            continue
        ages = as_text(sample.spread[name]).str.replace(r"\s*\(.*\)$", "")
        rows = pl.DataFrame({"age": ages, "time": time.read(sample.spread)}).drop_nulls()
        spans = (
            rows.filter(pl.col("age").str.contains(AGO), pl.col("age").is_duplicated())
            .group_by("age")
            .agg(span=pl.col("time").max() - pl.col("time").min())["span"]
        )
        if spans.is_empty():
            says_so = {"parsed", "estimated", "approx"}.intersection(names.words(time.written[0]))
            return name if says_so else None
        return name if 2 * (spans < MAX_EXPORT_TIME).sum() > len(spans) else None
    return None
