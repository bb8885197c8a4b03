"""The loop nest that runs a chain: rows outside, and vectors of columns inside.

Only its form is compiled in. Sizes, strides and constants are params, so one kernel
serves every batch size.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from runtime.compiler.program import Block, Value
from runtime.native import instructions, jit
from runtime.native.builder import TYPES, Builder, Reg, literal
from runtime.ops import reduction

LANES = 16  # LLVM splits this to suit narrower registers


class Form(NamedTuple):
    outer_rank: int
    varies: tuple[bool, ...]  # for each array, whether it changes along a row


class Nest(NamedTuple):
    """How the arrays of a chain, inputs and then outputs, line up."""

    form: Form
    outer: list[int]
    columns: int
    strides: list[list[int]]  # for each array and outer axis, in elements

    @property
    def rows(self) -> int:
        return math.prod(self.outer)

    def params(self, block: Block, rows: range, columns: range) -> bytes:
        bounds = [rows.start, rows.stop, columns.start, columns.stop]
        strides = [stride for each in self.strides for stride in each]
        scalars = jit.slots(value.spec.value for value in _constants(block))
        return jit.integers(bounds + self.outer + strides) + scalars


def ends_in_sum(block: Block) -> bool:
    return block.steps[-1].op is reduction.SUM


def line_up(
    whole: Sequence[int], arrays: Sequence[Sequence[int]], keep_last: bool
) -> Nest:
    """Merges the axes of `whole` that every array either spans or is stretched over."""
    padded = [(1,) * (len(whole) - len(shape)) + tuple(shape) for shape in arrays]
    axes: list[tuple[int, tuple[bool, ...]]] = []
    for index, size in enumerate(whole):
        spans = tuple(shape[index] == size for shape in padded)
        is_kept = keep_last and index == len(whole) - 1
        if axes and axes[-1][1] == spans and not is_kept:
            axes[-1] = (axes[-1][0] * size, spans)
        elif size > 1 or is_kept:
            axes.append((size, spans))
    while len(axes) < 2:
        axes.insert(0, (1, (True,) * len(arrays)))
    strides = []
    for array in range(len(arrays)):
        sizes = [size if spans[array] else 1 for size, spans in axes]
        steps = (math.prod(sizes[axis + 1 :]) for axis in range(len(axes) - 1))
        strides.append(
            [step if n > 1 else 0 for step, n in zip(steps, sizes, strict=False)]
        )
    *outer, (columns, varies) = axes
    return Nest(Form(len(outer), varies), [size for size, _ in outer], columns, strides)


def _constants(block: Block) -> list[Value]:
    used = (
        v for step in block.steps if step.op is not reduction.SUM for v in step.inputs
    )
    return list(
        dict.fromkeys(v for v in used if v.is_constant and v not in block.params)
    )


class Writer:
    """Writes the kernel for a chain in one form."""

    def __init__(self, block: Block, form: Form) -> None:
        self._b, self._block, self._form = Builder(), block, form
        self._arrays = block.params + block.results
        self._steps = block.steps[: -1 if ends_in_sum(block) else None]
        self._sum = block.steps[-1] if ends_in_sum(block) else None
        self._slots = count()

    def source(self) -> str:
        b, rank = self._b, self._form.outer_rank
        first_row, row_end, first_column, column_end = (self._param() for _ in range(4))
        outer = [self._param() for _ in range(rank)]
        strides = [[self._param() for _ in range(rank)] for _ in self._arrays]
        known = {
            value: b.splat(self._param(TYPES[value.spec.dtype]), LANES)
            for value in _constants(self._block)
        }
        bases = [b.load(b.slot("%buffers", i), "ptr") for i in range(len(self._arrays))]

        each_row, finished = b.label(), b.label()
        (row,) = b.merge(each_row, [first_row])
        b.continue_if(b.compare("slt", row, row_end), finished)
        position: list[Reg] = []
        rest = row
        for size in outer[:0:-1]:
            position.insert(0, b.op("urem", rest, size))
            rest = b.op("udiv", rest, size)
        starts = []
        for value, pointer, steps in zip(self._arrays, bases, strides, strict=True):
            for index, step in zip([rest, *position], steps, strict=True):
                pointer = b.offset(
                    pointer, TYPES[value.spec.dtype], b.op("mul", index, step)
                )
            starts.append(pointer)
        self._row(known, starts, first_column, column_end)
        b.loop_back(each_row, [row], [b.op("add", row, 1)])
        b.start(finished)
        b.do("ret i32 0")
        return b.text()

    def _param(self, kind: str = "i64") -> Reg:
        return self._b.load(self._b.slot("%params", next(self._slots)), kind)

    def _row(
        self, known: dict[Value, Reg], starts: list[Reg], first: Reg, end: Reg
    ) -> None:
        b, inputs = self._b, len(self._block.params)
        arrays = list(zip(self._arrays, starts, self._form.varies, strict=True))
        for value, start, varies in arrays[:inputs]:
            if not varies:
                known[value] = b.splat(b.load(start, TYPES[value.spec.dtype]), LANES)
        self._compute(known)
        loads = [(value, start) for value, start, varies in arrays[:inputs] if varies]
        stores = []
        for value, start, varies in arrays[inputs : -1 if self._sum else None]:
            if varies:
                stores.append((value, start))
            else:
                lane = f"extractelement {known[value]}, i32 0"
                b.store(start, b.let(known[value].kind, 1, lane))

        def vector(column: Reg, totals: list[Reg], mask: Reg | None) -> list[Reg]:
            here = dict(known)
            for value, start in loads:
                kind = TYPES[value.spec.dtype]
                here[value] = b.load(b.offset(start, kind, column), kind, LANES, mask)
            self._compute(here)
            for value, start in stores:
                b.store(b.offset(start, here[value].kind, column), here[value], mask)
            if not self._sum:
                return []
            term = here[self._sum.inputs[0]]
            term = b.select(mask, term, 0) if mask else term
            term = term if term.kind == "double" else b.convert("fpext", term, "double")
            return [b.op("fadd", totals[0], term)]

        whole_vectors, tail, done = b.label(), b.label(), b.label()
        zeros = [literal(0, "double", LANES)] if self._sum else []
        column, *totals = state = b.merge(whole_vectors, [first, *zeros])
        left = b.op("sub", end, column)
        b.continue_if(b.compare("sge", left, LANES), tail)
        updated = vector(column, totals, None)
        b.loop_back(whole_vectors, state, [b.op("add", column, LANES), *updated])
        b.start(tail)
        b.continue_if(b.compare("sgt", left, 0), done)
        lanes = Reg(f"<{', '.join(f'i32 {i}' for i in range(LANES))}>", "i32", LANES)
        mask = b.compare("slt", lanes, b.splat(b.convert("trunc", left, "i32"), LANES))
        final = b.merge(done, vector(column, totals, mask))
        b.rejoin(final, totals, tail)
        if self._sum:
            self._store_sum(final[0], starts[-1])

    def _compute(self, known: dict[Value, Reg]) -> None:
        """Emits each step that is not yet known, and whose inputs are."""
        for step in self._steps:
            if step.outputs[0] not in known and all(v in known for v in step.inputs):
                args = [known[value] for value in step.inputs]
                known[step.outputs[0]] = instructions.emit(self._b, step, args)

    def _store_sum(self, totals: Reg, pointer: Reg) -> None:
        b = self._b
        name = f"llvm.vector.reduce.fadd.{totals.suffix}"
        total = b.call(name, "double", 1, [literal(0, "double"), totals])
        kind = TYPES[self._arrays[-1].spec.dtype]
        b.store(
            pointer, total if kind == "double" else b.convert("fptrunc", total, kind)
        )
