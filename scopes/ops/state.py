"""The gradients of ops on variables. `scopes.variables` has the public functions.

The gradient of a handle is that of the value which the variable holds.
"""

from __future__ import annotations

from typing import Any

from runtime import shapes
from runtime.ops import state as ops
from scopes.core.apply import apply
from scopes.core.tensor import Tensor
from scopes.ops import basic
from scopes.ops.gradients import Op, gradient, stops_gradients

stops_gradients(
    ops.ASSIGN.ref,
    ops.ASSIGN_ADD.ref,
    ops.ASSIGN_SUB.ref,
    ops.ASSIGN_SLICE.ref,
    ops.GRADIENT_DESCENT.ref,
    ops.ADAM.ref,
)


def read(handle: Tensor, name: str | None = None) -> Tensor:
    assert handle.spec.element
    return apply(ops.READ, (handle,), {"dtype": handle.spec.element.dtype}, name)


@gradient(ops.READ, ops.REF_OF)
def _read_gradient(op: Op, grad: Tensor) -> Any:
    return (grad,)


def zeros_for(handle: Tensor) -> Tensor:
    """Returns zeros in the shape of the variable's value."""
    held = handle.spec.element
    if held and shapes.is_known(held.shape):
        return basic.zeros(held.shape, held.dtype)
    return basic.zeros_like(read(handle))
