"""Who gets alerts, and their delivery through Apprise."""

import hashlib
import logging
import re
from collections.abc import Iterator
from typing import Any

from ghvae.alerts.messages import Message, Row
from ghvae.alerts.settings import AlertSettings, Rule
from ghvae.errors import SettingsError

TIMEOUT_SECONDS = 30
TITLE_MARKUP = 12  # characters that a service's own heading may add to the title


class Destination:
    """One Apprise URL. It is a secret, so it goes by its place in the settings, or its digest."""

    def __init__(self, url: str, name: str) -> None:
        self._url = url.strip()
        self.name = name
        self.digest = hashlib.sha256(self._url.encode()).hexdigest()[:16]
        self.rules: list[Rule] = []

    def wants(self, event: Row) -> bool:
        return any(rule.matches(event) for rule in self.rules)

    @property
    def wants_failures(self) -> bool:
        return any(rule.failures for rule in self.rules)

    def check(self) -> None:
        self._notifier()

    def send(self, message: Message) -> str | None:
        """Deliver a message. Return None, or why that failed."""
        try:
            notifier = self._notifier()
        except SettingsError as error:
            return str(error)
        texts = {_fit(service, message) for service in notifier}
        result = notifier.notify(
            min(texts, key=len), message.title, "warning", "text", timeout=TIMEOUT_SECONDS
        )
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


def rules(settings: AlertSettings) -> Iterator[tuple[str, Rule]]:
    """Each rule, with what to call it. `alerts.urls` is a rule that takes everything."""
    if settings.urls:
        yield "`alerts.urls`", Rule(urls=settings.urls, failures=True)
    for number, rule in enumerate(settings.rules, start=1):
        yield f"the rule {rule.name!r}" if rule.name else f"rule {number} of `alerts.rules`", rule


def destinations_of(place: str, rule: Rule) -> list[Destination]:
    return [Destination(url, f"Entry {n} of {place}") for n, url in enumerate(rule.urls, start=1)]


def destinations(settings: AlertSettings) -> list[Destination]:
    """Each URL once, however many rules name it."""
    found: dict[str, Destination] = {}
    for place, rule in rules(settings):
        for destination in destinations_of(place, rule):
            found.setdefault(destination.digest, destination).rules.append(rule)
    return list(found.values())


def _fit(service: Any, message: Message) -> str:
    """Prepare one of Apprise's services for a message, and return the text that it can take."""
    from apprise import OverflowMode
    from apprise.conversion import convert_between

    def size(text: str) -> int:
        """Its length with the escapes of the service's markup."""
        return len(convert_between("text", service.resolve_format("text"), text))

    if service.service_name == "JSON":
        service.payload_extras = {**message.fields, **service.payload_extras}
    if service.overflow_mode == OverflowMode.SPLIT:
        return message.text()
    # By default Apprise sends all, and the service refuses it.
    service.overflow_mode = OverflowMode.TRUNCATE
    shares_room = service.title_maxlen <= 0 or service.overflow_amalgamate_title
    room = service.body_maxlen - shares_room * (size(message.title) + TITLE_MARKUP)
    return message.text(room, size)
