"""`import_graph_def`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from runtime import ir, sites
from runtime.formats import protos
from runtime.graphdef import reader
from runtime.ir import Node, Output
from scopes.core import modes
from scopes.core.apply import convert_to_tensor
from scopes.core.frame import current
from scopes.core.graph import Graph
from scopes.core.names import checked
from scopes.core.operation import Operation
from scopes.core.tensor import GraphTensor
from scopes.scoping.name_scope import NameScope


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Adds the ops of a `GraphDef` to the default graph, under the name scope `name`.

    `input_map` replaces the tensors that it names, and `return_elements` names tensors
    and ops to return. If the import fails, none of its ops is added.

    >>> with tf.Graph().as_default() as source:
    ...     y = tf.square(v1.placeholder(tf.int32, name="x"), name="y")
    >>> with tf.Graph().as_default(), v1.Session():
    ...     (y,) = tf.import_graph_def(source.as_graph_def(), {"x:0": 7}, ["y:0"])
    ...     y.name, int(y.eval())
    ('import/y:0', 49)
    """
    graph_def = protos.adopt("GraphDef", graph_def, "graph_def")
    if not isinstance(input_map, Mapping | None):
        raise TypeError(f"input_map must be a dict, not {input_map!r}")
    if isinstance(return_elements, str) or not all(
        isinstance(x, str) for x in return_elements or ()
    ):
        raise TypeError(
            f"return_elements must be a list of names, not {return_elements!r}"
        )
    graph = modes.builder_for((input_map or {}).values(), modes.get_default_graph())
    with graph.as_default():
        mapped = {
            reader.parse_output(key): graph.capture(convert_to_tensor(value))
            for key, value in (input_map or {}).items()
        }
        nodes = reader.read_graph(graph_def, {key: x.spec for key, x in mapped.items()})
        _check_names(nodes, mapped, return_elements or ())
        with NameScope("import" if name is None else name, graph) as prefix:
            names = _add(graph, nodes, mapped, prefix)
    if return_elements is None:
        return None
    found: list[Any] = []
    for text in return_elements:
        output = reader.parse_output(text)
        op = graph.ops[names[output[0]]]
        found.append(mapped.get(output, op.outputs[output[1]]) if ":" in text else op)
    return found


def _check_names(
    nodes: Mapping[str, Node],
    mapped: Mapping[Output, GraphTensor],
    wanted: Sequence[str],
) -> None:
    def exists(name: str, index: int) -> bool:
        return name in nodes and index < len(nodes[name].outputs)

    for (name, index), x in mapped.items():
        if not exists(name, index):
            raise ValueError(f"input_map names '{name}:{index}', which graph_def lacks")
        if (expected := nodes[name].outputs[index].dtype) is not x.spec.dtype:
            raise ValueError(
                f"'{name}:{index}' is {expected.name}, but input_map gives {x!r}"
            )
    for text in wanted:
        if not (exists(*reader.parse_output(text)) if ":" in text else text in nodes):
            raise ValueError(f"return_elements names {text!r}, which graph_def lacks")


def _add(
    graph: Graph,
    nodes: Mapping[str, Node],
    mapped: Mapping[Output, GraphTensor],
    prefix: str,
) -> dict[str, str]:
    """Publishes the nodes under the open scopes, and returns their new names."""
    # Names that differ only in case are distinct in a file, so keep them where we can.
    names = {old: checked(prefix + old) for old in nodes}
    graph.names.reserve(names.values())
    names = {
        old: graph.names.unique(new) if new in graph.ops else new
        for old, new in names.items()
    }
    stacks, site = current().stacks(graph), sites.user_site()
    ops = []
    for old, node in nodes.items():
        attrs = node.attrs
        if groups := [ir.GROUP_PREFIX + names[g] for g in node.groups() if g in names]:
            attrs = {**attrs, ir.COLOCATION: tuple(groups)}
        inputs = tuple(
            mapped[x].output if x in mapped else (names[x[0]], x[1])
            for x in node.inputs
        )
        controls = tuple(names[each] for each in node.controls)
        op = Operation(
            graph,
            node._replace(
                name=names[old],
                inputs=inputs,
                controls=controls,
                attrs=attrs,
                site=site,
            ),
        )
        graph.apply_scopes(op, (), stacks)
        ops.append(op)
    graph.publish(ops)
    return names
