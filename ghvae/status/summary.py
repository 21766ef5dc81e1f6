"""What a run did, for the terminal, and what all runs did since the last summary, for Prefect."""

import re
from collections import Counter
from collections.abc import Sequence

from ghvae.alerts.text import counted
from ghvae.run import Counts, Period, Run
from ghvae.status import current
from ghvae.status.current import Row
from ghvae.store.session import Session

SHOWN = 10  # of each kind; the tables have the rest
PARTIAL = "Partial"  # the state of a run that ended, though something that it did failed

_REJECTED = """
select source, line, reason from rejected_rows where rejected_at >= ?
qualify row_number() over (partition by source order by line) <= ?
order by source, line limit ?
"""


def lines(run: Run) -> list[str]:
    found = _readings(run)
    counts = run.counts if len(run.counts) <= SHOWN else {}
    found += [f"Read     {name}: {_records(count)}" for name, count in counts.items()]
    if len(run.counts) > 1:
        found.append(f"Read     all {len(run.counts):,}: {_records(run.total)}")
    found += [f"Model    {line}" for line in _trainings(run)]
    found.append(f"Scored   {_scored(run.days_scored, len(run.new_events))}")
    with run.home.reading() as db:
        new, still_open = _events(db, [event["event_id"] for event in run.new_events])
        found += [f"Event    {_event_line(event)}" for event in new[:SHOWN]]
        if len(new) > SHOWN:
            found.append(f"         and {len(new) - SHOWN:,} less severe")
        found += [f"Open     {_event_line(event)}" for event in still_open[:SHOWN]]
        found += [f"Today    {line}" for line in _today(current.today(db, run.today))]
        notes = dict.fromkeys([*run.notes, *current.faults(db)])
    return found + [f"Note     {note}" for note in notes]


def markdown(run: Run) -> str:
    """Counts and our own sentences only: a post's text here would be out of `forget`'s reach."""
    period = run.period or run.own_period()
    with run.home.reading() as db:
        new, still_open = _events(db, period.event_ids)
        rejected = db.rows(_REJECTED, [period.since, SHOWN, 5 * SHOWN])
        today = current.today(db, run.today)
        faults = current.faults(db)
    sections = {
        "What failed": _list([_code(problem) for problem in (*period.problems, *faults)], None),
        "What came in": _came_in(period, rejected),
        "What drifted": [
            f"Scored {_scored(period.days_scored, len(new))}.",
            *_list([_event(event) for event in new]),
        ],
        "Still open": _list([_event(event) for event in still_open]),
        "Today so far": _list([_code(line) for line in _today(today)], None),
        "Models": _list(_trainings(run)),
        "Notes": _list([_code(note) for note in run.notes if note not in faults]),
    }
    return "\n\n".join(
        part for title, parts in sections.items() if parts for part in (f"## {title}", *parts)
    )


def verdict(run: Run) -> tuple[str, str]:
    """A name and a message for the run's final state in Prefect."""
    with run.home.reading() as db:
        problems = [*run.problems, *current.faults(db)]
    if problems:
        return PARTIAL, " ".join(problems)
    if run.flow != "retrain":
        stored = counted(run.total.stored, "post")
        scored = _scored(run.days_scored, len(run.new_events))
        return "Completed", f"Stored {stored}, rejected {run.total.rejected:,}; scored {scored}."
    if run.trainings:
        return run.trainings[-1]["verdict"].capitalize(), _trainings(run)[-1].replace("v", "V", 1)
    return "Not trained", " ".join(run.notes) or "No day has come since the last training."


def _readings(run: Run) -> list[str]:
    """Files that were read alike are described once, with the first post of the first."""
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, columns in run.columns.items():
        alike.setdefault(tuple(columns.items()), []).append(name)
    found = []
    for roles, (name, *others) in list(alike.items())[:SHOWN]:
        found.append(f"File     {name}" + f", and {len(others):,} more like it" * bool(others))
        plain = ["; ".join(f"{role}: {origin}" for role, origin in roles)]
        found += [f"           {line}" for line in run.readings.get(name, plain)]
    return found


