"""Two-dimensional pooling."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from runtime import dtypes, shapes
from runtime.ir import Spec
from runtime.ops.registry import REQUIRED, Array, OpDef, Xp, listed_shape, same_shape
from runtime.ops.windows import Layout, Sweep, sweep
from runtime.shapes import Shape


def _geometry(image: Shape, attrs: Any) -> tuple[Layout, Sweep]:
    layout = Layout.named(attrs["data_format"])
    sizes = layout.sizes_in(image, "the input")[1:3]
    window = layout.spatial(attrs["ksize"], "ksize")
    return layout, sweep(sizes, window, layout, attrs["strides"], attrs["padding"])


def _pooled_shape(x: Spec, *_: Spec, attrs: Any) -> Shape:
    layout, (rows, columns) = _geometry(x.shape, attrs)
    count, _h, _w, channels = layout.sizes_in(x.shape, "the input")
    return layout.sizes_out(count, rows.positions, columns.positions, channels)


def _max_pool(xp: Xp, x: Array, *, attrs: Any) -> Array:
    layout, moves = _geometry(x.shape, attrs)
    first, *others = moves.taps(moves.pad(xp, layout.array_in(x), -xp.inf))
    largest = first.copy()
    for tap in others:
        xp.maximum(largest, tap, out=largest)
    return layout.array_out(largest)


def _winners(xp: Xp, moves: Sweep, x: Array, largest: Array) -> Iterator[Array]:
    """For each element of the window, yields where it is the first maximum."""
    undecided = xp.ones(largest.shape, bool)
    for tap in moves.taps(moves.pad(xp, x, xp.nan)):
        won = (tap == largest) & undecided
        undecided ^= won
        yield won


def _max_pool_grad(xp: Xp, x: Array, y: Array, dy: Array, *, attrs: Any) -> Array:
    layout, moves = _geometry(x.shape, attrs)
    x, y, dy = map(layout.array_in, (x, y, dy))
    dx = moves.blank(xp, len(x), x.shape[3], x.dtype)
    for tap, won in zip(moves.taps(dx), _winners(xp, moves, x, y), strict=True):
        tap += dy * won
    return layout.array_out(moves.crop(dx))


def _max_pool_grad_grad(xp: Xp, x: Array, y: Array, ddx: Array, *, attrs: Any) -> Array:
    layout, moves = _geometry(x.shape, attrs)
    x, y, ddx = map(layout.array_in, (x, y, ddx))
    pairs = zip(moves.taps(moves.pad(xp, ddx)), _winners(xp, moves, x, y), strict=True)
    return layout.array_out(functools.reduce(xp.add, (tap * won for tap, won in pairs)))


def _counts(xp: Xp, moves: Sweep, dtype: Any) -> Array:
    """Returns how many real elements each position of the window covers."""
    ones = xp.ones((1, moves.rows.size, moves.columns.size, 1), dtype)
    return functools.reduce(xp.add, moves.taps(moves.pad(xp, ones)))


def _avg_pool(xp: Xp, x: Array, *, attrs: Any) -> Array:
    layout, moves = _geometry(x.shape, attrs)
    total = functools.reduce(xp.add, moves.taps(moves.pad(xp, layout.array_in(x))))
    return layout.array_out(total / _counts(xp, moves, x.dtype))


def _avg_pool_grad(xp: Xp, sizes: Array, dy: Array, *, attrs: Any) -> Array:
    layout, moves = _geometry(tuple(sizes.tolist()), attrs)
    share = layout.array_in(dy) / _counts(xp, moves, dy.dtype)
    dx = moves.blank(xp, len(share), share.shape[3], dy.dtype)
    for tap in moves.taps(dx):
        tap += share
    return layout.array_out(moves.crop(dx))


def _pooling(
    name: str, inputs: str, shape: Callable[..., Any], kernel: Callable[..., Any]
) -> OpDef:
    attrs: dict[str, Any] = dict.fromkeys(("ksize", "strides", "padding"), REQUIRED)
    attrs["data_format"] = "NHWC"
    signature = f"{inputs} -> output: T"
    return OpDef(name, signature, shape, kernel, attrs=attrs, T=dtypes.FLOATS)


_WITH_GRAD = "orig_input: T, orig_output: T, grad: T"
MAX_POOL = _pooling("MaxPool", "input: T", _pooled_shape, _max_pool)
MAX_POOL_GRAD = _pooling("MaxPoolGrad", _WITH_GRAD, same_shape, _max_pool_grad)
MAX_POOL_GRAD_GRAD = _pooling(
    "MaxPoolGradGrad", _WITH_GRAD, _pooled_shape, _max_pool_grad_grad
)
AVG_POOL = _pooling("AvgPool", "value: T", _pooled_shape, _avg_pool)
AVG_POOL_GRAD = _pooling(
    "AvgPoolGrad",
    "orig_input_shape: int32, grad: T",
    lambda sizes, _dy: shapes.with_rank(listed_shape(sizes), 4, "the input"),
    _avg_pool_grad,
)
