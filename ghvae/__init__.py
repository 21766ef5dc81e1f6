"""A monitor of sentiment drift in social media."""

from typing import TYPE_CHECKING, Any

from ghvae.errors import GhvaeError

if TYPE_CHECKING:
    from ghvae.api.detect import detect

__all__ = ["GhvaeError", "detect"]


def __getattr__(name: str) -> Any:
    # `detect` needs torch, which the quick commands must not wait for.
    if name == "detect":
        from ghvae.api.detect import detect

        return detect
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
