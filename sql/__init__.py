"""The SQL that builds, checks and queries the tables."""

from pathlib import Path

FOLDER = Path(__file__).parent


def relation(name: str) -> str:
    return (FOLDER / f"{name}.sql").read_text("utf-8")


def checks() -> dict[str, str]:
    """Queries that return offending rows, by name."""
    return {
        path.stem: path.read_text("utf-8") for path in sorted(FOLDER.glob("segments/checks/*.sql"))
    }
