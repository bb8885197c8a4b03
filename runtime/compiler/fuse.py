"""Gathers connected elementwise steps into chains.

A chain stays open, taking in its consumers, until some other step needs one of its
values. It then runs just before that step, so no chain can come to depend on itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from runtime import shapes
from runtime.compiler.program import Block, Chain, Step, Value
from runtime.ir import Effect
from runtime.ops import reduction

MAX_STEPS = 64  # keeps the time to compile one kernel short


def fuse(block: Block, can_fuse: Callable[[Step], bool]) -> list[Step | Chain]:
    uses = Counter(value for step in block.steps for value in step.inputs)
    uses.update(block.results)
    done: list[Step | Chain] = []
    open_chains: dict[Value, list[Step]] = {}

    def close(value: Value) -> None:
        if steps := open_chains.get(value):
            for step in steps:
                del open_chains[step.outputs[0]]
            done.append(_chain(steps, uses) if len(steps) > 1 else steps[0])

    def close_all() -> None:
        for value in list(open_chains):
            close(value)

    for step in block.steps:
        if not can_fuse(step):
            if step.node.effect is Effect.WRITES:
                close_all()  # or they would hold snapshots, and force the write to copy
            for value in step.inputs:
                close(value)
            done.append(step)
            continue
        for value in step.inputs:
            if value in open_chains and not _extends(step, value, open_chains[value]):
                close(value)
        joined = {id(s): s for value in step.inputs if (s := open_chains.get(value))}
        steps = [member for chain in joined.values() for member in chain] + [step]
        open_chains.update({member.outputs[0]: steps for member in steps})
        if step.op is reduction.SUM or len(steps) >= MAX_STEPS:
            close(step.outputs[0])
    close_all()
    return done


def _extends(step: Step, value: Value, chain: list[Step]) -> bool:
    """A value that is broadcast is better computed once, outside the kernel."""
    return chain[0].device is step.device and (
        step.op is reduction.SUM
        or shapes.compatible(value.spec.shape, step.outputs[0].spec.shape)
    )


def _chain(steps: list[Step], uses: Counter[Value]) -> Chain:
    made = [step.outputs[0] for step in steps]
    inner_uses = Counter(value for step in steps for value in step.inputs)
    params = [
        value
        for value in inner_uses
        if value not in made and not (value.is_constant and value.spec.shape == ())
    ]
    results = [v for v in made if uses[v] > inner_uses[v] or not inner_uses[v]]
    return Chain(Block(params, steps, results))
