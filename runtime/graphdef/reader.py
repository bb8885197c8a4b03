"""Reads a GraphDef as nodes, checking each and inferring its outputs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from runtime import device_spec, dtypes, errors, ir, shapes
from runtime.formats.attrs import read_attr
from runtime.ir import Encoded, Function, Node, Output, Spec, postorder
from runtime.ops import OPS, OpDef, basic, control_flow, look_up
from runtime.ops.registry import REQUIRED

_LAST_WITH_VAGUE_SCALARS = 21  # up to here, a placeholder's shape [] meant unknown
_INFERRED = ("output_shapes", "_output_shapes")
_FUNCTION_ATTRS = ("then_branch", "else_branch", "cond", "body", "f")


def parse_output(text: str) -> Output:
    """Parses `node` or `node:index`."""
    name, colon, index = text.partition(":")
    if colon and not index.isdecimal():
        raise ValueError(f"{text!r} is not the name of a tensor, such as 'add:0'")
    return name, int(index or 0)


def read_graph(proto: Any, replaced: Mapping[Output, Spec]) -> dict[str, Node]:
    """Returns the nodes in the file's order.

    Consumers of a tensor in `replaced` are checked against the shape given there.
    """
    return _Reader(proto).read_nodes(proto.node, {}, parse_output, replaced)


class _Reader:
    def __init__(self, graph_def: Any) -> None:
        self._producer = graph_def.versions.producer
        self._library = {f.signature.name: f for f in graph_def.library.function}
        self._functions: dict[Hashable, Function] = {}
        self._open: list[str] = []

    def read_nodes(
        self,
        protos: Iterable[Any],
        params: Mapping[str, Node],
        parse: Callable[[str], Output],
        replaced: Mapping[Output, Spec],
    ) -> dict[str, Node]:
        found: dict[str, Any] = {}
        for proto in protos:
            if proto.name in found or proto.name in params:
                raise ValueError(f"two nodes are named {proto.name!r}")
            found[proto.name] = proto
        _require_known_ops(found.values())
        nodes = dict(params)

        def needs(name: str) -> list[str]:
            sources = [text.lstrip("^").partition(":")[0] for text in found[name].input]
            for source in sources:
                if source not in found and source not in params:
                    raise ValueError(
                        f"node {name!r} takes {source!r}, which is missing"
                    )
            return [source for source in sources if source in found]

        def spec_of(source: Output) -> Spec:
            outputs = nodes[source[0]].outputs
            if source[1] >= len(outputs):
                raise ValueError(f"its input {source[0]!r} has no output {source[1]}")
            stored = outputs[source[1]]
            given = replaced.get(source, stored)
            return given if given.dtype is stored.dtype else stored

        for name in postorder(found, needs):
            proto = found[name]
            try:
                inputs = tuple(parse(text) for text in proto.input if text[:1] != "^")
                nodes[name] = self._read_node(proto, inputs, list(map(spec_of, inputs)))
            except (TypeError, ValueError) as error:
                raise ValueError(
                    f"node {name!r} ({proto.op}) is invalid: {error}"
                ) from None
        return {name: nodes[name] for name in (*params, *found)}

    def _read_node(
        self, proto: Any, inputs: tuple[Output, ...], specs: list[Spec]
    ) -> Node:
        op = OPS[proto.op]
        derived = op.with_type_attrs(tuple(spec.dtype for spec in specs), {})
        attrs = dict(op.defaults)
        for key, value in proto.attr.items():
            if key in op.defaults or key in (ir.COLOCATION, ir.GRADIENT_TYPE):
                attrs[key] = read_attr(value)
            elif key in derived:
                _require_agreement(key, read_attr(value), derived[key])
            elif key not in _INFERRED:
                attrs[key] = Encoded(value.SerializeToString())
        for key, value in attrs.items():
            if value is REQUIRED:
                raise ValueError(f"it lacks the attr {key!r}")
        is_old = self._producer <= _LAST_WITH_VAGUE_SCALARS
        if op is basic.PLACEHOLDER and is_old and attrs["shape"] == ():
            attrs["shape"] = None
        for key in _FUNCTION_ATTRS:
            if key in op.defaults:
                attrs[key] = self._function(
                    attrs[key], _argument_specs(op, proto, specs)
                )
        controls = tuple(text[1:] for text in proto.input if text[:1] == "^")
        device = device_spec.parse(proto.device).to_string()
        outputs, effect = op.infer(specs, attrs), op.effect_of(specs, attrs)
        return Node(
            proto.name, op.name, inputs, controls, attrs, device, outputs, effect
        )

    def _function(self, name: str, specs: Sequence[Spec]) -> Function:
        """Functions are stored without shapes, so each is read for its arguments."""
        if name not in self._library:
            raise ValueError(f"function {name!r} is not in the library")
        if name in self._open:
            raise ValueError(f"function {name!r} calls itself")
        key = (name, *specs)
        if key not in self._functions:
            self._open.append(name)
            self._functions[key] = self._read_function(self._library[name], specs)
            self._open.pop()
        return self._functions[key]

    def _read_function(self, proto: Any, specs: Sequence[Spec]) -> Function:
        signature = proto.signature
        params = {}
        for arg, spec in zip(signature.input_arg, specs, strict=True):
            dtype = dtypes.base(arg.type)
            attrs = {"dtype": dtype, "shape": spec.shape}
            outputs = (spec._replace(dtype=dtype, ref=arg.is_ref and spec.ref),)
            params[arg.name] = Node(arg.name, "Placeholder", (), (), attrs, "", outputs)
        types = {node.name: node.op for node in proto.node_def}

        def parse(text: str) -> Output:
            name, *rest = text.split(":")
            if name in params:
                return name, 0
            if name not in types or len(rest) != 2:
                raise ValueError(f"{text!r} names no output in {signature.name!r}")
            return name, OPS[types[name]].signature.output_index(rest[0], int(rest[1]))

        nodes = self.read_nodes(proto.node_def, params, parse, {})
        results = [parse(proto.ret.get(arg.name, "")) for arg in signature.output_arg]
        targets = sorted(proto.control_ret.values())
        if not nodes.keys() >= set(targets):
            raise ValueError(f"a control output of {signature.name!r} is missing")
        return Function(signature.name, nodes, params, results, targets)


def _argument_specs(op: OpDef, proto: Any, specs: list[Spec]) -> list[Spec]:
    specs = [spec.without_value() for spec in specs[control_flow.first_argument(op) :]]
    if op not in control_flow.WHILE:
        return specs
    declared = (
        read_attr(proto.attr["output_shapes"]) if "output_shapes" in proto.attr else ()
    )
    return [
        spec._replace(shape=shapes.loosen(spec.shape, shape))
        for spec, shape in zip(specs, declared or [None] * len(specs), strict=True)
    ]


def _require_known_ops(protos: Iterable[Any]) -> None:
    missing = {proto.op: proto.name for proto in protos if not look_up(proto.op)}
    if missing:
        listed = ", ".join(
            f"{op} (as in node {name!r})" for op, name in missing.items()
        )
        raise errors.NotFoundError(None, None, f"scopes lacks these op types: {listed}")


def _require_agreement(key: str, stored: Any, derived: Any) -> None:
    if getattr(stored, "base_dtype", stored) != derived:
        raise ValueError(
            f"attr {key!r} is {stored!r}, but its inputs make it {derived!r}"
        )
