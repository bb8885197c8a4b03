"""The lists in which loops save values for their gradients.

The gradient of a list is a list of its items' gradients.
"""

from __future__ import annotations

from typing import Any

from runtime.ir import Spec
from runtime.ops import lists as ops
from scopes.core.apply import apply
from scopes.core.tensor import Tensor
from scopes.ops import basic
from scopes.ops.gradients import Op, gradient

_UNKNOWN = -1  # a size, a rank or a limit


def _encoded_shape(element: Spec) -> Any:
    if element.shape is None:
        return _UNKNOWN
    return [_UNKNOWN if size is None else size for size in element.shape]


def empty(element: Spec) -> Tensor:
    attrs = {"element_dtype": element.dtype}
    return apply(ops.EMPTY_LIST, (_encoded_shape(element), _UNKNOWN), attrs)


def push(stack: Tensor, item: Tensor) -> Tensor:
    return apply(ops.PUSH_BACK, (stack, item))


@gradient(ops.PUSH_BACK)
def _push_gradient(op: Op, grad: Tensor) -> Any:
    return pop(grad, op.inputs[1].spec)


def pop(stack: Tensor, element: Spec) -> list[Tensor]:
    """Returns the list without its last item, and that item."""
    attrs = {"element_dtype": element.dtype}
    return apply(ops.POP_BACK, (stack, _encoded_shape(element)), attrs)


@gradient(ops.POP_BACK)
def _pop_gradient(op: Op, *grads: Tensor | None) -> Any:
    return push(*basic.or_zeros(op, grads)), None
