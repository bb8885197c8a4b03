"""Constants, placeholders, identities, checks, and ops that measure or fill a shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from runtime import dtypes, shapes
from runtime.ops import basic as ops
from scopes.core import modes, nest
from scopes.core.apply import apply, convert_to_tensor, from_array
from scopes.core.arrays import to_array
from scopes.core.operation import Operation
from scopes.core.tensor import Operand, Tensor
from scopes.core.tensor_shape import as_shape
from scopes.ops.gradients import Op, gradient, stops_gradients
from scopes.scoping.control_dependencies import control_dependencies
from scopes.scoping.name_scope import op_scope

_SMALL = 1000  # from this many elements, zeros and ones are not stored in the graph

stops_gradients(
    ops.STOP_GRADIENT, ops.SHAPE, ops.SIZE, ops.RANK, ops.ZEROS_LIKE, ops.ONES_LIKE
)


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str = "Const"
) -> Tensor:
    """Returns a tensor with a copy of `value`. A single value fills all of `shape`.

    >>> tf.constant(7, shape=[2]).numpy()
    array([7, 7], dtype=int32)
    """
    dtype = None if dtype is None else dtypes.base(dtype)
    if isinstance(value, Operand):
        if value.owner is not None:
            raise TypeError(f"a constant needs a concrete value, not {value!r}")
        if dtype not in (None, value.dtype):
            raise TypeError(
                f"expected {dtype.name}, but got a {value.dtype.name} tensor"
            )
    array = to_array(value, dtype)
    if shape is not None:
        array = fit(array, as_shape(shape) or (), repeat_last=False)
    return from_array(array, name)


def fit(array: Any, shape: shapes.Dims, repeat_last: bool, exact: bool = False) -> Any:
    """Returns the elements of `array` in `shape`, repeating the last if they run out."""
    size, flat = shapes.size(shape), array.ravel()
    if size is None:
        raise ValueError(f"a constant cannot have the shape {shapes.show(shape)}")
    if exact and array.shape != shape:
        raise TypeError(f"expected shape {list(shape)}, but got {list(array.shape)}")
    if (
        flat.size != 1
        and flat.size != size
        and not (repeat_last and 0 < flat.size < size)
    ):
        error = ValueError if repeat_last else TypeError
        raise error(f"{flat.size} elements do not fill the shape {shapes.show(shape)}")
    filled = np.repeat(flat[-1:], size)
    filled[: flat.size] = flat
    return filled.reshape(shape)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """Returns a tensor whose value each run must feed.

    >>> with tf.Graph().as_default(), v1.Session() as session:
    ...     x = v1.placeholder(tf.int32, [None])
    ...     session.run(x * 2, {x: [1, 2]})
    array([2, 4], dtype=int32)
    """
    if modes.executing_eagerly():
        raise RuntimeError(
            "placeholder() needs a graph. Use `with tf.Graph().as_default():`, "
            "or call tf.compat.v1.disable_eager_execution() first."
        )
    attrs = {"dtype": dtypes.base(dtype), "shape": as_shape(shape)}
    return apply(ops.PLACEHOLDER, (), attrs, name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """Returns a tensor that is `input` unless it is fed.

    >>> with tf.Graph().as_default(), v1.Session() as session:
    ...     rate = v1.placeholder_with_default(0.5, [])
    ...     float(rate.eval()), float(rate.eval({rate: 2}))
    (0.5, 2.0)
    """
    return apply(
        ops.PLACEHOLDER_WITH_DEFAULT, (input,), {"shape": as_shape(shape)}, name
    )


def identity(input: Any, name: str | None = None) -> Tensor:
    """Returns the value of `input` from a new op, which takes on the open scopes.

    >>> int(tf.identity(3))
    3
    """
    return apply(ops.IDENTITY, (input,), None, name)


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    """Like `identity`, for a list of tensors and with one op.

    >>> [int(x) for x in tf.identity_n([1, 2])]
    [1, 2]
    """
    return apply(ops.IDENTITY_N, list(input), None, name)


@gradient(ops.IDENTITY_N)
def _identity_n_gradient(op: Op, *grads: Tensor | None) -> Any:
    return grads


def tuple_(
    tensors: Any, control_inputs: Any = None, name: str | None = None
) -> list[Any]:
    """Returns the tensors, each of which then waits for them all.

    >>> [int(x) for x in tf.tuple([1, 2])]
    [1, 2]
    """
    with op_scope(name, "tuple", tensors):
        given = [
            x if x is None or isinstance(x, Operation) else convert_to_tensor(x)
            for x in tensors
        ]
        gate = group([x for x in given if x is not None], control_inputs or [])
        with control_dependencies([gate]):
            return [
                x
                if x is None
                else group(x)
                if isinstance(x, Operation)
                else identity(x)
                for x in given
            ]


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """Returns `x` with a static shape that is also checked when it runs.

    >>> tf.ensure_shape([1, 2], [None]).shape
    TensorShape([2])
    """
    return apply(ops.ENSURE_SHAPE, (x,), {"shape": as_shape(shape)}, name)


@gradient(ops.IDENTITY, ops.PLACEHOLDER_WITH_DEFAULT, ops.ENSURE_SHAPE)
def _identity_gradient(op: Op, grad: Tensor) -> Any:
    return (grad,)


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    """Returns the value of `input`, which gradients then treat as a constant.

    >>> x = tf.Variable(3.0)
    >>> with tf.GradientTape() as tape:
    ...     y = x * tf.stop_gradient(x)
    >>> float(tape.gradient(y, x))
    3.0
    """
    return apply(ops.STOP_GRADIENT, (input,), None, name)


def no_op(name: str | None = None) -> Operation:
    """Returns an op that does nothing but wait for its control inputs.

    >>> with tf.Graph().as_default():
    ...     tf.no_op().type
    'NoOp'
    """
    return apply(ops.NO_OP, (), None, name)


def group(*inputs: Any, name: str | None = None) -> Operation:
    """Returns an op that runs all of `inputs`, which may be nested.

    >>> with tf.Graph().as_default():
    ...     len(tf.group(tf.no_op(), [tf.constant(1)]).control_inputs)
    2
    """
    members = nest.flatten(inputs)
    with op_scope(name, "group_deps", members) as scope, control_dependencies(members):
        return no_op(scope)


def Assert(  # noqa: N802
    condition: Any,
    data: Sequence[Any],
    summarize: int | None = None,
    name: str | None = None,
) -> Operation:
    """Returns an op that fails, showing `data`, unless `condition` holds.

    >>> tf.Assert(tf.constant(2) > 1, ["two is small"])
    """
    attrs = {"summarize": 3 if summarize is None else int(summarize)}
    return apply(ops.ASSERT, (condition, *data), attrs, name)


def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """Returns the shape that `input` has when it runs.

    >>> tf.shape([[1, 2, 3]]).numpy()
    array([1, 3], dtype=int32)
    """
    return apply(
        ops.SHAPE, (input,), {"out_type": dtypes.base(out_type or "int32")}, name
    )


def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """Returns the number of elements.

    >>> int(tf.size([[1, 2, 3]]))
    3
    """
    return apply(
        ops.SIZE, (input,), {"out_type": dtypes.base(out_type or "int32")}, name
    )


def rank(input: Any, name: str | None = None) -> Tensor:
    """Returns the number of axes.

    >>> int(tf.rank([[1, 2, 3]]))
    2
    """
    return apply(ops.RANK, (input,), None, name)


def shape_of(x: Operand) -> Any:
    """Returns the shape as a tuple if that is known, so that no op depends on `x`."""
    return x.spec.shape if shapes.is_known(x.spec.shape) else shape(x)


def sizes_of(x: Operand) -> list[Any]:
    """Returns each size: a number if it is known, and otherwise a tensor."""
    if x.spec.shape is None:
        raise ValueError(f"the rank of {x!r} is needed here. Give it with set_shape().")
    sizes = shape_of(x)
    return [sizes[i] if n is None else n for i, n in enumerate(x.spec.shape)]


def shape_n(
    input: Any, out_type: Any = dtypes.int32, name: str | None = None
) -> list[Tensor]:
    """Returns the `shape` of each of a list of tensors.

    >>> [x.numpy().tolist() for x in tf.shape_n([[1], [[1, 2]]])]
    [[1], [1, 2]]
    """
    return apply(ops.SHAPE_N, list(input), {"out_type": dtypes.base(out_type)}, name)


def rank_of(x: Operand) -> Any:
    return rank(x) if x.spec.shape is None else len(x.spec.shape)


def fill(dims: Any, value: Any, name: str | None = None) -> Tensor:
    """Returns a tensor of shape `dims` in which every element is `value`.

    >>> tf.fill([2], 1.5).numpy()
    array([1.5, 1.5], dtype=float32)
    """
    return apply(ops.FILL, (dims, value), None, name)


def _filled(
    shape: Any, dtype: Any, number: int, name: str | None, default: str
) -> Tensor:
    dtype = dtypes.base(dtype)
    value = np.array(b"" if dtype is dtypes.string else number, dtype.numpy)
    with op_scope(name, default, shape) as scope:
        if not any(isinstance(size, Operand) for size in nest.flatten(shape)):
            shape = as_shape(shape)
            if shape is None or None in shape:
                raise ValueError(
                    f"{default} cannot have the shape {shapes.show(shape)}"
                )
            if math.prod(shape) < _SMALL:
                return from_array(np.full(shape, value), scope)
        elif isinstance(shape, Operand) and shape.spec.shape == ():
            shape = [shape]
        return fill(shape, value, scope)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """Returns a tensor of zeros.

    >>> tf.zeros([2], tf.int32).numpy()
    array([0, 0], dtype=int32)
    """
    return _filled(shape, dtype, 0, name, "zeros")


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """Returns a tensor of ones.

    >>> tf.ones([2]).numpy()
    array([1., 1.], dtype=float32)
    """
    return _filled(shape, dtype, 1, name, "ones")


def _filled_like(
    x: Any, dtype: Any, number: int, name: str | None, default: str
) -> Tensor:
    with op_scope(name, default, x) as scope:
        x = x if isinstance(x, Operand) else convert_to_tensor(x)
        dtype = dtypes.base(dtype or x.dtype)
        is_plain = dtype is not dtypes.variant
        if is_plain and (shapes.is_known(x.spec.shape) or dtype is not x.spec.dtype):
            return _filled(shape_of(x), dtype, number, scope, default)
        return apply(ops.ONES_LIKE if number else ops.ZEROS_LIKE, (x,), None, scope)


def zeros_like(input: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Returns zeros in the shape of `input`.

    >>> tf.zeros_like([4, 5]).numpy()
    array([0, 0], dtype=int32)
    """
    return _filled_like(input, dtype, 0, name, "zeros_like")


def ones_like(input: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Returns ones in the shape of `input`.

    >>> tf.ones_like([4, 5], tf.float32).numpy()
    array([1., 1.], dtype=float32)
    """
    return _filled_like(input, dtype, 1, name, "ones_like")


def or_zeros(op: Op, grads: Sequence[Tensor | None]) -> list[Tensor]:
    """Returns the gradients of an op's outputs, with zeros for those that have none."""
    pairs = zip(grads, op.outputs, strict=True)
    return [zeros_like(y) if grad is None else grad for grad, y in pairs]


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """Returns the value of a tensor if it is known without a run, and otherwise None.

    >>> tf.get_static_value(tf.constant([1, 2]))
    array([1, 2], dtype=int32)
    """
    value = tensor.spec.value if isinstance(tensor, Operand) else tensor
    return np.array(value)[()] if isinstance(value, np.ndarray) else value


def with_dependencies(
    dependencies: Any, output_tensor: Any, name: str | None = None
) -> Tensor:
    """Returns `output_tensor`, from an op that waits for `dependencies`."""
    with (
        op_scope(name, "control_dependency", output_tensor) as scope,
        control_dependencies(dependencies),
    ):
        return identity(output_tensor, scope)
