"""Writes nodes as a GraphDef, with the functions that they use in its library."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from runtime import ir
from runtime.formats import protos
from runtime.formats.attrs import write_attr
from runtime.ir import Attrs, Effect, Function, Node, Output
from runtime.ops import control_flow, find

PRODUCER = 27  # the GraphDef version of TensorFlow 1.12, whose conventions we follow
_CONTROL = -1  # stands for the output index of a control edge


def all_attrs(node: Node, graph: Mapping[str, Node]) -> Attrs:
    """Returns the node's attrs together with those that follow from its inputs."""
    op = find(node.op)
    given = tuple(graph[name].outputs[index].dtype for name, index in node.inputs)
    attrs = op.with_type_attrs(given, node.attrs)
    if op in control_flow.IF or op in control_flow.WHILE:
        return {**attrs, "output_shapes": tuple(spec.shape for spec in node.outputs)}
    return attrs


def write_graph(
    graph: Mapping[str, Node],
    names: Iterable[str] | None = None,
    add_shapes: bool = False,
) -> Any:
    """Writes the named nodes, or all of them."""
    writer = _Writer()
    for name in graph if names is None else names:
        proto = writer.proto.node.add()
        writer.write_node(proto, graph[name], graph, _graph_input)
        if add_shapes:
            shapes = tuple(spec.shape for spec in graph[name].outputs)
            write_attr(proto.attr["_output_shapes"], "output_shapes", shapes, str)
    return writer.proto


def _graph_input(source: Output) -> str:
    return f"{source[0]}:{source[1]}" if source[1] > 0 else source[0]


def _unused(name: str, taken: Any) -> str:
    while name in taken:
        name += "_"
    return name


class _Writer:
    def __init__(self) -> None:
        self.proto = protos.message("GraphDef")()
        self.proto.versions.producer = PRODUCER
        self._names: dict[Function, str] = {}

    def write_node(
        self,
        proto: Any,
        node: Node,
        graph: Mapping[str, Node],
        spell: Callable[[Output], str],
    ) -> None:
        proto.name, proto.op, proto.device = node.name, node.op, node.device
        proto.input.extend(map(spell, node.inputs))
        proto.input.extend("^" + spell((name, _CONTROL)) for name in node.controls)
        for key, value in all_attrs(node, graph).items():
            if key == ir.COLOCATION:  # a body cannot name a node outside it
                value = tuple(
                    g for g in value if g.removeprefix(ir.GROUP_PREFIX) in graph
                )
            write_attr(proto.attr[key], key, value, self._function_name)

    def _function_name(self, function: Function) -> str:
        if function not in self._names:
            self._names[function] = _unused(function.name, self._names.values())
            self._write_function(function)
        return self._names[function]

    def _write_function(self, function: Function) -> None:
        proto, nodes = self.proto.library.function.add(), function.nodes
        signature = proto.signature
        signature.name = self._names[function]
        signature.is_stateful = function.effect > Effect.NONE
        args = {
            name: _unused(f"arg{i}", nodes) for i, name in enumerate(function.params)
        }
        live = {node.name for node in function.live()}.difference(args)

        def spell(source: Output) -> str:
            name, index = source
            if name in args or index == _CONTROL:
                return args.get(name, name)
            arg, offset = find(nodes[name].op).signature.output_name(index)
            return f"{name}:{arg}:{offset}"

        # TensorFlow cannot pass references, so one that is only read goes as a value.
        writes = function.effect is Effect.WRITES
        for name, spec in zip(args.values(), function.param_specs, strict=True):
            enum = spec.dtype.as_datatype_enum
            signature.input_arg.add(name=name, type=enum, is_ref=spec.ref and writes)
        for index, spec in enumerate(function.result_specs):
            name = _unused(f"result{index}", nodes)
            signature.output_arg.add(name=name, type=spec.dtype.as_datatype_enum)
            proto.ret[name] = spell(function.results[index])
        for name in live.intersection(function.targets):
            proto.control_ret[name] = name
        signature.control_output.extend(sorted(proto.control_ret))
        body = {
            name: node for name, node in nodes.items() if name in live or name in args
        }
        for name, node in body.items():
            if name in live:
                self.write_node(proto.node_def.add(), node, body, spell)
