"""`ghvae alerts`."""

from pathlib import Path

import click

from ghvae.config import load_settings
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.group()
def alerts() -> None:
    """Check where alerts go."""


@alerts.command("test")
@home_option
def send_tests(home: Path) -> None:
    """Send a test through `alerts.urls` and each rule. Exits 1 if one does not arrive."""
    from ghvae.alerts.trial import send_test_alerts
    from ghvae.store.home import Home

    failed = False
    for name, error in send_test_alerts(Home(home), load_settings(home)):
        click.echo(plain(error or f"{name} took the test."))
        failed |= bool(error)
    if failed:
        raise SystemExit(1)
