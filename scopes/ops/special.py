"""Trigonometric and special functions, and the rarer arithmetic."""

from __future__ import annotations

from typing import Any

import numpy as np

from runtime import dtypes
from runtime.ops import special as ops
from scopes.core.apply import apply, convert_to_tensor
from scopes.core.tensor import Tensor
from scopes.ops import array, basic, logic, math, reduction
from scopes.ops.broadcasting import sum_to_inputs
from scopes.ops.gradients import Op, gradient, stops_gradients
from scopes.scoping.name_scope import op_scope

_PEAK = 2 / np.pi**0.5  # the slope of erf at 0


def tan(x: Any, name: str | None = None) -> Tensor:
    """Returns the tangent of each element.

    >>> float(tf.math.tan(0.0))
    0.0
    """
    return apply(ops.TAN, (x,), None, name)


@gradient(ops.TAN)
def _tan_gradient(op: Op, grad: Tensor) -> Any:
    (y,) = op.outputs
    return (grad * (1 + y * y),)


def asin(x: Any, name: str | None = None) -> Tensor:
    """Returns the inverse sine of each element.

    >>> float(tf.math.asin(0.0))
    0.0
    """
    return apply(ops.ASIN, (x,), None, name)


@gradient(ops.ASIN)
def _asin_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad * math.rsqrt(1 - x * x),)


def acos(x: Any, name: str | None = None) -> Tensor:
    """Returns the inverse cosine of each element.

    >>> float(tf.math.acos(1.0))
    0.0
    """
    return apply(ops.ACOS, (x,), None, name)


@gradient(ops.ACOS)
def _acos_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (-grad * math.rsqrt(1 - x * x),)


def atan(x: Any, name: str | None = None) -> Tensor:
    """Returns the inverse tangent of each element.

    >>> float(tf.math.atan(0.0))
    0.0
    """
    return apply(ops.ATAN, (x,), None, name)


@gradient(ops.ATAN)
def _atan_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad / (1 + x * x),)


def sinh(x: Any, name: str | None = None) -> Tensor:
    """Returns the hyperbolic sine of each element.

    >>> float(tf.math.sinh(0.0))
    0.0
    """
    return apply(ops.SINH, (x,), None, name)


@gradient(ops.SINH)
def _sinh_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad * cosh(x),)


def cosh(x: Any, name: str | None = None) -> Tensor:
    """Returns the hyperbolic cosine of each element.

    >>> float(tf.math.cosh(0.0))
    1.0
    """
    return apply(ops.COSH, (x,), None, name)


@gradient(ops.COSH)
def _cosh_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad * sinh(x),)


def asinh(x: Any, name: str | None = None) -> Tensor:
    """Returns the inverse hyperbolic sine of each element.

    >>> float(tf.math.asinh(0.0))
    0.0
    """
    return apply(ops.ASINH, (x,), None, name)


@gradient(ops.ASINH)
def _asinh_gradient(op: Op, grad: Tensor) -> Any:
    (y,) = op.outputs
    return (grad / cosh(y),)


def acosh(x: Any, name: str | None = None) -> Tensor:
    """Returns the inverse hyperbolic cosine of each element.

    >>> float(tf.math.acosh(1.0))
    0.0
    """
    return apply(ops.ACOSH, (x,), None, name)


@gradient(ops.ACOSH)
def _acosh_gradient(op: Op, grad: Tensor) -> Any:
    (y,) = op.outputs
    return (grad / sinh(y),)


def atanh(x: Any, name: str | None = None) -> Tensor:
    """Returns the inverse hyperbolic tangent of each element.

    >>> float(tf.math.atanh(1.0))
    inf
    """
    return apply(ops.ATANH, (x,), None, name)


@gradient(ops.ATANH)
def _atanh_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad / (1 - x * x),)


def erf(x: Any, name: str | None = None) -> Tensor:
    """Returns the Gauss error function of each element.

    >>> float(tf.math.erf(9.0))
    1.0
    """
    return apply(ops.ERF, (x,), None, name)


@gradient(ops.ERF)
def _erf_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad * _PEAK * math.exp(-x * x),)


def erfc(x: Any, name: str | None = None) -> Tensor:
    """Returns the complementary error function of each element.

    >>> float(tf.math.erfc(0.0))
    1.0
    """
    return apply(ops.ERFC, (x,), None, name)


@gradient(ops.ERFC)
def _erfc_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (-grad * _PEAK * math.exp(-x * x),)


def lgamma(x: Any, name: str | None = None) -> Tensor:
    """Returns the log of the absolute gamma function of each element.

    >>> float(tf.math.lgamma(2.0))
    0.0
    """
    return apply(ops.LGAMMA, (x,), None, name)


@gradient(ops.LGAMMA)
def _lgamma_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad * digamma(x),)


def digamma(x: Any, name: str | None = None) -> Tensor:
    """Returns the derivative of `lgamma` of each element.

    >>> round(float(tf.math.digamma(1.0)), 4)
    -0.5772
    """
    return apply(ops.DIGAMMA, (x,), None, name)


