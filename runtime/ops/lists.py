"""Lists of tensors, in which a loop keeps the values that its gradient needs.

A list is immutable: `()` when empty, otherwise `(all but the last item, last item)`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from runtime import dtypes, shapes
from runtime.dtypes import DType
from runtime.ir import Spec
from runtime.ops.registry import REQUIRED, Array, OpDef, Xp, listed


def items(stack: tuple[Any, ...]) -> list[Any]:
    found = []
    while stack:
        stack, item = stack
        found.append(item)
    return found[::-1]


def map_items(
    function: Callable[..., Any], *stacks: tuple[Any, ...]
) -> tuple[Any, ...]:
    mapped: tuple[Any, ...] = ()
    for row in zip(*map(items, stacks), strict=True):
        mapped = (mapped, function(*row))
    return mapped


def list_of(element: Spec | None) -> Spec:
    return Spec(dtypes.variant, (), element=element and element.without_value())


def _element(shape: Spec, dtype: DType) -> Spec:
    """Reads TensorFlow's encoding of a partial shape, in which -1 is unknown."""
    sizes = listed(shape, "element_shape") if shapes.rank(shape.shape) == 1 else None
    return Spec(dtype, sizes and tuple(None if n == -1 else n for n in sizes))


def _empty_spec(shape: Spec, _limit: Spec, *, element_dtype: DType) -> Spec:
    return list_of(_element(shape, element_dtype))


def _pop_specs(stack: Spec, shape: Spec, *, element_dtype: DType) -> list[Spec]:
    return [stack, stack.element or _element(shape, element_dtype)]


def _pop(xp: Xp, stack: tuple[Any, ...], _shape: Array) -> tuple[Any, ...]:
    if not stack:
        raise ValueError("the list is empty")
    return stack


EMPTY_LIST = OpDef(
    "EmptyTensorList",
    "element_shape: shape_type, max_num_elements: int32 -> handle: variant",
    _empty_spec,
    lambda xp, _shape, _limit: (),
    attrs={"element_dtype": REQUIRED},
    shape_type=dtypes.INDICES,
)
PUSH_BACK = OpDef(
    "TensorListPushBack",
    "input_handle: variant, tensor: element_dtype -> output_handle: variant",
    lambda _stack, item: list_of(item._replace(ref=False)),
    lambda xp, stack, item: (stack, item),
    view=True,
)
POP_BACK = OpDef(
    "TensorListPopBack",
    "input_handle: variant, element_shape: int32"
    " -> output_handle: variant, tensor: element_dtype",
    _pop_specs,
    _pop,
    attrs={"element_dtype": REQUIRED},
    view=True,
)
