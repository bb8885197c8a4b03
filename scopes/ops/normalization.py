"""Normalizing activations."""

from __future__ import annotations

import functools
from typing import Any

from runtime.ops import OpDef, normalization as ops
from scopes.core.apply import apply, convert_to_tensor
from scopes.core.tensor import Tensor
from scopes.ops import array, basic, math, reduction
from scopes.ops.gradients import Op, gradient
from scopes.scoping.name_scope import op_scope


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: Any,
    name: str | None = None,
) -> Tensor:
    """Returns `scale * (x - mean) / sqrt(variance + epsilon) + offset`.

    >>> float(tf.nn.batch_normalization(5.0, 1.0, 4.0, None, None, 0.0))
    2.0
    """
    with op_scope(name, "batchnorm", x, mean, variance, scale, offset):
        x = convert_to_tensor(x)
        factor = math.rsqrt(math.add(variance, variance_epsilon))
        factor = factor if scale is None else factor * scale
        shift = -(mean * factor) if offset is None else offset - mean * factor
        return x * math.cast(factor, x.dtype) + math.cast(shift, x.dtype)


def _fused(
    op: OpDef,
    *,
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any,
    variance: Any,
    name: str | None = None,
    **attrs: Any,
) -> list[Tensor]:
    """Takes the op's own inputs and attrs, by name."""
    if unknown := attrs.keys() - op.defaults.keys():
        raise TypeError(f"{op.name} has no attr {unknown.pop()!r}")
    scale = convert_to_tensor(scale)
    given = [
        basic.zeros([0], scale.dtype) if each is None else each
        for each in (mean, variance)
    ]
    attrs = {key: type(op.defaults[key])(value) for key, value in attrs.items()}
    return apply(op, (x, scale, offset, *given), attrs, name)


FusedBatchNorm = functools.partial(_fused, ops.BATCH_NORM)
FusedBatchNormV2 = functools.partial(_fused, ops.BATCH_NORM_V2)
FusedBatchNormV3 = functools.partial(_fused, ops.BATCH_NORM_V3)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: Any = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
    exponential_avg_factor: Any = 1.0,
) -> tuple[Tensor, ...]:
    """Normalizes images by channel. Returns them, the mean, and the unbiased variance.

    Unless `is_training`, it uses the `mean` and the `variance` that it is given.

    >>> images = tf.reshape([1.0, 3.0], [2, 1, 1, 1])
    >>> [float(x) for x in v1.nn.fused_batch_norm(images, [1.0], [0.0])[1:]]
    [2.0, 2.0]
    """
    return tuple(
        FusedBatchNormV3(
            x=x,
            scale=scale,
            offset=offset,
            mean=mean,
            variance=variance,
            name=name,
            epsilon=max(epsilon, 1.001e-5),
            data_format=data_format,
            is_training=bool(is_training),
            exponential_avg_factor=exponential_avg_factor,
        )[:3]
    )


@gradient(ops.BATCH_NORM, ops.BATCH_NORM_V2, ops.BATCH_NORM_V3)
def _batch_norm_gradient(op: Op, grad: Tensor | None, *_: Any) -> Any:
    """As in TensorFlow, only the gradient of `y` counts."""
    if grad is None:
        return [None] * 5
    given, scale, _, mean, variance = op.inputs
    rank, is_first = len(op.attrs["data_format"]), op.attrs["data_format"][1] == "C"
    axes = [axis for axis in range(rank) if axis != (1 if is_first else rank - 1)]
    along = [1 if axis in axes else -1 for axis in range(rank)]
    x, grad = math.cast(given, scale.dtype), math.cast(grad, scale.dtype)

    def average(y: Any) -> Any:
        return reduction.reduce_mean(y, axes, True)

    if op.attrs["is_training"]:
        centred = x - average(x)
        factor = math.rsqrt(average(centred * centred) + op.attrs["epsilon"])
        slope = (
            grad - average(grad) - centred * factor * factor * average(grad * centred)
        )
    else:
        centred, slope = x - array.reshape(mean, along), grad
        factor = math.rsqrt(array.reshape(variance, along) + op.attrs["epsilon"])
    return (
        math.cast(slope * (factor * array.reshape(scale, along)), given.dtype),
        lambda: reduction.reduce_sum(grad * centred * factor, axes),
        lambda: reduction.reduce_sum(grad, axes),
        None,
        None,
    )


def local_response_normalization(
    input: Any,
    depth_radius: Any = 5,
    bias: Any = 1,
    alpha: Any = 1,
    beta: Any = 0.5,
    name: str | None = None,
) -> Tensor:
    """Divides by `(bias + alpha * s) ** beta`, where `s` sums nearby channels' squares.

    >>> float(tf.nn.lrn([[[[3.0]]]], bias=16))
    0.6000000238418579
    """
    with op_scope(name, "LRN", input) as scope:
        x = convert_to_tensor(input)
        near = sum_nearby(x * x, depth_radius)
        return math.multiply(x, (bias + alpha * near) ** -beta, scope)


def sum_nearby(x: Tensor, radius: int) -> Tensor:
    """Adds to each channel of some images those within `radius` of it."""
    padded, width = array.pad(x, [[0, 0]] * 3 + [[radius] * 2]), 2 * radius
    return math.add_n([padded[..., i : i - width or None] for i in range(width + 1)])
