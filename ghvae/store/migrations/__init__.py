"""Every migration of a home: one module each, with `FORMAT` and `migrate(db)`.

`FORMAT` is the first format that has the change. The first writer to hold an older home runs all
that it lacks in one commit, so a kill leaves the old home or the new one. A new table or column
needs no migration: it reads as empty, or NULL, until something fills it.
"""

import importlib
import pkgutil

from ghvae.store.manifest import FORMAT
from ghvae.store.transaction import Transaction


def migrate(db: Transaction) -> None:
    modules = [
        importlib.import_module(f"{__name__}.{found.name}")
        for found in pkgutil.iter_modules(__path__)
    ]
    for module in sorted(modules, key=lambda module: (module.FORMAT, module.__name__)):
        if db.manifest.format < module.FORMAT:
            module.migrate(db)
    db.manifest.format = FORMAT
