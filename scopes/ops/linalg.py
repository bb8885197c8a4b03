"""Matrix products and norms."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from runtime.ops import linalg as ops
from scopes.core.apply import apply, convert_to_tensor
from scopes.core.tensor import Operand, Tensor
from scopes.ops import array, math, reduction
from scopes.ops.broadcasting import sum_to
from scopes.ops.gradients import Op, gradient
from scopes.scoping.name_scope import op_scope


def _rank(x: Any) -> int | None:
    if isinstance(x, Operand):
        return None if x.spec.shape is None else len(x.spec.shape)
    return 1 + (_rank(x[0]) or 0) if isinstance(x, list | tuple) and x else np.ndim(x)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Returns the matrix product over the last two axes; the others broadcast.

    The sparse flags are hints, and change nothing.

    >>> tf.matmul([[1, 2]], [[3, 4]], transpose_b=True).numpy()
    array([[11]], dtype=int32)
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("an operand can be transposed or adjoint, but not both")
    if _rank(a) == _rank(b) == 2 and not (adjoint_a or adjoint_b):
        flips = {"transpose_a": bool(transpose_a), "transpose_b": bool(transpose_b)}
        return apply(ops.MATMUL, (a, b), flips, name)
    flips = {
        "adj_x": bool(transpose_a or adjoint_a),
        "adj_y": bool(transpose_b or adjoint_b),
    }
    product = apply(ops.BATCH_MATMUL, (a, b), flips, name or "MatMul")
    if product.dtype.is_complex and (transpose_a or transpose_b):
        raise NotImplementedError("scopes cannot transpose batches of complex matrices")
    return product


@gradient(ops.MATMUL, ops.BATCH_MATMUL)
def _matmul_gradient(op: Op, grad: Tensor) -> Any:
    a, b = op.inputs
    flip_a, flip_b = (op.attrs[key] for key in op.definition.defaults)

    def unbatched(slope: Tensor, x: Tensor, other: Tensor) -> Tensor:
        if op.definition is ops.MATMUL:
            return slope
        batch = other.spec.shape
        return sum_to(slope, x, [batch and (*batch[:-2], 1, 1)])

    def of_a() -> Tensor:
        slope = (
            matmul(b, grad, flip_b, True)
            if flip_a
            else matmul(grad, b, False, not flip_b)
        )
        return unbatched(slope, a, b)

    def of_b() -> Tensor:
        slope = matmul(grad, a, True, flip_a) if flip_b else matmul(a, grad, not flip_a)
        return unbatched(slope, b, a)

    return of_a, of_b


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Returns the norm of all elements, of vectors along an axis, or of matrices.

    >>> float(tf.norm([3.0, 4.0])), float(tf.norm([3.0, -4.0], ord=1))
    (5.0, 7.0)
    """
    axes = None if axis is None else array.integers(axis)
    is_matrix = axes is not None and len(axes) == 2
    if is_matrix and ord == 2:
        raise NotImplementedError("scopes lacks the spectral norm of matrices")
    if is_matrix:
        is_valid = ord in ("euclidean", "fro", 1, np.inf)
    else:
        is_valid = ord == "euclidean" or (
            isinstance(ord, numbers.Real) and float(ord) > 0
        )
    if not is_valid or (axes is not None and len(axes) not in (1, 2)):
        raise ValueError(f"there is no norm of order {ord!r} along axis {axis!r}")
    with op_scope(name, "norm", tensor):
        x = convert_to_tensor(tensor)
        if x.dtype.is_complex:
            raise NotImplementedError("scopes lacks norms of complex tensors")
        if ord in ("euclidean", "fro", 2):
            result = math.sqrt(reduction.reduce_sum(x * x, axes, True))
        elif axes and is_matrix:
            summed, compared = axes if ord == 1 else axes[::-1]
            sums = reduction.reduce_sum(math.abs(x), summed, True)
            result = reduction.reduce_max(sums, compared, True)
        elif ord == np.inf:
            result = reduction.reduce_max(math.abs(x), axes, True)
        else:
            result = reduction.reduce_sum(math.abs(x) ** ord, axes, True) ** (1 / ord)
        return result if keepdims else array.squeeze(result, axes)
