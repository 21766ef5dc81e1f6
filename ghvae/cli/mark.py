"""`ghvae mark`."""

from pathlib import Path

import click

from ghvae.errors import InputError
from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain

MAX_NOTE_CHARACTERS = 10_000
EFFECTS = {
    "real": "its days are never learned as ordinary",
    "false-alarm": "its days rejoin the ordinary ones",
    "expected": "its days are never learned as ordinary",
    "none": "the monitor decides again whether its days are ordinary",
}


@click.command()
@click.argument("event_id")
@click.argument("finding", type=click.Choice(list(EFFECTS), case_sensitive=False))
@home_option
@click.option("--note", help="What you found. Without it, an earlier note stays.")
@click.option("--dry-run", is_flag=True, help="Show the event and the effect; write nothing.")
def mark(event_id: str, finding: str, home: Path, note: str | None, dry_run: bool) -> None:
    """Record what an event was, and score the days after it again.

    A false alarm's days rejoin the ordinary ones; those of a real or expected event never do.
    `none` removes the mark and its note.
    """
    from ghvae.store.home import Home

    if note and len(note) > MAX_NOTE_CHARACTERS:
        raise InputError(f"A note has at most {MAX_NOTE_CHARACTERS:,} characters.")
    if note and finding == "none":
        raise InputError("A note needs a mark: real, false-alarm or expected.")
    Home(home).require()

    from ghvae.detection.events.mark import find_event, mark_event
    from ghvae.flows.runs import command

    with Home(home).reading() as db:
        event = find_event(db, event_id)
    notes: list[str] = []
    if not dry_run:
        with command(home, "mark") as run:
            text = note and note.encode(errors="replace").decode()
            mark_event(run, event_id, None if finding == "none" else finding, text)
        notes = run.notes
    click.echo(plain(f"{event['event_id']} in {event['topic']}: {event['summary']}"))
    verb = "It would be" if dry_run else "It is now"
    state = "unmarked" if finding == "none" else f"marked {finding}"
    before = f" (it was {event['mark']})" if event["mark"] not in (None, finding) else ""
    effect = "" if event["event_kind"] == "trend" else f", so {EFFECTS[finding]}"
    if event["event_kind"] in ("shift", "ramp") and finding in ("real", "expected"):
        effect += ", except as a new normal that has lasted"
    for line in (f"{verb} {state}{before}{effect}.", *notes):
        click.echo(plain(line))
