"""HTML pages that carry their own styles, scripts and data."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ghvae.evidence.campaign import PARTLY
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.report import wording
from ghvae.report.content import STATES, arrange
from ghvae.report.facts import Facts
from ghvae.report.series import series_json

_SCRIPTS = ("plots.js", "timeline.js", "hours.js", "address.js", "page.js")


def report_page(facts: Facts, stamp: str = "") -> str:
    """`stamp` stands near the page's start, where the next run can find it."""
    series = series_json([row["topic"] for row in facts.topics], facts.days, facts.hours)
    zone = facts.written_at.tzinfo
    return page("report.html", series, facts=facts, content=arrange(facts), zone=zone, stamp=stamp)


def page(template: str, series: str, **values: Any) -> str:
    from plotly.offline import get_plotlyjs

    scripts = [get_plotlyjs(), *map(_static, _SCRIPTS)]
    return (
        _templates()
        .get_template(template)
        .render(
            series=Markup(series),
            style=Markup("".join(map(_static, ("card.css", "page.css", "print.css")))),
            scripts=[Markup(script) for script in scripts],
            script_hashes=Markup(" ".join(map(_hash, scripts))),
            **values,
        )
    )


def fragment(template: str, **values: Any) -> str:
    """HTML for a notebook's cell: no script, and styles that reach nothing outside it."""
    style = _static("card.css").replace(":root", "&")
    body = _templates().get_template(template).render(**values)
    return f'<div class="ghvae"><style>.ghvae {{{style}}}</style>{body}</div>'


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ghvae.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(wording.FILTERS)
    templates.globals.update(
        partly=PARTLY, min_window=MIN_SEGMENTS, window_days=WINDOW_DAYS, states=STATES
    )
    return templates


def _static(name: str) -> str:
    return files("ghvae.report").joinpath("static", name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The source expression that lets a content security policy run this script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
