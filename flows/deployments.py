"""The three schedules, as Prefect's deployments."""

import hashlib
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from ghvae.config import Settings
from ghvae.flows.daily import daily
from ghvae.flows.ingest import ingest
from ghvae.flows.retrain import retrain

NAME = "ghvae"


def shared_name(home: Path) -> str:
    """A name that keeps this home's deployments apart from other homes' on one server."""
    digest = hashlib.sha256(bytes(home)).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', home.name)}-{digest}"


def deployments(home: Path, settings: Settings, name: str) -> dict[str, RunnerDeployment]:
    crons, zone = settings.schedule, settings.timezone
    plan: dict[str, tuple[Any, Schedule, dict[str, Any]]] = {
        "ingest": (ingest, _polling(settings), {}),
        "daily": (daily, Cron(crons.score, timezone=zone), {"scheduled": True}),
        "retrain": (retrain, Cron(crons.retrain, timezone=zone), {}),
    }
    return {
        key: RunnerDeployment.from_flow(
            flow,
            name=name,
            schedule=schedule,
            paused=False,
            parameters={"home": str(home), **parameters},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for key, (flow, schedule, parameters) in plan.items()
    }


def _polling(settings: Settings) -> Schedule:
    # Two minutes past the hour, so that an hour is judged as soon as its posts can be there.
    anchor = datetime(2025, 1, 1, 0, 2, tzinfo=ZoneInfo(settings.timezone))
    interval = timedelta(minutes=settings.schedule.poll_minutes)
    return Interval(interval, anchor_date=anchor, timezone=settings.timezone)
