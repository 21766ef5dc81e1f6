"""What a home remembers of its copies."""

from datetime import datetime

from msgspec import Struct, field


class Failure(Struct, frozen=True):
    name: str
    since: datetime
    error: str

    def __str__(self) -> str:
        return (
            f"The copy at {self.name} has been behind since {self.since:%Y-%m-%d %H:%M} UTC, "
            f"and each run tries again. {self.error.rstrip('.')}."
        )


class Copies(Struct, frozen=True):
    home_id: str = ""  # by which a copy knows whose it is
    failing_copies: list[Failure] = field(default_factory=list)
