"""Late imports."""

from __future__ import annotations

import importlib


def import_children(package: str) -> None:
    """Imports every module of a package, for what they register."""
    import pkgutil  # noqa: PLC0415 - most programs never get here

    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")
