"""The columns that the user's flags name."""

from collections.abc import Sequence

from ghvae.errors import InputError
from ghvae.readers.fields.names import MAX_NAME_CHARACTERS, USUAL, ranks
from ghvae.readers.fields.vocabulary import squash
from ghvae.readers.options import ReadOptions


def flagged(options: ReadOptions) -> dict[str, str]:
    """The column that the user gave for each role."""
    roles = ("id", "time", "text", "topic", "author", "score", "label", "url", "reach", "watch")
    return {role: name for role in roles if (name := getattr(options, f"{role}_column"))}


def meant(wanted: str, columns: Sequence[str]) -> list[str]:
    """The columns that a flag may mean. A nested field goes by its path, or by the end of it."""
    if wanted in columns:
        return [wanted]
    if alike := [name for name in columns if squash(name) == squash(wanted) != ""]:
        return alike[:1]
    inner = [name for name in columns if name.casefold().endswith("." + wanted.casefold())]
    # The path may also start at the envelope, as in `reviews.voted_up`.
    outer = [name for name in columns if wanted.endswith("." + name)]
    return inner or sorted(outer, key=len)[-1:]


def resolve(role: str, wanted: str, columns: Sequence[str]) -> str:
    """The column that a flag means."""
    found = meant(wanted, columns)
    if len(found) > 1:
        raise InputError(
            f"--{role}-column {wanted} may mean {' or '.join(map(repr, found[:5]))}. "
            "Give the whole path."
        )
    if not found:
        raise InputError(f"it has no column {wanted!r} for --{role}-column. {listed(columns)}")
    return found[0]


def resolve_all(role: str, wanted: str, columns: Sequence[str]) -> tuple[str, ...]:
    """The text may be several columns, as in `pros+cons`."""
    is_joined = role == "text" and wanted not in columns
    parts = map(str.strip, wanted.split("+")) if is_joined else [wanted]
    return tuple(resolve(role, part, columns) for part in parts)


def header_likeness(cells: Sequence[str], options: ReadOptions) -> int:
    """How many roles these cells would name as a header. The time, which all need, counts twice."""
    roles = roles_named(cells, options) - {"zone", "url", "verdict", "product"}
    return len(roles) + ("time" in roles)


def roles_named(cells: Sequence[str], options: ReadOptions, weakest: int = USUAL) -> set[str]:
    headings = [
        cell for cell in cells if 0 < len(cell) <= MAX_NAME_CHARACTERS and not cell.isdigit()
    ]
    named = {role for one in headings for role, rank in ranks(one).items() if rank <= weakest}
    return (named - {"clock"}) | {
        role for role, wanted in flagged(options).items() if meant(wanted, headings)
    }


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in columns[:40])
    return f"Its columns are {shown}{', and more' if len(columns) > 40 else ''}."
