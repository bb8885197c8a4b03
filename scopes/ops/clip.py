"""Clipping."""

from __future__ import annotations

from typing import Any

from scopes.core.tensor import Tensor
from scopes.ops import math
from scopes.scoping.name_scope import op_scope


def clip_by_value(
    t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> Tensor:
    """Limits each element to a range.

    >>> tf.clip_by_value([-5, 1, 5], 0, 2).numpy()
    array([0, 1, 2], dtype=int32)
    """
    with op_scope(name, "clip_by_value", t, clip_value_min, clip_value_max) as scope:
        return math.maximum(math.minimum(t, clip_value_max), clip_value_min, scope)
