"""`ghvae backtest`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from ghvae.cli.sql import WRITERS
from ghvae.terminal.options import home_option

SHARES = ("caught", "false_alarms", "caught_at_equal_alarms")
BUDGETS_NOTE = """
alarms counts your real incidents too, so per_topic_year can exceed the budget.
Events that you have marked add a column for each mark: how many of them would have been raised.
To change the budget, set alarms_per_year in ghvae.toml."""
PLANTED_NOTE = """
size is in sentiment units, and days_late is the median among the changes caught.
false_alarms is the share of untouched days flagged, so it counts your real events too.
caught_at_equal_alarms moves each threshold to flag as many of those days as ghvae does."""


@click.command()
@home_option
@click.option("--topic", "topics", multiple=True, help="Only this topic; may be repeated.")
@click.option(
    "--size",
    type=click.FloatRange(0, 100, min_open=True),
    default=3.0,
    show_default=True,
    help="The size of a change, in deviations of an ordinary day.",
)
@click.option("--budgets", is_flag=True, help="Only what each budget would have raised.")
@click.option(
    "--incidents",
    type=click.Path(exists=True, path_type=Path),
    help="Only how dated incidents are caught and named: a CSV file of the home's incidents, or a "
    "folder with incidents.csv and files of posts, which are loaded into a temporary home.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(WRITERS)),
    default="table",
    help="How to print the result.",
)
def backtest(
    home: Path,
    topics: tuple[str, ...],
    size: float,
    budgets: bool,
    incidents: Path | None,
    form: str,
) -> None:
    """Show what each budget would have raised in your history, and what planted changes are caught.

    A table shows both. CSV and JSON hold the planted changes, with --budgets the budgets, and with
    --incidents a row for each detector.
    """
    from ghvae.evaluation.history import backtest_budgets, backtest_home
    from ghvae.store.home import Home

    if incidents:
        if budgets:
            raise click.UsageError("Give --budgets or --incidents, not both.")
        each, detectors = _dated_incidents(home, topics, incidents)
        if form == "table":
            _write(form, each)
            click.echo()
        _write(form, detectors)
        return
    if form != "table":
        if budgets:
            _write(form, backtest_budgets(Home(home), topics))
        else:
            _write(form, backtest_home(Home(home), topics, size))
        return
    _write(form, [_budget_row(row) for row in backtest_budgets(Home(home), topics)])
    click.echo(BUDGETS_NOTE, err=True)
    if budgets:
        return
    rows = backtest_home(Home(home), topics, size)
    click.echo()
    _write(form, [row | {name: f"{row[name]:6.1%}" for name in SHARES} for row in rows])
    click.echo(PLANTED_NOTE, err=True)


def _dated_incidents(
    home: Path, topics: tuple[str, ...], path: Path
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    from ghvae.errors import InputError
    from ghvae.evaluation.dated import read_periods
    from ghvae.evaluation.history import backtest_incidents
    from ghvae.flows.pipeline import run_stages
    from ghvae.flows.runs import running
    from ghvae.store.home import Home

    dated = path / "incidents.csv" if path.is_dir() else path
    unsure = dated.with_name("unsure.csv")
    periods = read_periods(dated), read_periods(unsure) if unsure.exists() else []
    if not path.is_dir():
        return backtest_incidents(Home(home), topics, *periods)
    files = sorted(set(filter(Path.is_file, path.glob("[!.]*"))) - {dated, unsure})
    if not files:
        raise InputError(f"{path} has no file of posts beside {dated.name}.")
    with TemporaryDirectory() as folder, running(folder, "daily") as run:
        paths = list(map(str, files))
        run_stages(run, ("ingest", "build", "adopt", "train", "score_days"), paths=paths)
        return backtest_incidents(run.home, topics, *periods)


def _write(form: str, rows: list[dict[str, Any]]) -> None:
    WRITERS[form](list(rows[0]), [list(row.values()) for row in rows])


def _budget_row(row: dict[str, Any]) -> dict[str, Any]:
    """Each mark that some event has becomes one column, such as `real`: 3 of 4."""
    shown = {name: cell for name, cell in row.items() if not name.endswith(("_marked", "_raised"))}
    marks = [name.removesuffix("_marked") for name in row if name.endswith("_marked") and row[name]]
    return {
        **shown,
        "in_use": "yes" if row["in_use"] else "",
        "per_topic_year": round(row["per_topic_year"], 1),
        **{mark: f"{row[f'{mark}_raised']} of {row[f'{mark}_marked']}" for mark in marks},
    }
