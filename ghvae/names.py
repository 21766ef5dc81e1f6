"""Answer a mistyped topic or id with the one that was probably meant."""

import difflib
from collections.abc import Iterable

from ghvae.errors import InputError


def nearest(given: str, known: Iterable[str]) -> str | None:
    """The one name that begins as given, else the most alike. None only if nothing is known."""
    folded = {name.casefold(): name for name in sorted(known)}
    wanted = given.strip().casefold()
    longer = [key for key in folded if key.startswith(wanted)]
    close = longer if len(longer) == 1 else difflib.get_close_matches(wanted[:200], folded, 1, 0)
    return folded[close[0]] if close else None


def unknown(kind: str, given: str, known: Iterable[str]) -> InputError:
    """The error to raise for a name of this kind, such as "topic", that does not exist."""
    close = nearest(given, known)
    advice = f"The nearest is {close!r}." if close else f"This home has no {kind} yet."
    return InputError(f"There is no {kind} {given!r}. {advice}")
