"""Failures that a user can fix. The command line prints them without a traceback."""

import re


class GhvaeError(Exception):
    """The message names the cause and the fix."""


class SettingsError(GhvaeError):
    """A setting is unknown or has an unusable value."""


class InputError(GhvaeError):
    """A file or table of posts cannot be read as it is."""


class AlreadyDone(InputError):
    """An interrupted run of this very command had made its change. That is no failure."""


class SourceError(GhvaeError):
    """A live source could not be polled."""


class HomeError(GhvaeError):
    """The home cannot be opened or written."""


class CheckError(GhvaeError):
    """A data check found offending rows, so the build was not kept."""


class TrackingError(GhvaeError):
    """MLflow cannot be reached, or disagrees with the home."""


def without_secrets(text: str) -> str:
    """A library's message, less the users, passwords and queries of the addresses in it."""
    return re.sub(r"(://\S*?)\?\S+", r"\1", re.sub(r"(?<=://)\S*@", "", text))
