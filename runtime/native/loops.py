"""Runs a loop over scalars, with the loops and branches inside it, as native code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from runtime import dtypes
from runtime.compiler.emit import Compiled
from runtime.compiler.program import Block, Step, Value
from runtime.native import instructions, jit
from runtime.native.builder import TYPES, Builder, Reg, literal
from runtime.ops import control_flow

_HOT_TURNS = 3000  # by then Python has cost about as much as compiling would
_TURNS_BETWEEN_POLLS = 1 << 20


def _steps(loop: Step) -> list[Step]:
    return [loop, *(step for block in loop.blocks for step in block.all_steps())]


def _values(loop: Step) -> list[Value]:
    """Lists every value that the loop's steps and blocks take or return."""
    steps = _steps(loop)
    found = [value for step in steps for value in step.inputs]
    found += [
        value for step in steps for block in step.blocks for value in block.results
    ]
    return list(dict.fromkeys(found))


def _condition(step: Step) -> Value:
    return step.inputs[0] if step.op in control_flow.IF else step.blocks[0].results[0]


def may_be_scalar(loop: Step) -> bool:
    """Tells whether the loop computes only scalars, provided that it is given scalars."""
    return all(
        value.spec.dtype in TYPES and value.spec.shape in ((), None)
        for value in _values(loop)
    ) and all(
        _condition(step).spec.dtype is dtypes.bool
        if step.blocks
        else instructions.supports(step, vector=False)
        for step in _steps(loop)
    )


class ScalarLoop:
    """Turns in Python until the loop is hot, then goes on natively from that state."""

    def __init__(
        self, step: Step, cond: Compiled, body: Compiled, patient: bool
    ) -> None:
        self._step, self._cond, self._body = step, cond, body
        self._patience = _HOT_TURNS if patient else 0
        self._compiled: tuple[jit.Kernel, bytes] | None = None

    def __call__(self, poll: Callable[[], None], *state: Any) -> Sequence[Any]:
        may_compile = not any(value.ndim for value in state)
        values: Sequence[Any] = state
        while True:
            if may_compile and self._patience <= 0:
                values, finished = self._run_natively(poll, values)
                if finished:
                    return values
                may_compile = False  # NumPy repeats the turn that faulted, to report it
            if not self._cond(poll, *values)[0]:
                return values
            values = self._body(poll, *values)
            self._patience -= 1
            poll()

    def _run_natively(
        self, poll: Callable[[], None], state: Sequence[Any]
    ) -> tuple[Sequence[Any], bool]:
        if self._compiled is None:
            constants = [value for value in _values(self._step) if value.is_constant]
            kernel = jit.compile_kernel(_Writer(constants).source(self._step))
            params = jit.slots(value.spec.value for value in constants)
            self._compiled = kernel, kernel.header(True, [8 * len(state)], params)
        kernel, header = self._compiled
        memory = bytearray(jit.slots(state))
        status = kernel.call(header, poll, memory)
        types = enumerate(value.dtype for value in state)
        return [
            np.frombuffer(memory, dtype, 1, 8 * i)[0] for i, dtype in types
        ], not status


class _Writer:
    """Writes a kernel whose one buffer holds the state at the start of each turn."""

    def __init__(self, constants: Sequence[Value]) -> None:
        b = self._b = Builder()
        self._countdown = b.let("ptr", 1, "alloca i64")
        b.store(self._countdown, literal(_TURNS_BETWEEN_POLLS))
        self._known = {
            value: b.load(b.slot("%params", index), TYPES[value.spec.dtype])
            for index, value in enumerate(constants)
        }

    def source(self, loop: Step) -> str:
        b = self._b
        memory = b.load(b.slot("%buffers", 0), "ptr")
        slots = [b.slot(memory.text, index) for index in range(len(loop.inputs))]
        kinds = (TYPES[value.spec.dtype] for value in loop.inputs)
        self._loop(loop, list(map(b.load, slots, kinds)), slots)
        b.do("ret i32 0")
        return b.text()

    def _block(self, block: Block, args: Sequence[Reg]) -> list[Reg]:
        known = self._known
        known.update(zip(block.params, args, strict=True))
        for step in block.steps:
            inputs = [known[value] for value in step.inputs]
            if step.op in control_flow.WHILE:
                outputs = self._loop(step, inputs)
            elif step.op in control_flow.IF:
                outputs = self._branch(step, inputs)
            else:
                outputs = [instructions.emit(self._b, step, inputs)]
            known.update(zip(step.outputs, outputs, strict=True))
        return [known[value] for value in block.results]

    def _loop(
        self, step: Step, first: Sequence[Reg], slots: Sequence[Reg] = ()
    ) -> list[Reg]:
        b, (cond, body) = self._b, step.blocks
        turn, done = b.label(), b.label()
        state = b.merge(turn, first)
        for slot, value in zip(slots, state, strict=False):
            b.store(slot, value)
        b.continue_if(self._block(cond, state)[0], done)
        following = self._block(body, state)
        self._poll_sometimes()
        b.loop_back(turn, state, following)
        b.start(done)
        return state

    def _branch(self, step: Step, inputs: Sequence[Reg]) -> list[Reg]:
        b = self._b
        otherwise, joined = b.label(), b.label()
        b.continue_if(inputs[0], otherwise)
        taken, source = self._block(step.blocks[0], inputs[1:]), b.block
        b.jump(joined)
        b.start(otherwise)
        results = b.merge(joined, self._block(step.blocks[1], inputs[1:]))
        b.rejoin(results, taken, source)
        return results

    def _poll_sometimes(self) -> None:
        b, resume = self._b, self._b.label()
        left = b.op("sub", b.load(self._countdown, "i64"), 1)
        b.store(self._countdown, left)
        b.continue_if(b.compare("eq", left, 0), resume)
        b.store(self._countdown, literal(_TURNS_BETWEEN_POLLS))
        stop = b.call("scopes_poll", "i32", 1, [Reg("%context", "ptr")])
        b.return_if(b.compare("ne", stop, 0), jit.STOPPED)
        b.merge(resume, [])
