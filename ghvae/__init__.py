"""A monitor of sentiment drift in social media."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ghvae.errors import GhvaeError

if TYPE_CHECKING:
    from ghvae.api.detect import detect
    from ghvae.api.monitor import monitor
    from ghvae.api.results import open_home as open  # noqa: F401

# `open` is public too, but `import *` must not hide the builtin.
__all__ = ["GhvaeError", "detect", "monitor"]

# They are imported on first use, since the quick commands must not wait for them.
_FUNCTIONS = {
    "detect": ("ghvae.api.detect", "detect"),
    "monitor": ("ghvae.api.monitor", "monitor"),
    "open": ("ghvae.api.results", "open_home"),
}


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, function = _FUNCTIONS[name]
    return getattr(import_module(module), function)


def __dir__() -> list[str]:
    return sorted({*globals(), *_FUNCTIONS})
