"""Where alerts link to."""

from msgspec.structs import replace

from ghvae.config import Settings
from ghvae.store.home import Home


def with_live_report(home: Home, settings: Settings) -> Settings:
    """Unless `alerts.report_url` is set, it is the page that `ghvae serve` has up, if any."""
    try:
        address = settings.alerts.report_url or (home.path / "serve.report").read_text().strip()
    except FileNotFoundError:
        return settings
    return replace(settings, alerts=replace(settings.alerts, report_url=address))
