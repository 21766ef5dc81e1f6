"""`ghvae rescore`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from ghvae.config import Settings, load_settings
from ghvae.server.orchestrate import finish
from ghvae.terminal.options import export, flags, home_option
from ghvae.terminal.output import plain, write_table

SETTINGS = ("false_alarm_rate", "min_posts")


@click.command()
@home_option
@click.option("--topic", "topics", multiple=True, help="Only this topic; may be repeated.")
@click.option("--scorer", help="Score the text with this. A topic with labels must be named.")
@click.option("--dry-run", is_flag=True, help="Show what would be rewritten; write nothing.")
@flags(Settings, *SETTINGS)
def rescore(
    home: Path, topics: tuple[str, ...], scorer: str | None, dry_run: bool, **given: Any
) -> None:
    """Compute everything again from the stored posts, after a change of settings or scorer.

    Text is scored again where its scorer or its topic's keywords changed. Marks and exclusions
    stay.
    """
    from ghvae.flows.runs import command
    from ghvae.ingest.rescore import rescore_posts
    from ghvae.sentiment.scorers import check_scorer
    from ghvae.store.home import Home

    export(given, *SETTINGS)
    Home(home).require()
    check_scorer(scorer or load_settings(home).scorer, home)
    if dry_run:
        _show_plan(home, topics, scorer)
        return
    with command(home, "rescore") as run:
        plan = rescore_posts(run, topics, scorer)
    for new, count in sorted(Counter(str(new) for _, new in plan.changes.values()).items()):
        click.echo(plain(f"Scorer   {new}, now for {count:,} more topic{'s' * (count != 1)}"))
    finish(run)


def _show_plan(home: Path, topics: tuple[str, ...], scorer: str | None) -> None:
    from ghvae.ingest.rescore import plan_rescore
    from ghvae.store.home import Home
    from ghvae.store.session import Days

    settings = load_settings(home)
    with Home(home).reading() as db:
        plan = plan_rescore(db, home, settings, topics, scorer)
        gone = Counter(topic for topic, _ in plan.without_text)
        zone = db.load(Days).timezone or settings.timezone
    rows = []
    for topic, posts, days, _ in plan.sizes.iter_rows():
        change = plan.changes.get(topic)
        sentiment = f"from {change[0]} to {change[1]}" if change else "stays"
        if topic in plan.names:
            sentiment += f"; masks {', '.join(sorted(plan.names[topic]))}"
        if gone[topic]:
            sentiment += f"; stays on {gone[topic]:,} days whose text is gone"
        rows.append((topic, posts, days, sentiment))
    write_table(("topic", "posts", "days", "sentiment"), rows)
    if zone != settings.timezone:
        click.echo(f"Days would move from {zone} to {settings.timezone}, unless --topic is given.")
    click.echo("Their drift scores and events would be worked out again. Nothing was changed.")