def _came_in(period: Period, rejected: list[Row]) -> list[str]:
    runs = f"{counted(period.runs, 'run')} since {period.since:%Y-%m-%d %H:%M} UTC"
    if not period.counts:
        return [f"No file or source was read in {runs}."]
    total = sum(period.counts.values(), Counts())
    rows = sorted(period.counts.items(), key=lambda item: -item[1].records)[:SHOWN]
    rows += [("all", total)] * (len(period.counts) > 1)
    parts = [
        f"In {runs}:",
        "| Source | Records | Stored | Repeats | Skipped | Rejected |\n|---|--:|--:|--:|--:|--:|\n"
        + "\n".join(
            f"| {_code(name).replace('|', '/')} | {c.records:,} | {c.stored:,} | {c.repeats:,} "
            f"| {c.skipped.total():,} | {c.rejected:,} |"
            for name, c in rows
        ),
    ]
    if total.rejected:
        places = [
            _code(row["source"]) + f", line {row['line']}" * bool(row["line"]) for row in rejected
        ]
        bad = [f"{at}: {_code(row['reason'])}" for at, row in zip(places, rejected, strict=True)]
        parts += ["The table `rejected_rows` has each bad row.", *_list(bad, None)]
    return parts


def _events(db: Session, new_ids: list[str]) -> tuple[list[Row], list[Row]]:
    """The new events and the other open ones, each with the worst first."""
    known = set(new_ids)
    still_open = [event for event in current.open_events(db) if event["event_id"] not in known]
    return current.events(db, new_ids), still_open


def _event_line(event: Row) -> str:
    return f"{event['topic']}: {event['summary']} ({event['event_id']})"


def _event(event: Row) -> str:
    """A summary may name a term from the posts, so it too is kept from Markdown."""
    summary = re.sub(r"([\\`*_\[\]<>])", r"\\\1", event["summary"])
    return f"{_code(event['topic'])}: {summary} ({_code(event['event_id'])})"


def _today(topics: list[Row]) -> list[str]:
    """A line for each topic that stands out, and one for the others."""
    unusual = [row for row in topics if row["status"] in ("surge", "warning")]
    shown = (topics if len(topics) == 1 else unusual)[:SHOWN]
    found = [f"{row['topic']}: {row['status']}, {_so_far(row)}" for row in shown]
    if rest := Counter(row["status"] for row in topics if row not in shown):
        statuses = ", ".join(f"{count:,} {status}" for status, count in rest.items())
        found.append(f"{'other topics' if shown else 'topics'}: {statuses}")
    return found


def _so_far(row: Row) -> str:
    def against(count: str, expected: int | None) -> str:
        return count if expected is None else f"{count} ({expected:,} expected)"

    posts = against(counted(row["n_posts"], "post"), row["expected_posts"])
    if row["n_negative"] is None:
        return posts
    negative = against(f"{row['n_negative']:,} negative", row["expected_negative"])
    return f"{posts}, {negative}"


def _records(counts: Counts) -> str:
    reasons = ", ".join(f"{n:,} {reason}" for reason, n in counts.skipped.most_common())
    return (
        f"{counts.records:,} records = {counts.stored:,} stored + {counts.repeats:,} repeats + "
        f"{counts.skipped.total():,} skipped{f' ({reasons})' if reasons else ''} + "
        f"{counts.rejected:,} rejected"
    )


def _scored(days: int, events: int) -> str:
    return f"{counted(days, 'topic-day')}, with {counted(events, 'new event')}"


def _trainings(run: Run) -> list[str]:
    return [
        f"version {row['model_version']}, trained through {row['trained_through']}: "
        f"{row['verdict']}" + (f". {row['reason']}" if row is run.trainings[-1] else "")
        for row in run.trainings
    ]


def _list(items: Sequence[str], most: int | None = SHOWN) -> list[str]:
    """A Markdown list, as one part or none."""
    shown = list(items[:most])
    if len(items) > len(shown):
        shown.append(f"and {len(items) - len(shown):,} more")
    return ["\n".join(f"- {item}" for item in shown)] if shown else []


def _code(text: str) -> str:
    """Users' text as a code span, in which Markdown neither links nor formats."""
    return "`" + re.sub(r"[`\s]+", " ", text).strip() + "`"
