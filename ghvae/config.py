"""Typed settings: defaults, then `ghvae.toml`, then `GHVAE_*` variables, which flags set.

msgspec checks and converts the values. pydantic-settings could also gather them, but importing it
takes six times as long, a quarter of a second that every command would wait.
"""

import difflib
import logging
import os
import re
import tomllib
import zoneinfo
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field
from msgspec import inspect as types

from ghvae.alerts.settings import AlertSettings
from ghvae.connectors.settings import Source
from ghvae.detection import budget
from ghvae.errors import SettingsError
from ghvae.exclusions.settings import Exclusion
from ghvae.export.settings import Destination
from ghvae.model.settings import ModelSettings
from ghvae.readers.options import ReadOptions
from ghvae.segments.settings import KnownDays
from ghvae.themes.settings import Follow

log = logging.getLogger(__name__)

FILE_NAME = "ghvae.toml"


class Schedule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    poll_minutes: Annotated[
        int,
        Meta(ge=1, le=1440, description="Minutes between polls: the longest that an alert waits."),
    ] = 15
    score: Annotated[str, Meta(description="When `serve` runs the daily flow.")] = "30 0 * * *"
    retrain: Annotated[str, Meta(description="When `serve` retrains.")] = "30 3 * * 1"


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    timezone: Annotated[str, Meta(description="The home's zone, which days follow.")] = "UTC"
    alarms_per_year: Annotated[
        float,
        Meta(gt=0, le=100, description="False alarms a topic may have in a year, of all signals."),
    ] = budget.DEFAULT_ALARMS
    false_alarm_rate: Annotated[
        float,
        Meta(
            gt=0,
            le=0.2,
            description="The share of ordinary days whose mood is drift. Unless it is set, it "
            "follows `alarms_per_year`.",
        ),
    ] = budget.DEFAULT_MOOD_RATE
    min_posts: Annotated[
        int, Meta(ge=1, description="A day with fewer is pooled with the days before it.")
    ] = 5
    scorer: Annotated[
        str,
        Meta(
            description="What scores the text of new topics: multilingual, vader, own:NAME from "
            "`ghvae scorer train`, or hf: and a Hugging Face model or its folder. A topic keeps "
            "its scorer and version until `ghvae rescore`."
        ),
    ] = "multilingual"
    encoder: Annotated[
        str,
        Meta(
            description="Where the sentence encoder comes from: hub, which downloads it once, a "
            "folder that holds it, or off, which leaves posts without themes."
        ),
    ] = "hub"
    max_embedded_texts: Annotated[
        int,
        Meta(
            ge=300,
            description="A topic with more distinct texts than this, in one load or on one day, "
            "is too large to embed whole. It gets a fast scorer, and themes from a sample.",
        ),
    ] = 75_000
    retrain_after_days: Annotated[
        int, Meta(ge=1, description="Days of new data after which `run` retrains.")
    ] = 7
    stale_after_days: Annotated[
        int, Meta(ge=1, description="Days without a post after which `status` calls a topic stale.")
    ] = 3
    max_topics: Annotated[int, Meta(ge=1, description="The most topics in a home.")] = 10_000
    dask_address: Annotated[
        str | None, Meta(description="A Dask scheduler whose workers share the heavy steps.")
    ] = None
    topics: Annotated[
        dict[str, list[str]], Meta(description="Keyword rules: for each topic, its words.")
    ] = field(default_factory=dict)
    sources: Annotated[list[Source], Meta(description="What every run polls.")] = field(
        default_factory=list
    )
    holidays: Annotated[
        str | list[str] | None,
        Meta(description="A country, or a list of them, whose holidays are judged as holidays."),
    ] = None
    known_days: Annotated[
        list[KnownDays], Meta(description="Days that are neither alerted nor learned as ordinary.")
    ] = field(default_factory=list)
    exclude: Annotated[
        list[Exclusion], Meta(description="Rules for posts that count in no result.")
    ] = field(default_factory=list)
    follow: Annotated[
        list[Follow], Meta(description="Themes that you define, counted and alarmed like others.")
    ] = field(default_factory=list)
    publish: Annotated[
        list[Destination], Meta(description="Other systems that get the result tables.")
    ] = field(default_factory=list)
    model: ModelSettings = field(default_factory=ModelSettings)
    schedule: Schedule = field(default_factory=Schedule)
    alerts: AlertSettings = field(default_factory=AlertSettings)


S = TypeVar("S", Settings, ReadOptions)


