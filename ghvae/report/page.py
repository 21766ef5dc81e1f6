"""HTML from the templates. A page that is not live carries its own styles, scripts and data."""

import base64
import hashlib
from datetime import timedelta
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.report import wording
from ghvae.report.content import STATES

_SCRIPTS = ("plots.js", "timeline.js", "hours.js", "address.js", "page.js")


def page(template: str, series: str = "[]", live: bool = False, **values: Any) -> str:
    """A live page fetches Plotly from its server, and only if it has a chart."""
    script = "".join(map(_static, _SCRIPTS))
    allowed = [_hash(script), "'self'" if live else _hash(plotly())]
    return render(
        template,
        series=Markup(series),
        style=Markup("".join(map(_static, ("card.css", "page.css", "print.css")))),
        plotly=None if live else Markup(plotly()),
        script=Markup(script),
        allowed_scripts=Markup(" ".join(allowed)),
        **values,
    )


def fragment(template: str, **values: Any) -> str:
    """HTML for a notebook's cell: no script, and styles that reach nothing outside it."""
    style = _static("card.css").replace(":root", "&")
    return f'<div class="ghvae"><style>.ghvae {{{style}}}</style>{render(template, **values)}</div>'


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def plotly() -> str:
    from plotly.offline import get_plotlyjs

    return get_plotlyjs()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ghvae.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(wording.FILTERS)
    templates.globals.update(
        min_window=MIN_SEGMENTS, window_days=WINDOW_DAYS, states=STATES, days=timedelta, links=None
    )
    return templates


@cache
def _static(name: str) -> str:
    return files("ghvae.report").joinpath("static", name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The source expression that lets a content security policy run this script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
