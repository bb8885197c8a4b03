"""The APIs of both TensorFlow generations: `v1`, and `v2`, which is `scopes` itself."""

import sys
from typing import Any

from scopes.compat import v1

__all__ = ["v1"]


def __getattr__(name: str) -> Any:
    if name == "v2":
        return sys.modules["scopes"]
    raise AttributeError(f"scopes.compat has no {name!r}")
