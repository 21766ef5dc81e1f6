"""The report as one HTML page that carries its own styles, scripts and data."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
import polars as pl
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ghvae.evidence.campaign import PARTLY
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.report import wording
from ghvae.report.content import RECENT_DAYS, Facts, arrange

# charts.js has the words for these, in the same order.
STATUSES = ("warming_up", "sparse", "stable", "warning", "drift")
DIRECTIONS = ("up", "down", "polarised", "muted")


def render(facts: Facts) -> str:
    return _template().render(facts=facts, content=arrange(facts), series=Markup(_series(facts)))


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ghvae.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(wording.FILTERS)
    scripts = [get_plotlyjs(), _asset("charts.js"), _asset("page.js")]
    templates.globals.update(
        partly=PARTLY,
        recent_days=RECENT_DAYS,
        min_window=MIN_SEGMENTS,
        window_days=WINDOW_DAYS,
        style=Markup(_asset("page.css")),
        scripts=[Markup(script) for script in scripts],
        script_hashes=Markup(" ".join(_hash(script) for script in scripts)),
    )
    return templates.get_template("page.html")


def _series(facts: Facts) -> str:
    """The charts' data as JSON. It holds only numbers: Plotly reads markup in any text."""
    numbers = {row["topic"]: number for number, row in enumerate(facts.topics)}
    day = pl.col("day").cast(pl.Int32)

    def thousandths(column: str) -> pl.Expr:
        return (pl.col(column) * 1000).round().cast(pl.Int32, strict=False)

    return (
        facts.scores.sort("day")
        .group_by(pl.col("topic").replace_strict(numbers, return_dtype=pl.Int32))
        .agg(
            first=day.min(),
            day=day - day.min(),
            posts="n_posts",
            mean=thousandths("mean_sentiment"),
            expected=thousandths("expected_sentiment"),
            low=thousandths("expected_low"),
            high=thousandths("expected_high"),
            status=pl.col("status").cast(pl.Enum(STATUSES)).to_physical(),
            direction=pl.col("direction").cast(pl.Enum(DIRECTIONS)).to_physical(),
        )
        .sort("topic")
        .write_json()
    )


def _asset(name: str) -> str:
    return files("ghvae.report").joinpath(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The source expression that lets a content security policy run this script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
