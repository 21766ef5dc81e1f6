"""The routes. `guard` stands in front of them, and refuses strangers and other origins."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from ghvae.config import load_settings
from ghvae.errors import GhvaeError, InputError, without_secrets
from ghvae.report.content import Content
from ghvae.report.facts import Scope
from ghvae.report.page import page, plotly
from ghvae.report.views import LiveLinks, Views
from ghvae.server.live.actions import chosen_action
from ghvae.server.live.jobs import Jobs
from ghvae.server.live.pages import PAGES, NotFoundError, Shown
from ghvae.store.home import Home

MAX_FORM_BYTES = 1 << 20
PATIENCE_SECONDS = 3.0  # after which a change goes on behind a page that says so
HEADERS = {
    "Cache-Control": "no-store",  # or a post would outlive `forget` in the browser
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def application(home: Path, tools: Mapping[str, str], jobs: Jobs) -> Starlette:
    """`tools` has the addresses of Prefect and MLflow, by name."""
    return Starlette(
        routes=[
            *(Route(path, partial(_show, home, tools, jobs)) for path in PAGES),
            Route("/do/{action}", partial(_change, home, jobs), methods=["POST"]),
            Route("/plotly.js", _script),
        ],
        exception_handlers={GhvaeError: _refusal},
    )


def _show(home: Path, tools: Mapping[str, str], jobs: Jobs, request: Request) -> Response:
    query = {key: value for key, value in request.query_params.items() if value}
    # Before the tables are read, so that a change which is called done is also shown.
    waiting, job = jobs.waiting, jobs.get(query.get("job", ""))
    outcome = job.outcome if job else None
    settings, status = load_settings(home), 200
    scope = Scope((), _day(query, "since"), _day(query, "until"))
    here = URL(path=request.url.path, query=request.url.query).remove_query_params("job")
    with Home(home).reading() as db:
        content = Content(db, settings, scope, datetime.now(ZoneInfo(settings.timezone)))
        views = Views(content, LiveLinks(scope, str(here)))
        try:
            shown = PAGES[request.url.path](views, query)
        except GhvaeError as error:
            status = 404 if isinstance(error, NotFoundError) else 400
            shown = Shown(views.view("problem", "This cannot be shown", message=str(error)))
        polled = "select max(started_at) from runs where flow in ('ingest', 'daily', 'score')"
        last_run = db.frame(polled).item()
    html = page(
        *("live.html", shown.series),
        live=True,
        views=[shown.view],
        content=content,
        links=views.links,
        tools=tools,
        job=job,
        outcome=outcome,
        waiting=waiting,
        last_run=last_run,
    )
    return HTMLResponse(html, status, HEADERS)


async def _change(home: Path, jobs: Jobs, request: Request) -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            raise InputError(f"A form has at most {MAX_FORM_BYTES:,} bytes.")
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    if (action := request.path_params["action"]) == "undo":
        earlier = jobs.get(form.get("job", ""))
        if not (earlier and earlier.outcome and earlier.outcome.undo):
            raise InputError("That was too long ago. Take it back on its event, theme or rule.")
        job = jobs.start(earlier.outcome.undo)
    else:
        job = jobs.start(chosen_action(home, action, form))
    await run_in_threadpool(job.ended.wait, PATIENCE_SECONDS)
    path, _, query = form.get("back", "").partition("?")
    is_kept = path in PAGES and path != "/rules"  # whose query is a form that has now been sent
    back = URL(path=path if path in PAGES else "/", query=re.sub(r"\s", "", query) * is_kept)
    return RedirectResponse(back.include_query_params(job=job.id), 303)


def _script(request: Request) -> Response:
    headers = HEADERS | {"Cache-Control": "private, max-age=86400"}
    return Response(plotly(), headers=headers, media_type="text/javascript")


def _refusal(request: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, InputError) else 503
    return PlainTextResponse(without_secrets(str(error)), status, HEADERS)


def _day(query: Mapping[str, str], name: str) -> date | None:
    try:
        return date.fromisoformat(query[name]) if name in query else None
    except ValueError:
        raise InputError(f"`{name}` is a day, written as 2025-03-29.") from None