@gradient(ops.DIGAMMA)
def _digamma_gradient(op: Op, grad: Tensor) -> Any:
    (x,) = op.inputs
    return (grad * polygamma(1, x),)


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """Returns the `a`th derivative of `digamma` at `x`.

    >>> round(float(tf.math.polygamma(1.0, 1.0)), 4)
    1.6449
    """
    return apply(ops.POLYGAMMA, (a, x), None, name)


@gradient(ops.POLYGAMMA)
def _polygamma_gradient(op: Op, grad: Tensor) -> Any:
    a, x = op.inputs
    return sum_to_inputs(op, None, lambda: grad * polygamma(a + 1, x))


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """Returns the log of the beta function of each vector along the last axis.

    >>> float(tf.math.lbeta([1.0, 1.0]))
    0.0
    """
    with op_scope(name, "lbeta", x):
        return reduction.reduce_sum(lgamma(x), -1) - lgamma(reduction.reduce_sum(x, -1))


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """Returns the angle of each point (x, y).

    >>> float(tf.atan2(0.0, 1.0))
    0.0
    """
    return apply(ops.ATAN2, (y, x), None, name)


@gradient(ops.ATAN2)
def _atan2_gradient(op: Op, grad: Tensor) -> Any:
    y, x = op.inputs
    scale = grad / (x * x + y * y)
    return sum_to_inputs(op, lambda: x * scale, lambda: -y * scale)


def xlogy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns `x * log(y)`, but 0 where `x` is 0.

    >>> float(tf.math.xlogy(0.0, np.nan))
    0.0
    """
    return apply(ops.XLOGY, (x, y), None, name)


@gradient(ops.XLOGY)
def _xlogy_gradient(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    return sum_to_inputs(
        op, lambda: grad * xlogy(_is_set(x), y), lambda: grad * xdivy(x, y)
    )


def xlog1py(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns `x * log1p(y)`, but 0 where `x` is 0.

    >>> float(tf.math.xlog1py(0.0, np.nan))
    0.0
    """
    return apply(ops.XLOG1PY, (x, y), None, name)


@gradient(ops.XLOG1PY)
def _xlog1py_gradient(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    return sum_to_inputs(
        op, lambda: grad * xlog1py(_is_set(x), y), lambda: grad * xdivy(x, y + 1)
    )


def xdivy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns `x / y`, but 0 where `x` is 0.

    >>> float(tf.math.xdivy(0.0, np.nan))
    0.0
    """
    return apply(ops.XDIVY, (x, y), None, name)


@gradient(ops.XDIVY)
def _xdivy_gradient(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    return sum_to_inputs(
        op, lambda: grad * xdivy(_is_set(x), y), lambda: grad * xdivy(-x, y * y)
    )


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns `x * y`, but 0 where `y` is 0.

    >>> float(tf.math.multiply_no_nan(np.inf, 0.0))
    0.0
    """
    return apply(ops.MUL_NO_NAN, (x, y), None, name)


@gradient(ops.MUL_NO_NAN)
def _multiply_no_nan_gradient(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    return sum_to_inputs(
        op, lambda: multiply_no_nan(grad, y), lambda: multiply_no_nan(x, grad)
    )


def _is_set(x: Tensor) -> Tensor:
    return math.cast(logic.not_equal(x, 0), x.dtype)


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """Returns `1 / x`, but 0 where `x` is 0.

    >>> tf.math.reciprocal_no_nan([0.0, 4.0]).numpy()
    array([0.  , 0.25], dtype=float32)
    """
    return math.divide_no_nan(1, convert_to_tensor(x), name)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns `x / y`, rounded towards zero.

    >>> int(tf.truncatediv(-7, 2))
    -3
    """
    return apply(ops.TRUNCATE_DIV, (x, y), None, name)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Returns the remainder of `truncatediv`, which has the sign of `x`.

    >>> int(tf.truncatemod(-7, 2))
    -1
    """
    return apply(ops.TRUNCATE_MOD, (x, y), None, name)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    """Returns `num` evenly spaced numbers from `start` to `stop`, along a new first axis.

    >>> tf.linspace(0.0, 1.0, 3).numpy()
    array([0. , 0.5, 1. ], dtype=float32)
    """
    with op_scope(name, "linspace", start, stop, num) as scope:
        start = convert_to_tensor(start)
        stop, num = (
            convert_to_tensor(stop, dtype_hint=start.dtype),
            math.cast(num, "int32"),
        )
        step = (stop - start) / math.cast(math.maximum(num - 1, 1), start.dtype)
        column = array.concat(
            [[num], basic.ones([basic.rank_of(step)], dtypes.int32)], 0
        )
        index = array.reshape(math.range(num), column)
        inner = math.cast(start, step.dtype) + math.cast(index, step.dtype) * step
        is_last = (index > 0) & logic.equal(index, num - 1)
        return logic.where(is_last, math.cast(stop, step.dtype), inner, scope)


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """Reads the same bytes as another dtype.

    >>> int(tf.bitcast(1.0, tf.int32))
    1065353216
    """
    return apply(ops.BITCAST, (input,), {"type": dtypes.base(type)}, name)


stops_gradients(ops.TRUNCATE_DIV, ops.TRUNCATE_MOD, ops.BITCAST)
