"""The geometry of a window that slides over images, for convolution and pooling."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from runtime import shapes
from runtime.ops.nn import channel_axis
from runtime.ops.registry import Array, Xp
from runtime.shapes import Dims, Shape


class Layout(NamedTuple):
    """Converts between a data format and NHWC, which the kernels work in."""

    channels_first: bool

    @classmethod
    def named(cls, data_format: str) -> Layout:
        return cls(channel_axis(data_format) == 1)

    def sizes_in(self, sizes: Shape, what: str) -> Dims:
        n, a, b, c = shapes.with_rank(sizes, 4, what)
        return (n, b, c, a) if self.channels_first else (n, a, b, c)

    def sizes_out(self, n: Any, h: Any, w: Any, c: Any) -> Dims:
        return (n, c, h, w) if self.channels_first else (n, h, w, c)

    def array_in(self, x: Array) -> Array:
        shapes.with_rank(x.shape, 4, "each input")
        return x.transpose(0, 2, 3, 1) if self.channels_first else x

    def array_out(self, x: Array) -> Array:
        return x.transpose(0, 3, 1, 2) if self.channels_first else x

    def spatial(self, values: Dims, what: str) -> Dims:
        """Returns the height and width entries of strides or the like."""
        if len(values) == 4:
            n, h, w, c = self.sizes_in(values, what)
            if n == c == 1 and min(h, w) > 0:
                return h, w
        raise ValueError(
            f"{what} {list(values)} must be four positive numbers, "
            "with 1 for the batch and the channels"
        )


class Axis(NamedTuple):
    """How a window moves along the height or the width."""

    size: Any
    window: Any
    stride: int
    dilation: int
    before: int
    after: int
    positions: Any

    def taps(self) -> list[slice]:
        """For each element of the window, where it lies in the padded image."""
        starts = range(0, self.window * self.dilation, self.dilation)
        reach = self.positions * self.stride
        return [slice(start, start + reach, self.stride) for start in starts]


def _axis(size: Any, window: Any, stride: int, dilation: int, padding: Any) -> Axis:
    before, after = padding if isinstance(padding, tuple) else (0, 0)
    positions = None
    if padding == "SAME" and size is not None:
        positions = -(-size // stride)
    if size is not None and window is not None:
        span = (window - 1) * dilation + 1
        if positions is not None:
            extra = max((positions - 1) * stride + span - size, 0)
            before, after = extra // 2, extra - extra // 2
        else:
            positions = (size + before + after - span) // stride + 1
        if positions < 0:
            raise ValueError(f"a window of {span} does not fit in a size of {size}")
    return Axis(size, window, stride, dilation, before, after, positions)


class Sweep(NamedTuple):
    """How a window moves over NHWC images."""

    rows: Axis
    columns: Axis

    def pad(self, xp: Xp, x: Array, value: Any = 0) -> Array:
        if not any(axis.before or axis.after for axis in self):
            return x
        padded = self.blank(xp, len(x), x.shape[3], x.dtype, value)
        self.crop(padded)[...] = x
        return padded

    def blank(
        self, xp: Xp, count: int, channels: int, dtype: Any, value: Any = 0
    ) -> Array:
        """Returns images of the padded size."""
        sizes = (axis.before + axis.size + axis.after for axis in self)
        return xp.full((count, *sizes, channels), value, dtype)

    def crop(self, padded: Array) -> Array:
        return padded[:, *(slice(a.before, a.before + a.size) for a in self)]

    def taps(self, padded: Array) -> Iterator[Array]:
        """For each element of the window, views what it sees at each position."""
        for rows in self.rows.taps():
            for columns in self.columns.taps():
                yield padded[:, rows, columns]


@functools.lru_cache(maxsize=1024)
def sweep(
    image: Dims,
    window: Dims,
    layout: Layout,
    strides: Dims,
    padding: str,
    explicit: Dims = (),
    dilations: Dims = (1, 1, 1, 1),
) -> Sweep:
    """`image` and `window` are heights and widths; the rest are an op's attrs."""
    paddings: Dims = (padding, padding)
    if padding == "EXPLICIT" and len(explicit) == 8 and min(explicit) >= 0:
        pairs = tuple(zip(explicit[::2], explicit[1::2], strict=True))
        batch, *both, channels = layout.sizes_in(pairs, "paddings")
        if any(batch + channels):
            raise ValueError("the batch and the channels cannot be padded")
        paddings = tuple(both)
    elif padding not in ("SAME", "VALID"):
        raise ValueError(
            "padding must be 'SAME', 'VALID' or four pairs of counts, "
            f"not {list(explicit) or padding!r}"
        )
    steps, gaps = (
        layout.spatial(strides, "strides"),
        layout.spatial(dilations, "dilations"),
    )
    return Sweep(*map(_axis, image, window, steps, gaps, paddings))
