"""What a person can change from a page. Each is its command's operation, and names its inverse."""

import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ghvae.config import load_settings, settings_from
from ghvae.detection.events.mark import find_event, mark_event
from ghvae.errors import InputError
from ghvae.exclusions.rules import excluded_by
from ghvae.exclusions.settings import Exclusion
from ghvae.flows.runs import command
from ghvae.ingest.preview import require_topics
from ghvae.server.live.jobs import Outcome
from ghvae.settings_file import add_entry, remove_entries
from ghvae.store.home import Home
from ghvae.themes import corrections

Form = Mapping[str, str]

MARKS = {"real": "real", "false-alarm": "a false alarm", "expected": "expected"}
MAX_NOTE = 10_000
_KEYS = {"follow": "title", "exclude": "name"}  # that tells a section's entries apart


def chosen_action(home: Path, name: str, form: Form) -> Callable[[], Outcome]:
    theme = form.get("theme", "")
    actions: dict[str, Callable[[], Outcome]] = {
        "mark": lambda: mark(home, form.get("event", ""), form.get("mark"), form.get("note")),
        "rename": lambda: rename(home, theme, form.get("title")),
        "mute": lambda: mute(home, theme, True),
        "unmute": lambda: mute(home, theme, False),
        "merge": lambda: merge(home, theme, form.get("into", "")),
        "unmerge": lambda: unmerge(home, theme),
        "follow": lambda: add(home, "follow", [_followed(form)]),
        "unfollow": lambda: remove(home, "follow", form.get("title", "")),
        "exclude": lambda: add(home, "exclude", [_entry(exclusion_of(home, form))]),
        "unexclude": lambda: remove(home, "exclude", form.get("rule_name", "")),
    }
    if name not in actions:
        raise InputError(f"There is no action {name!r}.")
    return actions[name]


def mark(home: Path, event_id: str, finding: str | None, note: str | None) -> Outcome:
    if finding and finding not in MARKS:
        raise InputError(f"A mark is one of {', '.join(MARKS)}.")
    if len(note or "") > MAX_NOTE:
        raise InputError(f"A note has at most {MAX_NOTE:,} characters.")
    with command(home, "mark") as run:
        with run.home.reading() as db:
            before = find_event(db, event_id)
        mark_event(run, event_id, finding or None, note)
    told = f"The event is marked {MARKS[finding]}." if finding else "The event is unmarked."
    undo = partial(mark, home, event_id, before["mark"], before["note"] or "")
    return Outcome([told, *run.notes], undo)


def rename(home: Path, theme_id: str, title: str | None) -> Outcome:
    with command(home, "themes") as run:
        with run.home.reading() as db:
            before = corrections.find_theme(db, theme_id)
        theme = corrections.rename_theme(run, theme_id, title)
    undo = partial(rename, home, theme_id, before["title"] if before["renamed"] else None)
    return Outcome([f"The theme is now called “{theme['title']}”.", *run.notes], undo)


def mute(home: Path, theme_id: str, muted: bool) -> Outcome:
    with command(home, "themes") as run:
        theme = corrections.mute_theme(run, theme_id, muted)
    told = f"“{theme['title']}” is {'muted' if muted else 'no longer muted'}."
    return Outcome([told, *run.notes], partial(mute, home, theme_id, not muted))


def merge(home: Path, theme_id: str, into: str) -> Outcome:
    with command(home, "themes") as run:
        target = corrections.merge_themes(run, theme_id, into)
    told = f"Its posts now count in “{target['title']}”."
    return Outcome([told, *run.notes], partial(unmerge, home, theme_id))


def unmerge(home: Path, theme_id: str) -> Outcome:
    with command(home, "themes") as run:
        with run.home.reading() as db:
            targets = db.rows("from theme_corrections where theme_id = ?", [theme_id])
        corrections.unmerge_theme(run, theme_id)
    undo = partial(merge, home, theme_id, targets[0]["merged_into"])
    return Outcome(["The merge is taken back.", *run.notes], undo)


def add(home: Path, section: str, entries: list[dict[str, Any]]) -> Outcome:
    """Add entries of one name to ghvae.toml, and apply them. Those that fail do not stay."""
    key = _KEYS[section]
    name = entries[0][key]
    for entry in entries:
        require_topics(Home(home), entry.get("topics", []))
    if _entries(home, section, name):
        raise InputError(f"The {key} {name!r} is taken. Choose another.")
    with Home(home).locked():  # so that no run starts with only the setting changed
        try:
            for entry in entries:
                add_entry(home, section, entry)
            notes = _apply(home, section)
        except Exception:
            remove_entries(home, section, key, name)
            raise
    told = f"“{name}” is followed." if section == "follow" else f"The rule “{name}” is added."
    return Outcome([told, *notes], partial(remove, home, section, name))


def remove(home: Path, section: str, name: str) -> Outcome:
    if not (entries := _entries(home, section, name)):
        raise InputError(f"ghvae.toml has no [[{section}]] {name!r}.")
    remove_entries(home, section, _KEYS[section], name)
    lines = [f"“{name}” is removed.", *_apply(home, section)]
    return Outcome(lines, partial(add, home, section, entries))


def exclusion_of(home: Path, form: Form) -> Exclusion:
    """From a form's fields, or from its `rule` as ghvae.toml would have it."""
    fields = {"name": form.get("name", "").strip(), **_lists(form, "words", "authors", "topic")}
    try:
        given = tomllib.loads(form["rule"]).get("exclude") if "rule" in form else [fields]
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The rule is not valid TOML: {error}") from None
    if not isinstance(given, list) or len(given) != 1:
        raise InputError("Give one [[exclude]] rule.")
    (rule,) = settings_from({"exclude": given}).exclude
    excluded_by([rule])  # refuses a bad pattern
    require_topics(Home(home), rule.topics)
    return rule


def _apply(home: Path, section: str) -> list[str]:
    with command(home, section) as run:
        pass  # every build brings the results into line with the settings
    return run.notes


def _followed(form: Form) -> dict[str, Any]:
    given = {"title": form.get("title", "").strip(), **_lists(form, "has", "like", "topic")}
    return _entry(*settings_from({"follow": [given]}).follow)


def _lists(form: Form, *fields: str) -> dict[str, list[str]]:
    keys = {"has": "words", "topic": "topics"}
    lines = {keys.get(field, field): form.get(field, "").splitlines() for field in fields}
    return {key: [line.strip() for line in own if line.strip()] for key, own in lines.items()}


def _entries(home: Path, section: str, name: str) -> list[dict[str, Any]]:
    entries = map(_entry, getattr(load_settings(home), section))
    return [entry for entry in entries if entry[_KEYS[section]] == name]


def _entry(setting: msgspec.Struct) -> dict[str, Any]:
    given = msgspec.to_builtins(setting).items()
    return {key: value for key, value in given if value not in (None, [])}
