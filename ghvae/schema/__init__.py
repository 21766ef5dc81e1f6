"""Every table and column, declared once. A `Table` in any module here is part of a home."""

import importlib
import pkgutil

from ghvae.schema.column import Table

TABLES = {
    table.name: table
    for module in pkgutil.iter_modules(__path__)
    for table in vars(importlib.import_module(f"{__name__}.{module.name}")).values()
    if isinstance(table, Table)
}
