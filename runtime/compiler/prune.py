"""Cuts out the part of a graph that one run needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from runtime import dtypes, errors, shapes
from runtime.ir import Effect, Function, Node, Output, Spec, postorder
from runtime.ops import basic, state


def prune(
    graph: Mapping[str, Node],
    feeds: Sequence[Output],
    fetches: Sequence[Output],
    targets: Sequence[str],
) -> Function:
    """Returns the run as a function from the feeds to the fetches.

    The nodes that it adds have a colon in their names, which no user's node can.
    """
    nodes = dict(graph)
    cuts = {feed: _add_parameter(nodes, feed) for feed in feeds}
    replaced = {name for name, _ in feeds if graph[name].op == basic.PLACEHOLDER.name}

    def needs(name: str) -> list[str]:
        node = nodes[name]
        if not cuts.keys().isdisjoint(node.inputs) or replaced & set(node.controls):
            node = nodes[name] = node._replace(
                inputs=tuple(cuts.get(source, source) for source in node.inputs),
                controls=tuple(each for each in node.controls if each not in replaced),
            )
        return node.predecessors()

    results = [cuts.get(fetch, fetch) for fetch in fetches]
    targets = [name for name in targets if name not in replaced]
    roots = (*targets, *(name for name, _ in results))
    results = [_read_last(nodes, result, roots) for result in results]
    params = [name for name, _ in cuts.values()]
    for name in postorder(roots, needs):
        if nodes[name].op == basic.PLACEHOLDER.name and name not in params:
            raise _unfed(nodes[name])
    return Function("run", nodes, params, results, targets)


def _add_parameter(nodes: dict[str, Node], feed: Output) -> Output:
    fed = nodes[feed[0]]
    dtype, shape, *_ = fed.outputs[feed[1]]
    name, attrs = f"{feed[0]}:{feed[1]}", {"dtype": dtype, "shape": shape}
    specs = (Spec(dtype, shape),)
    nodes[name] = Node(
        name, basic.PLACEHOLDER.name, (), (), attrs, "", specs, site=fed.site
    )
    return name, 0


def _read_last(
    nodes: dict[str, Node], result: Output, roots: tuple[str, ...]
) -> Output:
    """A variable that is fetched directly is read after all else has run."""
    source = nodes[result[0]]
    if source.op not in state.SOURCES:
        return result
    spec = source.outputs[0]
    op = state.READ if spec.dtype is dtypes.resource else state.READ_REF
    attrs = {"dtype": source.attrs["dtype"]} if op is state.READ else {}
    name, specs = f"{source.name}:value", op.infer([spec], attrs)
    nodes[name] = Node(
        name, op.name, (result,), roots, attrs, "", specs, Effect.READS, source.site
    )
    return name, 0


def _unfed(node: Node) -> errors.OpError:
    dtype, shape, *_ = node.outputs[0]
    return errors.about_node(
        errors.InvalidArgumentError,
        node.name,
        f"this run needs a value for placeholder {node.describe()}. Add it to "
        f"feed_dict, with dtype {dtype.name} and shape {shapes.show(shape)}.",
    )
