"""Messages, and their delivery through Apprise."""

import hashlib
import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct, field

from ghvae.errors import SettingsError

Row = Mapping[str, Any]

TERMS, POSTS = 5, 3
POST_LENGTH = 200  # with these, an alert fits Discord's 2,000 characters
TIMEOUT_SECONDS = 30

# Each service has its own markup and its own escapes, so the signs give way to look-alikes.
_LOOK_ALIKES = str.maketrans("@#<>[]*`~|\\_:.", "＠＃‹›⟦⟧∗'∼¦⧵‗∶․")
_MARKUP = re.compile(
    r"""
    [@\#<>\[\]*`~|\\]
    | (?<![^\W_])_ | _(?![^\W_])     # not inside a word
    | :(?=[^\s\d]) | (?<!\d):(?=\d)  # a scheme or an emoji's name, not a time
    | (?<=\S)\.(?=[^\W\d]|\d+\.\d)   # a host name or an address, not a number
    """,
    re.VERBOSE,
)
_LINK = re.compile(r"\b(?:https?://|www\.)\S+", re.IGNORECASE)


class AlertSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    urls: Annotated[
        list[str], Meta(description="Where alerts go, as Apprise URLs. They are secrets.")
    ] = field(default_factory=list)
    max_age_days: Annotated[
        int, Meta(ge=1, le=36_500, description="Days after which an event is no longer news.")
    ] = 7

    def __repr__(self) -> str:
        return f"AlertSettings(urls=<{len(self.urls)} hidden>, max_age_days={self.max_age_days})"


class Message(NamedTuple):
    title: str
    body: str


def plain(text: str, length: int = 400) -> str:
    """Others' text as one line that cannot mention, format or link."""
    line = " ".join(text.split())
    line = "".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    if len(line) > length:
        line = line[: length - 1] + "…"
    return _MARKUP.sub(lambda sign: sign[0].translate(_LOOK_ALIKES), line)


def event_message(event: Row, evidence: Sequence[Row]) -> Message:
    """An event's summary, and the first of its evidence, which comes in order of rank."""

    def of(kind: str) -> list[Row]:
        return [row for row in evidence if row["kind"] == kind]

    lines = [plain(event["summary"]), *(plain(row["item"]) for row in of("verdict"))]
    if figures := [_figure(row) for row in of("overall") if row["item"] != "mean intensity"]:
        lines.append(f"Before and during: {'; '.join(figures)}.")
    for heading, rose in (("Terms that rose", True), ("Terms that fell", False)):
        terms = [row for row in of("term") if (row["during"] > row["before"]) == rose]
        if terms:
            lines.append(f"{heading}: {', '.join(map(_term, terms[:TERMS]))}.")
    if posts := of("post")[:POSTS]:
        lines += ["", "Posts:"]
        lines += [f"“{plain(_LINK.sub('(link)', row['item']), POST_LENGTH)}”" for row in posts]
    lines += ["", f"Event {event['event_id']}, detected on {event['detected_on']}."]
    return Message(f"Sentiment drift in {plain(event['topic'], 80)}", "\n".join(lines))


def failure_message(flow: str, error: str) -> Message:
    body = f"{plain(error, 1_000)}\n\nFurther failures of this flow send one alert a day at most."
    return Message(f"The ghvae flow {flow} failed", body)


def silence_message(source: Row) -> Message:
    since = f"{source['silent_since']:%Y-%m-%d %H:%M} UTC"
    error = source["last_error"]
    cause = f"Its latest poll failed: {plain(error)}" if error else "Its latest poll had no error."
    return Message(
        f"The source {plain(source['source'], 80)} has gone silent",
        f"It has brought no new post since {since}. {cause}",
    )


def _figure(row: Row) -> str:
    style = ",.0f" if row["item"] == "posts a day" else "+.2f"
    return f"{row['item']} {row['before']:{style}} → {row['during']:{style}}"


def _term(row: Row) -> str:
    return f"{plain(row['item'], 40)} ({row['before']:.0%} → {row['during']:.0%})"


class Destination:
    """One Apprise URL. It is a secret, so it goes by its place in the setting, or its digest."""

    def __init__(self, url: str, number: int) -> None:
        self._url = url.strip()
        self.name = f"Entry {number} of `alerts.urls`"
        self.digest = hashlib.sha256(self._url.encode()).hexdigest()[:16]

    def check(self) -> None:
        self._notifier()

    def send(self, message: Message) -> str | None:
        """Deliver a message. Return None, or why that failed."""
        try:
            result = self._notifier().notify(
                message.body, message.title, "warning", "text", timeout=TIMEOUT_SECONDS
            )
        except SettingsError as error:
            return str(error)
        if result:
            return None
        status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        cause = f"answered {status[1]}" if status else "could not be reached, or refused the alert"
        return f"{self.name} {cause}."

    def _notifier(self) -> Any:
        import apprise

        # Its messages quote URLs, and mask only the parts that look like secrets.
        logging.getLogger("apprise").propagate = False
        # Its default icons are links, which a reader's client would fetch.
        asset = apprise.AppriseAsset(
            app_id="ghvae", app_url="", image_url_mask="", image_url_logo=""
        )
        notifier = apprise.Apprise(asset=asset)
        if not notifier.add([self._url]):
            raise SettingsError(
                f"{self.name} is not a URL that Apprise knows. For a plain webhook, write "
                "json:// or jsons:// in place of http:// or https://."
            )
        return notifier


def destinations(settings: AlertSettings) -> list[Destination]:
    listed = (Destination(url, number) for number, url in enumerate(settings.urls, start=1))
    return list({destination.digest: destination for destination in listed}.values())
