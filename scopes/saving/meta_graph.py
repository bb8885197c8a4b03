"""A `MetaGraphDef`: a graph, with its collections and the names of its Saver's ops."""

from __future__ import annotations

import os
import re
from typing import Any

from runtime.formats import files, protos
from scopes.core import modes
from scopes.core.graph import Graph, GraphKeys
from scopes.core.operation import Operation
from scopes.core.tensor import Operand
from scopes.importer import import_graph_def
from scopes.variables.partitioned import Part
from scopes.variables.variable import Variable, adopt_variable

_HOLD_VARIABLES = {
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.METRIC_VARIABLES,
    GraphKeys.GLOBAL_STEP,
}
_CONTEXTS = (
    "cond_context",
    "while_context",
    GraphKeys.SAVERS,
)  # TensorFlow's own records


def write_graph(
    graph_or_graph_def: Any, logdir: Any, name: str, as_text: bool = True
) -> str:
    """Writes a graph to a file in `logdir`, and returns the file's path.

    >>> tf.io.write_graph(tf.Graph(), "models", "empty.pbtxt")
    'models/empty.pbtxt'
    """
    given, path = graph_or_graph_def, os.path.join(logdir, name)
    message = given.as_graph_def() if isinstance(given, Graph) else given
    files.write(path, str(message).encode() if as_text else message.SerializeToString())
    return path


def _variable_def(v: Variable) -> bytes:
    part = v.part_of and v.part_of._asdict()
    return protos.message("VariableDef")(
        variable_name=v.handle.name,
        initializer_name=v.initializer.name,
        snapshot_name=v.snapshot.name,  # type: ignore[attr-defined]
        initial_value_name=v.initializer.inputs[1].name,
        is_resource=not v.is_ref,
        trainable=v.trainable,
        save_slice_info_def=part,
    ).SerializeToString()


def _collection_def(key: str, items: list[Any], graph: Graph) -> dict[str, Any] | None:
    """A collection of other Python objects cannot be stored."""

    def are(kind: Any) -> bool:
        return all(isinstance(item, kind) for item in items)

    if key in _HOLD_VARIABLES and are(Variable):
        return {
            "bytes_list": {
                "value": [_variable_def(v) for v in items if v.owner is graph]
            }
        }
    if are(Operand | Operation):
        return {
            "node_list": {
                "value": [
                    graph.as_graph_element(x).name for x in items if x.graph is graph
                ]
            }
        }
    if are(str | bytes):
        return {
            "bytes_list": {
                "value": [x.encode() if isinstance(x, str) else x for x in items]
            }
        }
    if are(int) or are(float):
        return {"int64_list" if are(int) else "float_list": {"value": items}}
    return None


def export_meta_graph(
    filename: Any = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Any = None,
    as_text: bool = False,
    graph: Any = None,
    export_scope: Any = None,
    clear_devices: bool = False,
) -> Any:
    """Returns the default graph as a `MetaGraphDef`, and writes it if given a `filename`.

    >>> with tf.Graph().as_default():
    ...     v = tf.Variable(1)
    ...     sorted(v1.train.export_meta_graph().collection_def)
    ['trainable_variables', 'variables']
    """
    if export_scope:
        raise NotImplementedError("scopes lacks export_scope")
    graph = graph or modes.get_default_graph()
    graph_def = (
        graph.as_graph_def(add_shapes=True)
        if graph_def is None
        else protos.adopt("GraphDef", graph_def, "graph_def")
    )
    keys = graph.collections if collection_list is None else collection_list
    listed = {
        key: _collection_def(key, items, graph)
        for key in keys
        if (items := graph.get_collection(key))
    }
    stored = protos.message("MetaGraphDef")(
        meta_info_def=meta_info_def or {}, graph_def=graph_def, saver_def=saver_def
    )
    for key, collection in listed.items():
        if collection is not None:
            stored.collection_def[key].CopyFrom(
                protos.message("CollectionDef")(**collection)
            )
    if clear_devices:
        _clear_devices(stored.graph_def)
    if filename is not None:
        write_graph(stored, *os.path.split(filename), as_text)
    return stored


def _clear_devices(graph_def: Any) -> None:
    for nodes in (graph_def.node, *(f.node_def for f in graph_def.library.function)):
        for node in nodes:
            node.device = ""


def load(given: Any) -> Any:
    """Takes a `MetaGraphDef`, or the path of one in binary or text form."""
    if not isinstance(given, str | os.PathLike):
        return protos.adopt("MetaGraphDef", given, "meta_graph_or_file")
    path = os.fspath(given)
    if not os.path.isfile(path):
        raise OSError(f"there is no file {path}")
    data = files.read(path)
    is_text = re.match(rb"(\xef\xbb\xbf)?\s*(#|meta_info_def|graph_def)", data)
    return (protos.parse_text if is_text else protos.parse)("MetaGraphDef", data, path)


def import_into_default(
    stored: Any, clear_devices: bool, import_scope: str | None, input_map: Any
) -> str:
    """Returns the prefix that the ops were given."""
    if modes.executing_eagerly():
        raise RuntimeError("a MetaGraph can be imported only into a graph")
    graph, graph_def = modes.get_default_graph(), protos.message("GraphDef")()
    graph_def.CopyFrom(stored.graph_def)
    if clear_devices:
        _clear_devices(graph_def)
    names = [node.name for node in graph_def.node]
    ops = dict(
        zip(
            names,
            import_graph_def(graph_def, input_map, names, import_scope or "") or (),
            strict=True,
        )
    )
    variables: dict[str, Variable] = {}

    def element(name: str) -> Any:
        op, colon, index = name.partition(":")
        return ops[op].outputs[int(index)] if colon else ops[op]

    def variable(data: bytes) -> Variable:
        v = protos.parse("VariableDef", data, "a variable of the MetaGraph")
        if v.variable_name not in variables:
            parts = (
                element(v.variable_name),
                element(v.initializer_name),
                element(v.snapshot_name),
            )
            made = variables[v.variable_name] = adopt_variable(
                *parts, parts[1].inputs[1], v.trainable
            )
            if (part := v.save_slice_info_def).full_name:
                made.part_of = Part(
                    part.full_name,
                    list(part.full_shape),
                    list(part.var_offset),
                    list(part.var_shape),
                )
        return variables[v.variable_name]

    for key, collection in sorted(stored.collection_def.items()):
        kind = collection.WhichOneof("kind")
        if kind and key not in _CONTEXTS:
            read = (
                element
                if kind == "node_list"
                else variable
                if key in _HOLD_VARIABLES
                else lambda x: x
            )
            graph.get_collection_ref(key).extend(
                map(read, getattr(collection, kind).value)
            )
    for v in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES):
        v.trainable = True  # old files do not say
    return (
        ops[names[0]].name.removesuffix(names[0])
        if names and ops[names[0]].name.endswith(names[0])
        else ""
    )
