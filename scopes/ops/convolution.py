"""Two-dimensional convolution and pooling, and moving blocks between space and depth."""

from __future__ import annotations

import operator
from typing import Any

from runtime.ir import Attrs
from runtime.ops import OpDef, convolution as ops, pooling
from runtime.ops.windows import Layout
from scopes.core import nest
from scopes.core.apply import apply
from scopes.core.tensor import Tensor
from scopes.ops import array, basic
from scopes.ops.gradients import Op, gradient


def _four(values: Any, data_format: str) -> tuple[int, ...]:
    """Spells out one number, or a height and a width, for all four axes."""
    given = array.integers(1 if values is None else values)
    if len(given) not in (1, 2):
        return given
    return Layout.named(data_format).sizes_out(1, given[0], given[-1], 1)


def _declared(op: Op) -> Attrs:
    return {key: op.attrs[key] for key in op.definition.defaults}


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Slides `filters`, of shape [height, width, in, out], over a batch of images.

    `padding` is `"SAME"`, `"VALID"`, or a pair of counts for each of the four axes.

    >>> tf.nn.conv2d(tf.ones([1, 4, 4, 3]), tf.ones([2, 2, 3, 8]), 2, "VALID").shape
    TensorShape([1, 2, 2, 8])
    """
    layout, is_named = data_format or "NHWC", isinstance(padding, str)
    attrs = {
        "strides": _four(strides, layout),
        "padding": padding if is_named else "EXPLICIT",
        "explicit_paddings": () if is_named else array.integers(nest.flatten(padding)),
        "data_format": layout,
        "dilations": _four(dilations, layout),
    }
    return apply(ops.CONV_2D, (input, filters), attrs, name)


@gradient(ops.CONV_2D)
def _conv2d_gradient(op: Op, grad: Tensor) -> Any:
    (x, kernel), attrs = op.inputs, _declared(op)
    return (
        lambda: apply(ops.CONV_2D_INPUT_GRAD, (basic.shape_of(x), kernel, grad), attrs),
        lambda: apply(
            ops.CONV_2D_FILTER_GRAD, (x, basic.shape_of(kernel), grad), attrs
        ),
    )


@gradient(ops.CONV_2D_INPUT_GRAD)
def _conv2d_input_second_gradient(op: Op, grad: Tensor) -> Any:
    (_, kernel, dy), attrs = op.inputs, _declared(op)
    return (
        None,
        lambda: apply(
            ops.CONV_2D_FILTER_GRAD, (grad, basic.shape_of(kernel), dy), attrs
        ),
        lambda: apply(ops.CONV_2D, (grad, kernel), attrs),
    )


@gradient(ops.CONV_2D_FILTER_GRAD)
def _conv2d_filter_second_gradient(op: Op, grad: Tensor) -> Any:
    (x, _, dy), attrs = op.inputs, _declared(op)
    return (
        lambda: apply(ops.CONV_2D_INPUT_GRAD, (basic.shape_of(x), grad, dy), attrs),
        None,
        lambda: apply(ops.CONV_2D, (x, grad), attrs),
    )


def _pool(
    op: OpDef,
    x: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    layout: str | None,
    name: str | None,
) -> Tensor:
    if not isinstance(padding, str):
        raise NotImplementedError("scopes pools only with padding 'SAME' or 'VALID'")
    layout = layout or "NHWC"
    attrs = {
        "ksize": _four(ksize, layout),
        "strides": _four(strides, layout),
        "padding": padding,
        "data_format": layout,
    }
    return apply(op, (x,), attrs, name)


def max_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """Returns the largest element under a window at each position.

    >>> images = tf.reshape(tf.range(4.0), [1, 2, 2, 1])
    >>> float(tf.nn.max_pool2d(images, 2, 2, "VALID"))
    3.0
    """
    return _pool(pooling.MAX_POOL, input, ksize, strides, padding, data_format, name)


@gradient(pooling.MAX_POOL)
def _max_pool_gradient(op: Op, grad: Tensor) -> Any:
    return (
        apply(pooling.MAX_POOL_GRAD, (*op.inputs, *op.outputs, grad), _declared(op)),
    )


@gradient(pooling.MAX_POOL_GRAD, pooling.MAX_POOL_GRAD_GRAD)
def _max_pool_second_gradient(op: Op, grad: Tensor) -> Any:
    x, y, _ = op.inputs
    is_first = op.definition is pooling.MAX_POOL_GRAD
    reverse = pooling.MAX_POOL_GRAD_GRAD if is_first else pooling.MAX_POOL_GRAD
    return (
        lambda: basic.zeros_like(x),
        lambda: basic.zeros_like(y),
        apply(reverse, (x, y, grad), _declared(op)),
    )


def avg_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """Returns the mean under a window at each position. Padding does not count.

    >>> images = tf.reshape(tf.range(4.0), [1, 2, 2, 1])
    >>> float(tf.nn.avg_pool2d(images, 2, 2, "VALID"))
    1.5
    """
    return _pool(pooling.AVG_POOL, input, ksize, strides, padding, data_format, name)


@gradient(pooling.AVG_POOL)
def _avg_pool_gradient(op: Op, grad: Tensor) -> Any:
    sizes = basic.shape_of(op.inputs[0])
    return (apply(pooling.AVG_POOL_GRAD, (sizes, grad), _declared(op)),)


@gradient(pooling.AVG_POOL_GRAD)
def _avg_pool_second_gradient(op: Op, grad: Tensor) -> Any:
    return None, apply(pooling.AVG_POOL, (grad,), _declared(op))


def depth_to_space(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Spreads the channels of each pixel over a square block of pixels.

    >>> tf.nn.depth_to_space(tf.ones([1, 1, 1, 4]), 2).shape
    TensorShape([1, 2, 2, 1])
    """
    attrs = {"block_size": operator.index(block_size), "data_format": data_format}
    return apply(ops.DEPTH_TO_SPACE, (input,), attrs, name)


def space_to_depth(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Gathers each square block of pixels into the channels of one pixel.

    >>> tf.nn.space_to_depth(tf.ones([1, 2, 2, 1]), 2).shape
    TensorShape([1, 1, 1, 4])
    """
    attrs = {"block_size": operator.index(block_size), "data_format": data_format}
    return apply(ops.SPACE_TO_DEPTH, (input,), attrs, name)


@gradient(ops.DEPTH_TO_SPACE, ops.SPACE_TO_DEPTH)
def _block_move_gradient(op: Op, grad: Tensor) -> Any:
    to_space = op.definition is ops.DEPTH_TO_SPACE
    reverse = ops.SPACE_TO_DEPTH if to_space else ops.DEPTH_TO_SPACE
    return (apply(reverse, (grad,), _declared(op)),)
