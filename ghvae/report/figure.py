"""A topic's history as a Plotly figure, for notebooks."""

import html
from datetime import datetime, time, timedelta
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from ghvae.report.card import WAYS

# As in static/card.css.
_LINE, _BAND, _BAR, _NEGATIVE = "#27405f", "rgba(160, 192, 226, 0.45)", "#a3aebe", "#dd9468"
_WAY_COLOURS = {"up": "#0072b2", "down": "#c24e00", "split": "#8a4a9c", "busy": "#596375"}
_HALF_DAY = timedelta(hours=12)


def topic_figure(topic: str, days: pl.DataFrame, events: pl.DataFrame) -> go.Figure:
    """`days` and `events` are those of sql/report."""
    figure = make_subplots(2, 1, shared_xaxes=True, row_heights=[0.68, 0.32], vertical_spacing=0.04)

    def of(column: str, name: str, rows: pl.DataFrame = days) -> dict[str, Any]:
        return {"x": rows["day"].to_list(), "y": rows[column].to_list(), "name": name}

    drift, surges = days.filter(status="drift"), days.filter("surge")
    ways = [_WAY_COLOURS[WAYS[direction]] for direction in drift["direction"]]
    mood = [
        _band(days),
        go.Scatter(**of("mean_sentiment", "daily mean"), line={"color": _LINE, "width": 1.4}),
        go.Scatter(**of("mean_sentiment", "drift", drift), mode="markers", marker_color=ways),
    ]
    bar = {"marker_line_width": 0}
    star = {"symbol": "star", "color": _LINE}
    counts = [
        go.Bar(**of("n_posts", "posts"), marker_color=_BAR, **bar),
        go.Bar(**of("n_negative", "negative"), marker_color=_NEGATIVE, **bar),
        go.Scatter(**of("expected_posts", "expected posts"), line={"color": _LINE, "width": 0.7}),
        go.Scatter(**of("n_posts", "surge", surges), mode="markers", marker=star),
    ]
    figure.add_traces(mood, 1, 1).add_traces(counts, 2, 1)
    return figure.update_layout(
        title=html.escape(topic, quote=False),  # Plotly reads markup
        shapes=[_shading(event) for event in events.to_dicts()],
        template="plotly_white",
        hovermode="x unified",
        barmode="overlay",
        bargap=0,
        yaxis={"title": "sentiment", "hoverformat": "+.2f"},
        yaxis2={"title": "posts", "hoverformat": ",.0f"},
    )


def _band(days: pl.DataFrame) -> go.Scatter:
    """An outline for each run of judged days, and for each peak where a day has two."""
    two = pl.col("peaks").list.len() > 1
    edges = days.select(
        "day",
        low=pl.when(two).then(pl.col("peak_lows").list.sort()).otherwise(pl.list("expected_low")),
        high=pl.when(two)
        .then(pl.col("peak_highs").list.sort())
        .otherwise(pl.list("expected_high")),
    )
    edges = edges.with_columns(
        run=pl.col("low").list.drop_nulls().list.len().rle_id(),
        peak=pl.int_ranges(pl.col("low").list.len()),
    )
    x: list[Any] = []
    y: list[Any] = []
    for run in edges.explode("low", "high", "peak").drop_nulls().partition_by("run", "peak"):
        x += [*run["day"], *run["day"].reverse(), None]
        y += [*run["low"], *run["high"].reverse(), None]
    return go.Scatter(
        x=x, y=y, name="expected", mode="none", fill="toself", fillcolor=_BAND, hoverinfo="skip"
    )


def _shading(event: dict[str, Any]) -> dict[str, Any]:
    first, last = (datetime.combine(event[name], time()) for name in ("started_on", "last_day"))
    colour = _WAY_COLOURS[WAYS[event["direction"]]]
    return {
        "type": "rect",
        "x0": first - _HALF_DAY,
        "x1": last + _HALF_DAY,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
        "opacity": 0.06 if event["kind"] == "trend" else 0.18,
        "fillcolor": colour,
        "line": {"color": colour, "width": 1},
    }
