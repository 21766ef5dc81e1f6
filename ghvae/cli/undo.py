"""`ghvae undo`."""

from pathlib import Path

import click

from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.command()
@click.argument("import_id")
@home_option
@click.option("--dry-run", is_flag=True, help="Show what it would touch; write nothing.")
def undo(import_id: str, home: Path, dry_run: bool) -> None:
    """Take an import back, as if it had never been. Its file may be loaded again.

    The table `imports` lists them. Posts that another import also brought stay.
    """
    from ghvae.store.home import Home

    Home(home).require()

    from ghvae.flows.runs import command
    from ghvae.ingest.copies import listed, outside_the_home
    from ghvae.ingest.undo import preview, undo_import

    if dry_run:
        with Home(home).reading() as db:
            undone = preview(db, import_id)
    else:
        with command(home, "undo", import_id) as run:
            undone = undo_import(run, import_id)
    lines = [
        f"{'Would take' if dry_run else 'Took'} back import {import_id}, of {undone.source}.",
        f"Posts removed: {undone.removed:,}",
    ]
    if undone.staying:
        lines.append(f"Posts that stay, since another import also brought them: {undone.staying:,}")
    if undone.reverted:
        lines.append(f"Posts that lose what it edited or filled in: {undone.reverted:,}")
    lines += listed("Topics", undone.topics)
    if undone.trained_since:
        lines.append(
            "Models trained since then stay. `ghvae retrain` trains one without these posts."
        )
    click.echo("\n".join(map(plain, lines + outside_the_home(home))))
