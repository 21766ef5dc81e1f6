"""What a run did, for the terminal, and what all runs did since the last summary, for Prefect."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from ghvae import sql
from ghvae.alerts.text import counted
from ghvae.errors import without_secrets
from ghvae.run import Counts, Period, Run
from ghvae.status import current
from ghvae.status.current import Row
from ghvae.store.session import Session

SHOWN = 10  # of each kind; the tables have the rest
PARTIAL = "Partial"  # the state of a run that ended, though something that it did failed
_QUOTED = re.compile(r"""(?P<advice>`\w+ = [^`]*`)|(?<!\w)(['"])(?:\\.|(?!\2).)*(?:\2|$)""")
_REASONS = "select source, line, reason from rejected_rows"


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
        found += [f"Ongoing  {_event_line(event)}" for event in still_open[:SHOWN]]
        found += [f"Today    {line}" for line in _today(current.today(db, run.today))]
        notes = dict.fromkeys([*run.notes, *current.faults(db)])
    return found + [f"Note     {note}" for note in notes]


def markdown(run: Run) -> str:
    """Counts, names and our own sentences only: a post's words would be out of `forget`'s reach."""
    period = run.period or run.own_period()
    with run.home.reading() as db:
        new, still_open = _events(db, period.event_ids)
        rejected = db.rows(sql.relation("status/rejected"), {"since": period.since, "most": SHOWN})
        today = current.today(db, run.today)
        faults = current.faults(db)
    # Only their first sentences, since their advice is out of date.
    earlier = [text.partition(". ")[0] for text in period.problems if text not in run.problems]
    sections = {
        "What failed": _list([*map(_message, (*run.problems, *faults))], None),
        "What failed in earlier runs, and not in this one": _list([*map(_message, earlier)], None),
        "What came in": _came_in(run, period, rejected),
        "What drifted": [
            f"Scored {_scored(period.days_scored, len(new))}.",
            *_list([_event(run, event) for event in new]),
        ],
        "Still open": _list([_event(run, event) for event in still_open]),
        "Today so far": _list([_code(line) for line in _today(today)], None),
        "Models": _list(_trainings(run)),
        "Notes": _list([_message(note) for note in run.notes if note not in faults]),
    }
    return "\n\n".join(
        part for title, parts in sections.items() if parts for part in (f"## {title}", *parts)
    )


def verdict(run: Run) -> tuple[str, str]:
    """A name and a message for the run's final state in Prefect."""
    with run.home.reading() as db:
        if problems := [*run.problems, *current.faults(db)]:
            return PARTIAL, " ".join(problems)
        if run.flow == "retrain" and not run.trainings:
            return "Not trained", _why_not_trained(db)
    if run.flow == "retrain":
        return run.trainings[-1]["verdict"].capitalize(), _trainings(run)[-1].replace("v", "V", 1)
    stored = counted(run.total.stored, "post")
    scored = _scored(run.days_scored, len(run.new_events))
    return "Completed", f"Stored {stored}, rejected {run.total.rejected:,}; scored {scored}."


def without_quotes(message: str) -> str:
    """Our messages show posts and cells only in quotes, or below their first line."""
    first_line = without_secrets(message).partition("\n")[0]
    return _QUOTED.sub(lambda found: found["advice"] or "…", first_line)


def _why_not_trained(db: Session) -> str:
    built = db.value("select max(built_through) from topics")
    trained = db.value("select max(trained_through) from models")
    if built and trained and built <= trained:
        return f"No day has come since the last training, through {trained}."
    return "The home has too few days with enough posts to train on."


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


def _came_in(run: Run, period: Period, rejected: list[Row]) -> list[str]:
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
            f"| {_cell(_source(run, name))} | {c.records:,} | {c.stored:,} | {c.repeats:,} "
            f"| {c.skipped.total():,} | {c.rejected:,} |"
            for name, c in rows
        ),
    ]
    if total.rejected:
        bad = [f"{_source(run, row['source'])}: {_bad_rows(row)}" for row in rejected]
        parts += [f"To see why rows were rejected: {_command(run, 'sql', _REASONS)}", *_list(bad)]
    return parts


def _source(run: Run, name: str) -> str:
    """A folder's file is stored under the source's name, which looks like a path and is none."""
    for source in run.settings.sources:
        if name.startswith(prefix := f"{source.label}/"):
            return f"{_code(name.removeprefix(prefix))} of {_code(source.label)}"
    return _code(name)


def _bad_rows(row: Row) -> str:
    numbers = ", ".join(str(line) for line in row["first_lines"] or ())
    return counted(row["n_rows"], "row") + f" (line {numbers})" * bool(numbers)


def _events(db: Session, new_ids: list[str]) -> tuple[list[Row], list[Row]]:
    """The new events and the other open ones, each with the worst first."""
    known = set(new_ids)
    still_open = [event for event in current.open_events(db) if event["event_id"] not in known]
    return current.events(db, new_ids), still_open


def _event_line(event: Row) -> str:
    return f"{event['topic']}, {event['state']}: {event['summary']} ({event['event_id']})"


def _event(run: Run, event: Row) -> str:
    """Its title and summary are in the posts' words, so a command stands in for them."""
    facts = ", ".join(filter(None, (event[name] for name in ("kind", "direction", "state"))))
    explain = _command(run, "explain", event["topic"], str(event["detected_on"]))
    return f"{_code(event['topic'])}: {facts} ({_code(event['event_id'])}). See {explain}"


def _today(topics: list[Row]) -> list[str]:
    """A line for each topic that stands out, and one for the others."""
    unusual = [row for row in topics if row["status"] in ("surge", "incident", "warning")]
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


def _message(text: str) -> str:
    return _code(without_quotes(text))


def _command(run: Run, name: str, *arguments: str) -> str:
    no_flags = ["--"] * arguments[0].startswith("-")
    return _code(shlex.join(["ghvae", name, "--home", str(run.home.path), *no_flags, *arguments]))


def _code(text: str) -> str:
    """Users' text as a code span, in which Markdown neither links nor formats."""
    text = re.sub(r"[^\S ]+", " ", text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"


def _cell(text: str) -> str:
    return text.replace("|", r"\|")
