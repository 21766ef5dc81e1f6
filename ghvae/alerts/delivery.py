"""Who gets alerts, and their delivery through Apprise."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

from ghvae.alerts.messages import Message, Row
from ghvae.alerts.settings import AlertSettings, Rule
from ghvae.alerts.text import shortened
from ghvae.errors import SettingsError

TIMEOUT_SECONDS = 30
TITLE_MARKUP = 12  # characters that a service's own heading may add to the title
# The strictest of their limits is Discord's, of 30 messages a minute to a channel.
PACED, SECONDS_APART = ("Slack", "Discord", "Power Automate / Workflows (for MSTeams)"), 2.0

_WEBHOOK = re.compile(r"(json|form|xml)s?://", re.IGNORECASE)
# What Apprise itself takes from a webhook's query. It would drop the rest.
_APPRISE_OPTION = re.compile(
    r"[-+:]|(verify|rto|cto|method|overflow|emojis|retry|user|pass|password)="
    r"|format=(text|html|markdown)$"
)


class Destination:
    """One Apprise URL, or one recipient of an email URL.

    A URL is a secret, so it goes by its place in the settings, or its digest.
    """

    def __init__(self, url: str, name: str, recipient: str = "") -> None:
        self._url, self._recipient = url.strip(), recipient
        self.name = name
        self.digest = _digest(self._url + recipient)
        self.rules: list[Rule] = []

    def wants(self, event: Row) -> bool:
        return any(rule.alerts_on(event) for rule in self.rules)

    @property
    def wants_failures(self) -> bool:
        return any(rule.failures for rule in self.rules)

    def has(self, alert: Row) -> bool:
        """An alert that a whole URL took has reached each of its recipients."""
        return not {self.digest, _digest(self._url)}.isdisjoint(alert["delivered_to"])

    def check(self) -> None:
        """Refuse a URL that Apprise cannot parse."""
        _ = self._notifier

    def by_recipient(self) -> list["Destination"]:
        """Each recipient has a record of its own, so one that is refused repeats no other's."""
        if not self._url.lower().startswith("mailto"):
            return [self]
        try:
            service = self._notifier[0]
        except SettingsError:
            return [self]  # sending says what is wrong
        copied = sorted(service.cc | service.bcc)
        addresses = dict.fromkeys([*(address for _, address in service.targets), *copied])
        if len(addresses) < 2:
            return [self]
        return [
            Destination(self._url, f"{self.name}, recipient {number},", address)
            for number, address in enumerate(addresses, start=1)
        ]

    def send(self, message: Message) -> str | None:
        """Deliver a message. Return None, or why that failed."""
        try:
            notifier = self._notifier
        except SettingsError as error:
            return str(error)
        service = notifier[0]
        is_email = service.service_name == "E-Mail"
        if service.service_name == "JSON":
            service.payload_extras = {**message.fields, **self._own_fields}
        with _mail_reasons_logged() if is_email else nullcontext():
            result = notifier.notify(
                *(_fitted(service, message), message.title, "warning", "text"),
                timeout=TIMEOUT_SECONDS,
                log_level=logging.DEBUG,
            )
        if result:
            return None
        logs = "\n".join(entry.message for entry in result.logs())
        if is_email and (reason := re.search(r"Socket Exception: (.+)", logs)):
            told = reason[1].replace(service.password, "***") if service.password else reason[1]
            return f"{self.name} failed: {shortened(told, 300)}."
        status = re.search(r"error=(\d{3})\b", logs)
        if not status:
            return f"{self.name} could not be reached, or refused the alert."
        redirect = ", a redirect, so the alert did not arrive. Give the address that it leads to"
        return f"{self.name} answered {status[1]}{redirect * status[1].startswith('3')}."

    @cached_property
    def _own_fields(self) -> Row:
        """Those that a JSON webhook's URL sets."""
        return self._notifier[0].payload_extras

    @cached_property
    def _notifier(self) -> Any:
        """One for all messages, since it keeps the pace between them."""
        import apprise

        # Its messages quote URLs, and mask only the parts that look like secrets.
        logging.getLogger("apprise").propagate = False
        # Its default icons are links, which a reader's client would fetch.
        asset = apprise.AppriseAsset(
            app_id="ghvae", app_url="", image_url_mask="", image_url_logo=""
        )
        notifier = apprise.Apprise(asset=asset)
        url, query = _split_query(self._url)
        if not notifier.add([url]):
            raise SettingsError(
                f"{self.name} is not a URL that Apprise knows. For a plain webhook, write "
                "json:// or jsons:// in place of http:// or https://."
            )
        service: Any = notifier[0]
        # A redirected POST becomes a GET without the alert, and an optional one never fails.
        service.redirects = service.optional = False
        if query:
            service.fullpath = f"{service.fullpath or '/'}?{query}"
        if service.service_name in PACED:
            service.request_rate_per_sec = SECONDS_APART
        if self._recipient:
            service.targets = [(service.names.get(self._recipient, False), self._recipient)]
            service.cc, service.bcc = set(), set()
        return notifier


