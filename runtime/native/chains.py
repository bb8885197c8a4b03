"""Runs a chain: with NumPy while it is cold, and as a native kernel once it is hot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from runtime import dtypes, shapes
from runtime.compiler.emit import Compiled
from runtime.compiler.program import Block, Step
from runtime.ir import Spec
from runtime.native import jit, nest, pool

Shapes = tuple[tuple[int, ...], ...]

# A chain is compiled once NumPy has cost it about as much as compiling would.
_COMPILE_NS = 10_000_000
_STEP_NS, _ELEMENT_NS = 400, 0.3
_MAX_SHAPES = 128
_RELEASE_GIL_WORK = 1 << 17  # in elements times steps
_THREAD_WORK = 1 << 20  # the least that is worth waking a thread for


def sums_rows(step: Step) -> bool:
    """Tells whether a Sum is over the last axis alone, and so can end a chain."""
    x, axis = (value.spec for value in step.inputs)
    if x.dtype not in (dtypes.float32, dtypes.float64) or axis.value is None:
        return False
    last = (-1, len(x.shape) - 1) if x.shape else (-1,)
    return axis.value.size == 1 and axis.value.item() in last


class Dispatcher(dict[Shapes, Compiled]):
    """Maps the shapes of a chain's inputs to the code to run on them."""

    def __init__(
        self, block: Block, python: Compiled, threads: int, patient: bool
    ) -> None:
        self._block, self._python, self._threads = block, python, threads
        self._patience: float = _COMPILE_NS if patient else 0
        self._kernels: dict[nest.Form, jit.Kernel] = {}

    def __missing__(self, given: Shapes) -> Compiled:
        largest = max(map(math.prod, given), default=1)
        cost = len(self._block.steps) * (_STEP_NS + _ELEMENT_NS * largest)
        self._patience -= cost
        if self._patience > 0:
            return self._python
        if len(self) < _MAX_SHAPES:
            return self.setdefault(given, self._specialize(given))
        return self._specialize(given) if cost > _COMPILE_NS / 20 else self._python

    def _specialize(self, given: Shapes) -> Compiled:
        block = self._block
        try:
            found = _concrete_shapes(block, given)
        except ValueError:
            return self._python  # which will report it
        summed = nest.ends_in_sum(block)
        arrays = [found[value] for value in block.params + block.results]
        last = block.steps[-1]
        whole = found[last.inputs[0] if summed else last.outputs[0]]
        spanned = [*arrays[:-1], (*whole[:-1], 1)] if summed else arrays
        if 0 in whole or not all(_stretches_to(shape, whole) for shape in spanned):
            return self._python
        loops = nest.line_up(whole, spanned, keep_last=summed)
        if loops.form not in self._kernels:
            source = nest.Writer(block, loops.form).source()
            self._kernels[loops.form] = jit.compile_kernel(source)
        kernel = self._kernels[loops.form]
        return Launch(block, loops, kernel, arrays, self._threads, self._python)


def _concrete_shapes(block: Block, given: Shapes) -> dict[Any, Any]:
    specs = {
        value: Spec(value.spec.dtype, shape, value.spec.value)
        for value, shape in zip(block.params, given, strict=True)
    }
    for step in block.steps:
        inputs = [specs.get(value, value.spec) for value in step.inputs]
        (specs[step.outputs[0]],) = step.op.infer(inputs, step.node.attrs)
    return {value: spec.shape for value, spec in specs.items()}


def _stretches_to(shape: shapes.Dims, whole: shapes.Dims) -> bool:
    pairs = zip(reversed(shape), reversed(whole), strict=False)
    return len(shape) <= len(whole) and all(size in (1, full) for size, full in pairs)


class Launch:
    """A kernel, with the sizes for one set of shapes."""

    def __init__(
        self,
        block: Block,
        loops: nest.Nest,
        kernel: jit.Kernel,
        arrays: Sequence[shapes.Dims],
        threads: int,
        python: Compiled,
    ) -> None:
        types = [value.spec.dtype.numpy for value in block.params + block.results]
        layouts = list(zip(arrays, types, strict=True))
        lengths = [math.prod(shape) * dtype.itemsize for shape, dtype in layouts]
        work = loops.rows * loops.columns * len(block.steps)
        cpus = pool.cpu_count()
        self._threads = max(1, min(threads or cpus, cpus, work // _THREAD_WORK))
        self._headers = [
            kernel.header(
                work >= _RELEASE_GIL_WORK, lengths, loops.params(block, *part)
            )
            for part in _parts(loops, self._threads, nest.ends_in_sum(block))
        ]
        self._outputs = layouts[len(block.params) :]
        self._kernel, self._python = kernel, python

    def __call__(self, *inputs: Any) -> Sequence[Any]:
        outputs = [np.empty(shape, dtype) for shape, dtype in self._outputs]
        call, headers = self._kernel.call, self._headers
        try:
            if len(headers) == 1:
                status = call(headers[0], None, *inputs, *outputs)
            else:
                status = pool.share(
                    lambda header: call(header, None, *inputs, *outputs),
                    headers,
                    self._threads,
                )
        except ValueError:
            if all(each.flags.c_contiguous for each in inputs):
                raise
            return self(*(np.asarray(each, order="C") for each in inputs))
        return self._python(*inputs) if status else outputs


def _parts(
    loops: nest.Nest, threads: int, whole_rows: bool
) -> list[tuple[range, range]]:
    """Cuts the work finely enough that a slow thread does not hold up the rest."""
    rows, columns = range(loops.rows), range(loops.columns)
    count = 1 if threads == 1 else 4 * threads

    def cut(size: int) -> list[range]:
        edges = dict.fromkeys(size * part // count for part in range(count + 1))
        return [range(*pair) for pair in pairwise(edges)]

    if whole_rows or loops.rows >= count:
        return [(some, columns) for some in cut(loops.rows)]
    return [(rows, some) for some in cut(loops.columns)]
