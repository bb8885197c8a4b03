"""Native code for the hot parts of a plan, compiled through llvmlite.

`SCOPES_NATIVE=0` turns it off, and `SCOPES_NATIVE=always` compiles at first use
without waiting for the work to get hot.
"""

from __future__ import annotations

import functools
import importlib.util
import os
import sys

from runtime.compiler.emit import Compiled
from runtime.compiler.program import Block, Step
from runtime.devices import HOST
from runtime.native import chains, instructions, loops
from runtime.ops import reduction


class Native:
    """The `Accelerator` for the CPU."""

    def __init__(self, threads: int, patient: bool) -> None:
        self._threads, self._patient = threads, patient

    def can_fuse(self, step: Step) -> bool:
        if step.op is reduction.SUM:
            return step.device.memory is HOST and chains.sums_rows(step)
        return step.device.memory is HOST and instructions.supports(step, vector=True)

    def chain(self, block: Block, python: Compiled) -> chains.Dispatcher:
        return chains.Dispatcher(block, python, self._threads, self._patient)

    def can_run_loop(self, step: Step) -> bool:
        return step.device.memory is HOST and loops.may_be_scalar(step)

    def loop(self, step: Step, cond: Compiled, body: Compiled) -> Compiled:
        return loops.ScalarLoop(step, cond, body, self._patient)


@functools.cache
def _is_available() -> bool:
    is_64_bit_cpython = sys.implementation.name == "cpython" and sys.maxsize > 2**32
    return is_64_bit_cpython and importlib.util.find_spec("llvmlite") is not None


def accelerator(threads: int = 0) -> Native | None:
    """`threads` limits the threads of one kernel; 0 means one for each CPU."""
    setting = os.environ.get("SCOPES_NATIVE") or "1"
    if setting not in ("0", "1", "always"):
        raise ValueError(f"SCOPES_NATIVE is {setting!r}, but must be 0, 1 or always")
    if setting == "0" or not _is_available():
        return None
    return Native(threads, patient=setting == "1")
