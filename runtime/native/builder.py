"""Writes the text of one LLVM function, on scalars or on vectors."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Sequence
from typing import NamedTuple

from runtime import dtypes

TYPES = {
    dtypes.float32: "float",
    dtypes.float64: "double",
    dtypes.int32: "i32",
    dtypes.int64: "i64",
    dtypes.bool: "i1",
}
_MANGLED = {"float": "f32", "double": "f64"}


class Reg(NamedTuple):
    """A register or a literal."""

    text: str
    kind: str  # the type of one lane
    lanes: int = 1

    @property
    def type(self) -> str:
        return self.kind if self.lanes == 1 else f"<{self.lanes} x {self.kind}>"

    @property
    def suffix(self) -> str:
        """How the type appears in the name of an intrinsic."""
        return (f"v{self.lanes}" if self.lanes > 1 else "") + _MANGLED.get(
            self.kind, self.kind
        )

    @property
    def is_float(self) -> bool:
        return self.kind in _MANGLED

    def like(self, number: float, kind: str | None = None) -> Reg:
        """Returns a literal with as many lanes."""
        return literal(number, kind or self.kind, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


Operand = Reg | float


def literal(number: float, kind: str = "i64", lanes: int = 1) -> Reg:
    if kind == "float":
        (number,) = struct.unpack("f", struct.pack("f", number))
    text = (
        f"0x{struct.pack('>d', number).hex()}" if kind in _MANGLED else str(int(number))
    )
    return Reg(text if lanes == 1 else f"splat ({kind} {text})", kind, lanes)


def in_memory(kind: str) -> str:
    return "i8" if kind == "i1" else kind


class Builder:
    """A kernel: `i32 (ptr buffers, ptr params, ptr context)`, returning 0 on success.

    `params` is a row of 8-byte slots, and `context` is for `scopes_poll`.
    """

    def __init__(self) -> None:
        self.block = "entry"
        self._lines = ["entry:"]
        self._declarations: set[str] = set()
        self._serials = itertools.count()
        self._phis: dict[Reg, int] = {}

    def text(self) -> str:
        head = "define i32 @kernel(ptr %buffers, ptr %params, ptr %context) nounwind {"
        return "\n".join([*sorted(self._declarations), head, *self._lines, "}"])

    def do(self, statement: str) -> None:
        self._lines.append(statement)

    def let(self, kind: str, lanes: int, expression: str) -> Reg:
        result = Reg(f"%r{next(self._serials)}", kind, lanes)
        self.do(f"{result.text} = {expression}")
        return result

    def op(self, opcode: str, a: Reg, b: Operand) -> Reg:
        return self.let(a.kind, a.lanes, f"{opcode} {a}, {_as(a, b).text}")

    def compare(self, predicate: str, a: Reg, b: Operand) -> Reg:
        opcode = "fcmp" if a.is_float else "icmp"
        return self.let("i1", a.lanes, f"{opcode} {predicate} {a}, {_as(a, b).text}")

    def select(self, test: Reg, a: Reg, b: Operand) -> Reg:
        return self.let(a.kind, a.lanes, f"select {test}, {a}, {_as(a, b)}")

    def convert(self, opcode: str, a: Reg, kind: str) -> Reg:
        return self.let(kind, a.lanes, f"{opcode} {a} to {Reg('', kind, a.lanes).type}")

    def call(self, name: str, kind: str, lanes: int, args: Sequence[Reg]) -> Reg:
        result = Reg("", kind, lanes)
        types = ", ".join(arg.type for arg in args)
        self._declarations.add(f"declare {result.type} @{name}({types})")
        expression = f"call {result.type} @{name}({', '.join(map(str, args))})"
        if kind == "void":
            self.do(expression)
            return result
        return self.let(kind, lanes, expression)

    def intrinsic(self, name: str, a: Reg, *others: Operand) -> Reg:
        args = [a, *(_as(a, other) for other in others)]
        return self.call(f"llvm.{name}.{a.suffix}", a.kind, a.lanes, args)

    def splat(self, a: Reg, lanes: int) -> Reg:
        vector = Reg("poison", a.kind, lanes)
        one = self.let(a.kind, lanes, f"insertelement {vector}, {a}, i32 0")
        zeros = f"<{lanes} x i32> zeroinitializer"
        return self.let(a.kind, lanes, f"shufflevector {one}, {vector}, {zeros}")

    def offset(self, pointer: Reg, kind: str, index: Reg) -> Reg:
        return self.let(
            "ptr", 1, f"getelementptr {in_memory(kind)}, {pointer}, {index}"
        )

    def slot(self, array: str, index: int) -> Reg:
        return self.offset(Reg(array, "ptr"), "i64", literal(index))

    def load(
        self, pointer: Reg, kind: str, lanes: int = 1, mask: Reg | None = None
    ) -> Reg:
        zero = Reg("zeroinitializer", in_memory(kind), lanes)
        if mask:
            args = [pointer, literal(1, "i32"), mask, zero]
            value = self.call(
                f"llvm.masked.load.{zero.suffix}.p0", zero.kind, lanes, args
            )
        else:
            value = self.let(zero.kind, lanes, f"load {zero.type}, {pointer}, align 1")
        return self.compare("ne", value, 0) if kind == "i1" else value

    def store(self, pointer: Reg, value: Reg, mask: Reg | None = None) -> None:
        if value.kind == "i1":
            value = self.convert("zext", value, "i8")
        if mask:
            args = [value, pointer, literal(1, "i32"), mask]
            self.call(f"llvm.masked.store.{value.suffix}.p0", "void", 1, args)
        else:
            self.do(f"store {value}, {pointer}, align 1")

    def label(self) -> str:
        return f"b{next(self._serials)}"

    def start(self, label: str) -> None:
        self.block = label
        self.do(f"{label}:")

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def branch(self, test: Reg, yes: str, no: str) -> None:
        self.do(f"br {test}, label %{yes}, label %{no}")

    def return_if(self, test: Reg, status: int) -> None:
        leave, stay = self.label(), self.label()
        self.branch(test, leave, stay)
        self.start(leave)
        self.do(f"ret i32 {status}")
        self.start(stay)

    def merge(self, label: str, values: Sequence[Reg]) -> list[Reg]:
        """Jumps to a new block that takes `values`, as `rejoin` may from elsewhere."""
        source = self.block
        self.jump(label)
        self.start(label)
        merged = []
        for value in values:
            phi = f"phi {value.type} [{value.text}, %{source}]"
            merged.append(self.let(value.kind, value.lanes, phi))
            self._phis[merged[-1]] = len(self._lines) - 1
        return merged

    def rejoin(self, merged: Sequence[Reg], values: Sequence[Reg], source: str) -> None:
        for phi, value in zip(merged, values, strict=True):
            self._lines[self._phis[phi]] += f", [{value.text}, %{source}]"

    def loop_back(
        self, label: str, merged: Sequence[Reg], values: Sequence[Reg]
    ) -> None:
        self.rejoin(merged, values, self.block)
        self.jump(label)

    def continue_if(self, test: Reg, otherwise: str) -> None:
        stay = self.label()
        self.branch(test, stay, otherwise)
        self.start(stay)


def _as(model: Reg, operand: Operand) -> Reg:
    return operand if isinstance(operand, Reg) else model.like(operand)
