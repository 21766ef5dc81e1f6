"""Where a home keeps its own scorers: scorers/NAME/VERSION.safetensors, each written once."""

import re
from pathlib import Path

from ghvae.errors import SettingsError

FOLDER = "scorers"
SUFFIX = ".safetensors"


def check_name(name: str) -> None:
    # Lower case only, since some disks would take Bank and bank for one folder.
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise SettingsError(
            f"{name!r} cannot name a scorer. Use up to 64 lower-case letters, digits, - and _."
        )


def path(home: Path, name: str, version: int) -> Path:
    check_name(name)
    return home / FOLDER / name / f"{version}{SUFFIX}"


def versions(home: Path, name: str) -> list[int]:
    files = path(home, name, 1).parent.glob(f"*{SUFFIX}")
    return sorted(int(file.stem) for file in files if file.stem.isdecimal())


def names(home: Path) -> list[str]:
    return sorted({file.parent.name for file in (home / FOLDER).glob(f"*/[0-9]*{SUFFIX}")})


def newest(home: Path, name: str) -> int:
    if found := versions(home, name):
        return found[-1]
    others = ", ".join(f"own:{other}" for other in names(home))
    raise SettingsError(
        f"The home at {home} has no scorer own:{name}{f', only {others}' if others else ''}. "
        f"Learn it with `ghvae scorer train {name} FILE`."
    )
