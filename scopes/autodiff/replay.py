"""Makes the ops of a function again, one by one, under the scopes that are open now."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from runtime import ir
from runtime.compiler.schedule import schedule
from runtime.ir import Function, Node
from runtime.ops import basic, control_flow, find
from scopes.core import modes
from scopes.core.apply import apply, from_array
from scopes.core.tensor import Tensor
from scopes.scoping.device import device


def replay(function: Function, args: Sequence[Tensor]) -> list[Tensor]:
    made = {name: [arg] for name, arg in zip(function.params, args, strict=True)}
    for node in schedule(function):
        if node.name not in made:
            made[node.name] = remake(node, [made[name][i] for name, i in node.inputs])
    return [made[name][index] for name, index in function.results]


def remake(node: Node, inputs: Sequence[Tensor]) -> list[Any]:
    """Returns the outputs of a new op like `node`."""
    op, name = find(node.op), node.name.rpartition("/")[2]
    attrs = {key: value for key, value in node.attrs.items() if key != ir.COLOCATION}
    bodies = control_flow.bodies(op, attrs)
    with device(node.device) if node.device else contextlib.nullcontext():
        if op is basic.CONST:
            return [from_array(attrs["value"], name)]
        if bodies and modes.executing_eagerly():
            return _interpret(op, bodies, inputs)
        result = apply(op, inputs, attrs, name)
    return [result] if op.single else result


def _interpret(
    op: Any, bodies: Sequence[Function], inputs: Sequence[Tensor]
) -> list[Tensor]:
    if op in control_flow.IF:
        return replay(bodies[0 if inputs[0] else 1], inputs[1:])
    if op in control_flow.CALL:
        return replay(bodies[0], inputs)
    cond, body = bodies
    while replay(cond, inputs)[0]:
        inputs = replay(body, inputs)
    return list(inputs)