def rules(settings: AlertSettings) -> Iterator[tuple[str, Rule]]:
    """Each rule, with what to call it. `alerts.urls` is a rule without conditions."""
    if settings.urls:
        yield "`alerts.urls`", Rule(urls=settings.urls, failures=True)
    for number, rule in enumerate(settings.rules, start=1):
        yield f"the rule {rule.name!r}" if rule.name else f"rule {number} of `alerts.rules`", rule


def destinations_of(place: str, rule: Rule) -> list[Destination]:
    return [
        destination
        for number, url in enumerate(rule.urls, start=1)
        for destination in Destination(url, f"Entry {number} of {place}").by_recipient()
    ]


def destinations(settings: AlertSettings) -> list[Destination]:
    """Each once, however many rules name it."""
    found: dict[str, Destination] = {}
    for place, rule in rules(settings):
        for destination in destinations_of(place, rule):
            found.setdefault(destination.digest, destination).rules.append(rule)
    return list(found.values())


@contextmanager
def _mail_reasons_logged() -> Iterator[None]:
    """Apprise logs a mail server's reason only for debugging, beside lines that hold secrets."""

    def is_reason(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING or str(record.msg).startswith("Socket Exception")

    logger = logging.getLogger("apprise")
    level = logger.level
    logger.addFilter(is_reason)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeFilter(is_reason)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _split_query(url: str) -> tuple[str, str]:
    """The URL for Apprise, and the part of its query that is the webhook's own."""
    address, _, query = url.partition("?")
    if not _WEBHOOK.match(url):
        # Discord's own address calls it thread_id, and Apprise knows only `thread`.
        return re.sub(r"(?<=[?&])thread_id=", "thread=", url) if "discord" in address else url, ""
    options = [pair for pair in query.split("&") if _APPRISE_OPTION.match(pair)]
    own = [pair for pair in query.split("&") if pair and pair not in options]
    return f"{address}?{'&'.join(options)}".removesuffix("?"), "&".join(own)


def _fitted(service: Any, message: Message) -> str:
    """As much of the message's text as one of Apprise's services can take."""
    from apprise import OverflowMode
    from apprise.conversion import convert_between

    def size(text: str) -> int:
        """Its length with the escapes of the service's markup."""
        return len(convert_between("text", service.resolve_format("text"), text))

    if service.overflow_mode == OverflowMode.SPLIT:
        return message.text()
    # By default Apprise sends all, and the service refuses it.
    service.overflow_mode = OverflowMode.TRUNCATE
    shares_room = service.title_maxlen <= 0 or service.overflow_amalgamate_title
    room = service.body_maxlen - shares_room * (size(message.title) + TITLE_MARKUP)
    return message.text(room, size)
