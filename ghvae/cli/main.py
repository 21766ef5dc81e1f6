"""The command `ghvae`. Each subcommand imports what is heavy only when it runs."""

import importlib
import logging
import os
import pkgutil
import sys
from typing import Any

import click

from ghvae import cli
from ghvae.errors import AlreadyDone, GhvaeError
from ghvae.terminal.output import plain, use_utf8


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        use_utf8()
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        if os.name != "posix":
            raise click.ClickException(
                "ghvae needs Linux or macOS. On Windows, use WSL or infra/compose.yaml."
            )
        try:
            return super().invoke(ctx)
        except AlreadyDone as done:
            click.echo(plain(str(done)))
        except GhvaeError as error:
            raise click.ClickException("\n".join(map(plain, str(error).split("\n")))) from None


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, since a progress bar replaces it to keep its own line.
        print(prefix + plain(record.getMessage()), file=sys.stderr, flush=True)


def _commands() -> list[click.Command]:
    """Each other module of this package holds the command of its name."""
    names = [module.name for module in pkgutil.iter_modules(cli.__path__) if module.name != "main"]
    return [getattr(importlib.import_module(f"ghvae.cli.{name}"), name) for name in names]


@click.group(
    cls=_Commands,
    commands=_commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ghvae")
def main() -> None:
    """Watch the sentiment of social media posts, and flag the days on which it drifts."""
    logger = logging.getLogger("ghvae")
    if not any(isinstance(handler, _Messages) for handler in logger.handlers):
        logger.addHandler(_Messages())
    logger.setLevel(logging.INFO)
