"""Every table of a home. Each subject declares its own, in a module called `tables`."""

import importlib
from pathlib import Path

from ghvae.store.schema import Table

_PACKAGE = Path(__file__).parents[1]
_MODULES = [
    ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)
    for pattern in ("*/tables.py", "*/*/tables.py")
    for path in sorted(_PACKAGE.glob(pattern))
]

TABLES = {
    table.name: table
    for module in _MODULES
    for table in vars(importlib.import_module(module)).values()
    if isinstance(table, Table)
}
