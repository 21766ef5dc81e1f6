"""The command `ghvae`. Each subcommand imports what is heavy only when it runs."""

import logging
import sys
from typing import Any

import click

from ghvae.cli.backtest import backtest
from ghvae.cli.demo import demo
from ghvae.cli.forget import forget
from ghvae.cli.init import init
from ghvae.cli.output import plain
from ghvae.cli.report import report
from ghvae.cli.rescore import rescore
from ghvae.cli.retrain import retrain
from ghvae.cli.run import run
from ghvae.cli.serve import serve
from ghvae.cli.sql import sql
from ghvae.cli.status import status
from ghvae.errors import GhvaeError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GhvaeError as error:
            raise click.ClickException("\n".join(map(plain, str(error).split("\n")))) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, since a progress bar replaces it to keep its own line.
        print(prefix + plain(record.getMessage()), file=sys.stderr, flush=True)


@click.group(
    cls=_Commands,
    commands=[demo, run, sql, report, status, serve, init, retrain, rescore, backtest, forget],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ghvae")
def main() -> None:
    """Watch the sentiment of social media posts, and flag the days on which it drifts."""
    logger = logging.getLogger("ghvae")
    if not any(isinstance(handler, _Messages) for handler in logger.handlers):
        logger.addHandler(_Messages())
    logger.setLevel(logging.INFO)
