"""Diagonals and bands of matrices."""

from __future__ import annotations

from typing import Any

from runtime import dtypes
from runtime.ops import matrices as ops
from scopes.core.apply import apply, convert_to_tensor
from scopes.core.tensor import Tensor
from scopes.ops import array, basic, logic, math, reduction
from scopes.ops.gradients import Op, gradient
from scopes.scoping.name_scope import op_scope


def diag(diagonal: Any, name: str = "diag") -> Tensor:
    """Returns a matrix for each vector along the last axis, with that diagonal.

    >>> tf.linalg.diag([1, 2]).numpy().tolist()
    [[1, 0], [0, 2]]
    """
    return apply(ops.DIAG, (diagonal,), None, name)


@gradient(ops.DIAG)
def _diag_gradient(op: Op, grad: Tensor) -> Any:
    return (diag_part(grad),)


def diag_part(input: Any, name: str = "diag_part") -> Tensor:
    """Returns the diagonal of each matrix.

    >>> tf.linalg.diag_part([[1, 2], [3, 4]]).numpy()
    array([1, 4], dtype=int32)
    """
    return apply(ops.DIAG_PART, (input,), None, name)


@gradient(ops.DIAG_PART)
def _diag_part_gradient(op: Op, grad: Tensor) -> Any:
    return (set_diag(basic.zeros_like(op.inputs[0]), grad),)


def set_diag(input: Any, diagonal: Any, name: str = "set_diag") -> Tensor:
    """Returns the matrices with another diagonal.

    >>> tf.linalg.set_diag([[1, 2]], [9]).numpy().tolist()
    [[9, 2]]
    """
    return apply(ops.SET_DIAG, (input, diagonal), None, name)


@gradient(ops.SET_DIAG)
def _set_diag_gradient(op: Op, grad: Tensor) -> Any:
    diagonal = diag_part(grad)
    return set_diag(grad, basic.zeros_like(diagonal)), diagonal


def band_part(
    input: Any, num_lower: Any, num_upper: Any, name: str | None = None
) -> Tensor:
    """Keeps that many diagonals below and above the main one; -1 keeps them all.

    >>> tf.linalg.band_part([[1, 2], [3, 4]], -1, 0).numpy().tolist()
    [[1, 0], [3, 4]]
    """
    return apply(ops.BAND_PART, (input, num_lower, num_upper), None, name)


@gradient(ops.BAND_PART)
def _band_part_gradient(op: Op, grad: Tensor) -> Any:
    return band_part(grad, *op.inputs[1:]), None, None


def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """Returns a tensor of twice the rank, with `diagonal` where both halves agree.

    >>> tf.linalg.tensor_diag([1, 2]).numpy().tolist()
    [[1, 0], [0, 2]]
    """
    with op_scope(name, "Diag", diagonal) as scope:
        sizes = basic.shape(diagonal)
        square = diag(array.reshape(diagonal, [-1]))
        return array.reshape(square, array.concat([sizes, sizes], 0), scope)


def tensor_diag_part(input: Any, name: str | None = None) -> Tensor:
    """Undoes `tensor_diag`.

    >>> tf.linalg.tensor_diag_part([[1, 2], [3, 4]]).numpy()
    array([1, 4], dtype=int32)
    """
    with op_scope(name, "DiagPart", input) as scope:
        half = basic.shape(input)[: basic.rank(input) // 2]
        side = reduction.reduce_prod(half)
        return array.reshape(diag_part(array.reshape(input, [side, side])), half, scope)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Returns identity matrices.

    >>> tf.eye(1, 2).numpy()
    array([[1., 0.]], dtype=float32)
    """
    with op_scope(name, "eye", num_rows, num_columns, batch_shape) as scope:
        sides = [num_rows, num_rows if num_columns is None else num_columns]
        rows, columns = (math.range(math.cast(n, dtypes.int32)) for n in sides)
        matrix = math.cast(logic.equal(array.expand_dims(rows, 1), columns), dtype)
        if batch_shape is None:
            return basic.identity(matrix, scope)
        shape = array.concat(
            [math.cast(batch_shape, dtypes.int32), basic.shape(matrix)], 0
        )
        return array.broadcast_to(matrix, shape, scope)


def trace(x: Any, name: str | None = None) -> Tensor:
    """Returns the sum of the diagonal of each matrix.

    >>> int(tf.linalg.trace([[1, 2], [3, 4]]))
    5
    """
    with op_scope(name, "Trace", x) as scope:
        return reduction.reduce_sum(diag_part(x), -1, name=scope)


def matrix_transpose(
    a: Any, name: str = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """Swaps the last two axes.

    >>> tf.linalg.matrix_transpose([[1, 2]]).shape
    TensorShape([2, 1])
    """
    with op_scope(name, "matrix_transpose", a):
        x = array.swap_with_last(convert_to_tensor(a), -2)
        return math.conjugated(x) if conjugate else x


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """Returns the conjugate transpose of each matrix.

    >>> tf.linalg.adjoint([[1 + 2j]]).numpy()
    array([[1.-2.j]])
    """
    return matrix_transpose(matrix, name or "adjoint", True)
