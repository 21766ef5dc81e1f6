"""What a run did, for the terminal and for Prefect's summary artifact."""

import re
from typing import Any

from ghvae.steps.run import Counts, Run

SHOWN = 10  # sources and events; the tables have the rest


def lines(run: Run) -> list[str]:
    found = []
    for mapping in {tuple(columns.items()): None for columns in run.columns.values()}:
        found.append("Columns  " + "; ".join(f"{role}: {origin}" for role, origin in mapping))
    counts = run.counts if len(run.counts) <= SHOWN else {}
    found += [f"Read     {name}: {_counted(count)}" for name, count in counts.items()]
    if len(run.counts) > 1:
        found.append(f"Read     all {len(run.counts):,}: {_counted(run.total)}")
    found += [f"Model    {line}" for line in _trainings(run)]
    found.append(f"Scored   {_scored(run)}")
    found += [f"Event    {line}" for line in _events(run)]
    return found


def markdown(run: Run) -> str:
    """Counts and our own sentences only: a post's text here would be out of `forget`'s reach."""
    parts = ["## What came in"]
    if run.counts:
        rows = [*list(run.counts.items())[:SHOWN]]
        rows += [("all", run.total)] * (len(run.counts) > 1)
        parts.append(
            "| Source | Records | Stored | Repeats | Skipped | Rejected |\n"
            "|---|--:|--:|--:|--:|--:|\n"
            + "\n".join(
                f"| {_code(name).replace('|', '/')} | {c.records:,} | {c.stored:,} | {c.repeats:,} "
                f"| {c.skipped.total():,} | {c.rejected:,} |"
                for name, c in rows
            )
        )
    else:
        parts.append("No file or source was read.")
    if run.total.rejected:
        parts.append("The table `rejected_rows` has each bad row, with its line and reason.")
    parts += ["## What drifted", f"Scored {_scored(run)}."]
    parts += [f"- {_code(event['topic'])}: {event['summary']}" for event in _latest(run)]
    if trainings := _trainings(run):
        parts += ["## Models", *(f"- {line}" for line in trainings)]
    if run.problems:
        parts += ["## What failed", *(f"- {_code(problem)}" for problem in run.problems)]
    return "\n\n".join(parts)


def _counted(counts: Counts) -> str:
    reasons = ", ".join(f"{n:,} {reason}" for reason, n in counts.skipped.most_common())
    return (
        f"{counts.records:,} records = {counts.stored:,} stored + {counts.repeats:,} repeats + "
        f"{counts.skipped.total():,} skipped{f' ({reasons})' if reasons else ''} + "
        f"{counts.rejected:,} rejected"
    )


def _scored(run: Run) -> str:
    events = len(run.new_events)
    return (
        f"{run.days_scored:,} topic-day{'s' * (run.days_scored != 1)}, "
        f"with {events:,} new event{'s' * (events != 1)}"
    )


def _trainings(run: Run) -> list[str]:
    return [
        f"version {row['model_version']}, trained through {row['trained_through']}: "
        f"{row['verdict']}" + (f". {row['reason']}" if row is run.trainings[-1] else "")
        for row in run.trainings
    ]


def _latest(run: Run) -> list[dict[str, Any]]:
    return sorted(run.new_events, key=lambda event: (event["detected_on"], event["topic"]))[::-1][
        :SHOWN
    ]


def _events(run: Run) -> list[str]:
    return [f"{event['topic']}: {event['summary']}" for event in _latest(run)]


def _code(text: str) -> str:
    """Users' text as a code span, in which Markdown neither links nor formats."""
    return "`" + re.sub(r"[`\s]+", " ", text).strip() + "`"
