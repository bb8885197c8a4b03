"""Puts nodes in the one order that they will run in.

Where edges leave a choice: writes go last, an initializer goes before other uses of
its variable, and otherwise the older node goes first.
"""

from __future__ import annotations

import heapq

from runtime.ir import Effect, Function, Node


def schedule(function: Function) -> list[Node]:
    nodes = {node.name: node for node in function.live()}
    age = {name: index for index, name in enumerate(function.nodes)}
    waits: dict[str, int] = {}
    followers: dict[str, list[str]] = {name: [] for name in nodes}
    for name, node in nodes.items():
        predecessors = node.predecessors()
        waits[name] = len(predecessors)
        for predecessor in predecessors:
            followers[predecessor].append(name)

    initializers = {
        node.inputs[0][0]: name for name, node in nodes.items() if _initializes(node)
    }
    ready: list[tuple[bool, int, str]] = []
    held: list[str] = []  # ready, but for an initializer

    def push(name: str) -> None:
        heapq.heappush(ready, (nodes[name].effect is Effect.WRITES, age[name], name))

    def offer(name: str) -> None:
        sources = nodes[name].inputs if initializers else ()
        if any(initializers.get(source, name) != name for source, _ in sources):
            held.append(name)
        else:
            push(name)

    for name in nodes:
        if not waits[name]:
            offer(name)
    order = []
    while ready or held:
        if not ready:  # the initializer itself depends on a use of its variable
            push(held.pop(0))
        node = nodes[heapq.heappop(ready)[2]]
        order.append(node)
        if initializers and _initializes(node):
            del initializers[node.inputs[0][0]]
            waiting, held = held, []
            for name in waiting:
                offer(name)
        for name in followers[node.name]:
            waits[name] -= 1
            if not waits[name]:
                offer(name)
    return order


def _initializes(node: Node) -> bool:
    is_write = node.effect is Effect.WRITES and bool(node.inputs)
    return is_write and node.name == f"{node.inputs[0][0]}/Assign"
