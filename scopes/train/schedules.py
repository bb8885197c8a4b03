"""The global step, and learning rates that depend on it."""

from __future__ import annotations

from typing import Any

from runtime import dtypes
from scopes.core import behavior, modes
from scopes.core.apply import convert_to_tensor
from scopes.core.graph import Graph, GraphKeys
from scopes.core.tensor import Tensor
from scopes.ops import basic, math
from scopes.scoping.init_scope import init_scope
from scopes.scoping.name_scope import NameScope, op_scope
from scopes.variables.variable import Variable, create_variable


def get_global_step(graph: Graph | None = None) -> Variable | None:
    """Returns the graph's count of training steps, if it has one.

    >>> v1.train.get_global_step(tf.Graph()) is None
    True
    """
    graph = graph or modes.get_default_graph()
    named = (
        v
        for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
        if v.name == "global_step:0"
    )
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP)), next(named, None))


def create_global_step(graph: Graph | None = None) -> Variable:
    """Creates the graph's count of training steps.

    >>> v1.train.create_global_step(tf.Graph()).name
    'global_step:0'
    """
    if get_global_step(graph) is not None:
        raise ValueError("the graph already has a global step")
    with graph.as_default() if graph else init_scope(), NameScope(None):
        as_ref = not behavior.resource_variables
        step = create_variable(
            lambda: basic.zeros([], dtypes.int64), "global_step", as_ref
        )
        modes.get_default_graph().add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    """Returns the graph's count of training steps, creating it if need be.

    >>> graph = tf.Graph()
    >>> v1.train.get_or_create_global_step(graph) is v1.train.get_global_step(graph)
    True
    """
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """Returns `learning_rate * decay_rate ** (global_step / decay_steps)`.

    `staircase` rounds the power down. In eager mode the result is a function, so that
    an optimizer sees the step change.

    >>> float(v1.train.exponential_decay(1.0, 20, 10, 0.5)())
    0.25
    """

    def decayed() -> Tensor:
        with op_scope(name, "ExponentialDecay", learning_rate, global_step) as scope:
            rate = convert_to_tensor(learning_rate, name="initial_learning_rate")
            step, steps, factor = (
                math.cast(convert_to_tensor(x, dtype_hint=rate.dtype), rate.dtype)
                for x in (global_step, decay_steps, decay_rate)
            )
            power = math.floor(step / steps) if staircase else step / steps
            return math.multiply(rate, factor**power, scope)

    is_eager = modes.executing_eagerly() and modes.first_in_graph([global_step]) is None
    return decayed if is_eager else decayed()