def keys(struct: type[Struct] = Settings) -> Iterator[tuple[str, types.Type, Any, str]]:
    """Each setting's dotted key, type, default and meaning."""
    info = types.type_info(struct)
    assert isinstance(info, types.StructType)
    for item in info.fields:
        if isinstance(item.type, types.StructType):
            for key, *rest in keys(item.type.cls):
                yield f"{item.name}.{key}", *rest  # type: ignore[misc]
            continue
        assert isinstance(item.type, types.Metadata), f"{item.name} needs a description"
        default = None if item.required else item.default
        if default is msgspec.NODEFAULT:
            default = item.default_factory()
        yield item.name, item.type.type, default, (item.type.extra_json_schema or {})["description"]


def sections() -> dict[str, type[Struct]]:
    """The settings that are lists of TOML tables, such as `[[sources]]`, with their entries."""
    return {
        key: kind.item_type.cls
        for key, kind, _, _ in keys()
        if isinstance(kind, types.ListType) and isinstance(kind.item_type, types.StructType)
    }


def variable(key: str) -> str:
    return "GHVAE_" + key.replace(".", "__").upper()


def load_settings(home: Path) -> Settings:
    values = _from_file(home / FILE_NAME)
    for key, value in _from_environment():
        *sections, name = key.split(".")
        target = values.setdefault(sections[0], {}) if sections else values
        if isinstance(target, dict):
            target[name] = value
    settings = settings_from(values)
    for source in settings.sources:
        check_zone(source.timezone)
    for label, count in Counter(source.label for source in settings.sources).items():
        if count > 1:
            raise SettingsError(f"Two sources are called {label!r}. Give each its own `name`.")
    return settings


def settings_from(values: Mapping[str, Any], kind: type[S] = Settings) -> S:  # type: ignore[assignment]
    """Check values against the settings, or against how a source is read."""
    try:
        settings = msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(_explained(error)) from None
    check_zone(settings.timezone)
    if isinstance(settings, Settings) and "false_alarm_rate" not in values:
        rate = budget.mood_rate(settings.alarms_per_year)
        return msgspec.structs.replace(settings, false_alarm_rate=rate)
    return settings


def check_zone(name: str | None) -> None:
    try:
        if name not in (None, "UTC"):
            zoneinfo.ZoneInfo(str(name))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise SettingsError(
            f"Unknown timezone {name!r}. Use a name such as UTC or America/New_York."
        ) from None


def hint(key: str) -> str:
    """Point from an unknown key to the one that was probably meant."""
    place, _, name = key.rpartition(".")
    place = re.sub(r"\[\d+\]", "", place)
    places = [
        *(known.rpartition(".")[::2] for known, *_ in keys()),
        *((at, known) for at, entry in sections().items() for known, *_ in keys(entry)),
    ]
    likeness, _, at, meant = max(
        (difflib.SequenceMatcher(None, name, known).ratio(), at == place, at, known)
        for at, known in places
    )
    if likeness < 0.6:
        return "`ghvae init` writes a file that lists the settings."
    if at == place:
        return f"Did you mean `{meant}`?"
    if at in sections():
        return f"Did you mean `{meant}`, under `[[{at}]]`?"
    if at:
        return f"Did you mean `{at}.{meant}`?"
    return f"Did you mean `{meant}`, at the top of the file?"


def _from_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML in UTF-8: {error}") from None


def _from_environment() -> Iterator[tuple[str, Any]]:
    known = {variable(key): (key, kind) for key, kind, _, _ in keys()}
    for name, text in os.environ.items():
        if name in known and text:
            key, kind = known[name]
            yield key, _parsed(name, text, kind)
        elif name.startswith("GHVAE_") and name not in (*known, "GHVAE_HOME"):
            # Other programs set such names too (Kubernetes does, for a service called ghvae).
            if close := difflib.get_close_matches(name[6:], [k[6:] for k in known], 1, 0.75):
                raise SettingsError(f"Unknown setting {name}. Did you mean GHVAE_{close[0]}?")
            log.warning("%s is not a setting, and is ignored.", name)


def _parsed(name: str, text: str, kind: types.Type) -> Any:
    if not isinstance(kind, types.CollectionType | types.DictType):
        return text
    if not text.startswith(("[", "{")):
        return text.split()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{name} is not a TOML value: {error}") from None


def _explained(error: msgspec.ValidationError) -> str:
    problem, _, place = str(error).partition(" - at `$.")
    place = place.rstrip("`")
    if unknown := re.search(r"unknown field `(.*)`", problem):
        key = f"{place}.{unknown[1]}".lstrip(".")
        return f"Unknown setting `{key}`. {hint(key)}"
    return f"The setting `{place}` cannot be used: {problem}"
