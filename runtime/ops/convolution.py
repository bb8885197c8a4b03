"""Two-dimensional convolution, and moving blocks between space and depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from runtime import dtypes, shapes
from runtime.ir import Spec
from runtime.ops.registry import REQUIRED, Array, OpDef, Xp, listed_shape
from runtime.ops.windows import Layout, Sweep, sweep
from runtime.shapes import Dims, Shape

_PATCH_BYTES = 4 << 20  # images are taken a few at a time, so their patches stay cached


def _geometry(image: Shape, kernel: Shape, attrs: Any) -> tuple[Layout, Sweep, Dims]:
    """Checks a convolution; returns its layout, its sweep and its NHWC result shape."""
    layout = Layout.named(attrs["data_format"])
    count, height, width, channels = layout.sizes_in(image, "the input")
    *window, depth, features = shapes.with_rank(kernel, 4, "the filter")
    shapes.merge_size(channels, depth, "the channels of the input and of the filter")
    moves = sweep(
        (height, width),
        tuple(window),
        layout,
        attrs["strides"],
        attrs["padding"],
        attrs["explicit_paddings"],
        attrs["dilations"],
    )
    return (
        layout,
        moves,
        (count, moves.rows.positions, moves.columns.positions, features),
    )


def _batches(count: int, moves: Sweep, channels: int) -> Iterator[slice]:
    floats = channels
    for axis in moves:
        floats *= axis.window * axis.positions
    step = max(1, _PATCH_BYTES // max(4 * floats, 1))
    return (slice(start, start + step) for start in range(0, count, step))


def _patches(xp: Xp, moves: Sweep, images: Array) -> Array:
    """Returns a matrix with one row for each position of the window."""
    padded = moves.pad(xp, images)
    (n, h, w, c), (rows, columns) = padded.strides, moves
    count, channels = len(images), images.shape[3]
    windows = xp.lib.stride_tricks.as_strided(
        padded,
        (
            count,
            rows.positions,
            columns.positions,
            rows.window,
            columns.window,
            channels,
        ),
        (
            n,
            h * rows.stride,
            w * columns.stride,
            h * rows.dilation,
            w * columns.dilation,
            c,
        ),
    )
    return windows.reshape(-1, rows.window * columns.window * channels)


def _conv_shape(x: Spec, kernel: Spec, *, attrs: Any) -> Shape:
    layout, _, shape = _geometry(x.shape, kernel.shape, attrs)
    return layout.sizes_out(*shape)


def _conv(xp: Xp, x: Array, kernel: Array, *, attrs: Any) -> Array:
    layout, moves, shape = _geometry(x.shape, kernel.shape, attrs)
    x, y = layout.array_in(x), xp.zeros(shape, x.dtype)
    if y.size and kernel.size:
        matrix = kernel.reshape(-1, shape[3])
        for some in _batches(len(x), moves, x.shape[3]):
            out = y[some].reshape(-1, shape[3])
            xp.matmul(_patches(xp, moves, x[some]), matrix, out=out)
    return layout.array_out(y)


def _input_grad(xp: Xp, sizes: Array, kernel: Array, dy: Array, *, attrs: Any) -> Array:
    layout, moves, shape = _geometry(tuple(sizes.tolist()), kernel.shape, attrs)
    dy, channels = layout.array_in(dy), kernel.shape[2]
    shapes.merge(dy.shape, shape)
    dx = moves.blank(xp, len(dy), channels, dy.dtype)
    if dy.size and kernel.size:
        matrices = kernel.reshape(-1, channels, shape[3])
        for some in _batches(len(dy), moves, channels):
            rows = dy[some].reshape(-1, shape[3])
            for tap, matrix in zip(moves.taps(dx[some]), matrices, strict=True):
                tap += (rows @ matrix.T).reshape(tap.shape)
    return layout.array_out(moves.crop(dx))


def _filter_grad(xp: Xp, x: Array, sizes: Array, dy: Array, *, attrs: Any) -> Array:
    layout, moves, shape = _geometry(x.shape, tuple(sizes.tolist()), attrs)
    x, dy = layout.array_in(x), layout.array_in(dy)
    shapes.merge(dy.shape, shape)
    total = xp.zeros(sizes.tolist(), x.dtype)
    if dy.size and total.size:
        for some in _batches(len(x), moves, x.shape[3]):
            part = _patches(xp, moves, x[some]).T @ dy[some].reshape(-1, shape[3])
            total += part.reshape(total.shape)
    return total


def _convolution(
    name: str, inputs: str, shape: Callable[..., Any], kernel: Callable[..., Any]
) -> OpDef:
    attrs = {
        "strides": REQUIRED,
        "padding": REQUIRED,
        "explicit_paddings": (),
        "data_format": "NHWC",
        "dilations": (1, 1, 1, 1),
    }
    allowed = dtypes.FLOATS | {dtypes.int32}
    return OpDef(name, f"{inputs} -> output: T", shape, kernel, attrs=attrs, T=allowed)


CONV_2D = _convolution("Conv2D", "input: T, filter: T", _conv_shape, _conv)
CONV_2D_INPUT_GRAD = _convolution(
    "Conv2DBackpropInput",
    "input_sizes: int32, filter: T, out_backprop: T",
    lambda sizes, _kernel, _dy: shapes.with_rank(listed_shape(sizes), 4, "the input"),
    _input_grad,
)
CONV_2D_FILTER_GRAD = _convolution(
    "Conv2DBackpropFilter",
    "input: T, filter_sizes: int32, out_backprop: T",
    lambda _x, sizes, _dy: shapes.with_rank(listed_shape(sizes), 4, "the filter"),
    _filter_grad,
)


def _block_move(name: str, to_space: bool) -> OpDef:
    def moved(shape: Shape, block: int, layout: Layout) -> Dims:
        if block < 2:
            raise ValueError(f"block_size is {block}, but must be at least 2")
        n, h, w, c = layout.sizes_in(shape, "the input")
        if to_space:
            depth = shapes.divide(c, block * block, "the depth")
            return n, shapes.times(h, block), shapes.times(w, block), depth
        h, w = (
            shapes.divide(h, block, "the height"),
            shapes.divide(w, block, "the width"),
        )
        return n, h, w, shapes.times(c, block * block)

    def shape(x: Spec, *, block_size: int, data_format: str) -> Shape:
        layout = Layout.named(data_format)
        return layout.sizes_out(*moved(x.shape, block_size, layout))

    def kernel(xp: Xp, x: Array, *, block_size: int, data_format: str) -> Array:
        layout, b = Layout.named(data_format), block_size
        result = moved(x.shape, b, layout)
        x = layout.array_in(x)
        n, h, w, c = x.shape
        split = (n, h, w, b, b, result[3]) if to_space else (n, h // b, b, w // b, b, c)
        return layout.array_out(x.reshape(split).swapaxes(2, 3).reshape(result))

    attrs = {"block_size": REQUIRED, "data_format": "NHWC"}
    return OpDef(name, "input: T -> output: T", shape, kernel, attrs=attrs, view=True)


DEPTH_TO_SPACE = _block_move("DepthToSpace", to_space=True)
SPACE_TO_DEPTH = _block_move("SpaceToDepth", to_space=False)
