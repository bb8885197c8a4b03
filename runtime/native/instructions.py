"""The native form of each elementwise op.

An error inside LLVM ends the process, so only what is listed here is ever emitted,
and a test compares every entry, for every dtype, with its NumPy kernel.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

from runtime import dtypes
from runtime.compiler.program import Step
from runtime.native import approximations
from runtime.native.builder import TYPES, Builder, Reg

Rule = Callable[..., Reg]
FAULT = 1  # the status of a kernel that met input which NumPy must report


def _arithmetic(for_floats: str, for_integers: str) -> Rule:
    return lambda b, x, y: b.op(for_floats if x.is_float else for_integers, x, y)


def _comparison(for_floats: str, for_integers: str) -> Rule:
    return lambda b, x, y: b.compare(for_floats if x.is_float else for_integers, x, y)


def _intrinsic(name: str) -> Rule:
    return lambda b, *args: b.intrinsic(name, *args)


def _libm(name: str) -> Rule:
    return lambda b, x, *others: b.call(
        name + "f" * (x.kind == "float"), x.kind, 1, [x, *others]
    )


def _transcendental(name: str, on_vectors: Rule) -> Rule:
    return lambda b, x: (on_vectors if x.lanes > 1 else _libm(name))(b, x)


_add, _subtract = _arithmetic("fadd", "add"), _arithmetic("fsub", "sub")
_multiply, _equal = _arithmetic("fmul", "mul"), _comparison("oeq", "eq")
_less, _greater = _comparison("olt", "slt"), _comparison("ogt", "sgt")
_not_equal = _comparison("une", "ne")
_exp = _transcendental("exp", approximations.exp)


def _negate(b: Builder, x: Reg) -> Reg:
    return (
        b.let(x.kind, x.lanes, f"fneg {x}") if x.is_float else b.op("sub", x.like(0), x)
    )


def _abs(b: Builder, x: Reg) -> Reg:
    if x.is_float:
        return b.intrinsic("fabs", x)
    return b.select(_less(b, x, 0), _negate(b, x), x)


def _sign(b: Builder, x: Reg) -> Reg:
    rest = b.select(_equal(b, x, 0), x.like(0), x)  # zero or NaN
    return b.select(
        _greater(b, x, 0), x.like(1), b.select(_less(b, x, 0), x.like(-1), rest)
    )


def _extreme(beats: Rule) -> Rule:
    def rule(b: Builder, x: Reg, y: Reg) -> Reg:
        wins = beats(b, x, y)
        if x.is_float:
            wins = b.op("or", wins, b.compare("uno", x, x))
        return b.select(wins, x, y)

    return rule


def _square(b: Builder, x: Reg) -> Reg:
    return _multiply(b, x, x)


def _reciprocal(b: Builder, x: Reg) -> Reg:
    return b.op("fdiv", x.like(1), x)


def _cast(b: Builder, x: Reg, kind: str) -> Reg:
    result = x.like(0, kind)
    if kind == x.kind:
        return x
    if kind == "i1":
        return _not_equal(b, x, 0)
    if x.kind == "i1":
        return b.select(x, result.like(1), 0)
    if x.is_float == result.is_float:
        wider = kind in ("double", "i64")
        opcodes = ("fptrunc", "fpext") if x.is_float else ("trunc", "sext")
        return b.convert(opcodes[wider], x, kind)
    if result.is_float:
        return b.convert("sitofp", x, kind)
    limit = 2 ** (int(kind[1:]) - 1)
    fits = _less(b, b.intrinsic("fabs", x), limit)
    return b.select(fits, b.convert("fptosi", x, kind), -limit)


def _remainder(b: Builder, x: Reg, y: Reg) -> tuple[Reg, Reg]:
    """Returns the truncated remainder, and whether the floored one differs from it."""
    if x.is_float:
        rest = _libm("fmod")(b, x, y)
    else:
        overflows = b.op(
            "and", _equal(b, x, -(2 ** (int(x.kind[1:]) - 1))), _equal(b, y, -1)
        )
        b.return_if(b.op("or", _equal(b, y, 0), overflows), FAULT)
        rest = b.op("srem", x, y)
    opposed = b.op("xor", _less(b, rest, 0), _less(b, y, 0))
    return rest, b.op("and", _not_equal(b, rest, 0), opposed)


def _floor_mod(b: Builder, x: Reg, y: Reg) -> Reg:
    rest, differs = _remainder(b, x, y)
    return b.select(differs, _add(b, rest, y), rest)


def _floor_divide(b: Builder, x: Reg, y: Reg) -> Reg:
    if x.is_float:
        return b.intrinsic("floor", b.op("fdiv", x, y))
    _, differs = _remainder(b, x, y)
    return b.op("sub", b.op("sdiv", x, y), b.convert("zext", differs, x.kind))


_ANYWHERE: dict[str, Rule] = {
    "Add": _add,
    "AddV2": _add,
    "AddN": lambda b, *terms: functools.reduce(functools.partial(_add, b), terms),
    "BiasAdd": _add,
    "Sub": _subtract,
    "Mul": _multiply,
    "RealDiv": lambda b, x, y: b.op("fdiv", x, y),
    "DivNoNan": lambda b, x, y: b.select(_not_equal(b, y, 0), b.op("fdiv", x, y), 0),
    "Maximum": _extreme(_greater),
    "Minimum": _extreme(_less),
    "SquaredDifference": lambda b, x, y: _square(b, _subtract(b, x, y)),
    "Neg": _negate,
    "Abs": _abs,
    "Sign": _sign,
    "Square": _square,
    "Sqrt": _intrinsic("sqrt"),
    "Rsqrt": lambda b, x: _reciprocal(b, b.intrinsic("sqrt", x)),
    "Reciprocal": _reciprocal,
    "Floor": _intrinsic("floor"),
    "Ceil": _intrinsic("ceil"),
    "Round": _intrinsic("rint"),
    "IsNan": lambda b, x: b.compare("uno", x, x),
    "IsInf": lambda b, x: _equal(b, _abs(b, x), math.inf),
    "IsFinite": lambda b, x: _less(b, _abs(b, x), math.inf),
    "Less": _less,
    "LessEqual": _comparison("ole", "sle"),
    "Greater": _greater,
    "GreaterEqual": _comparison("oge", "sge"),
    "Equal": _equal,
    "NotEqual": _not_equal,
    "LogicalAnd": lambda b, x, y: b.op("and", x, y),
    "LogicalOr": lambda b, x, y: b.op("or", x, y),
    "LogicalNot": lambda b, x: b.op("xor", x, 1),
    "SelectV2": Builder.select,
    "Cast": _cast,
    "Relu": lambda b, x: b.select(_less(b, x, 0), x.like(0), x),
    "ReluGrad": lambda b, grad, x: b.select(_greater(b, x, 0), grad, 0),
}
_FLOAT32_VECTORS: dict[str, Rule] = {  # on scalars, either width
    "Exp": _exp,
    "Log": _transcendental("log", approximations.log),
    "Tanh": _transcendental("tanh", approximations.tanh),
    "Sigmoid": lambda b, x: _reciprocal(b, _add(b, _exp(b, _negate(b, x)), 1)),
}
_SCALARS: dict[str, Rule] = {
    "Select": Builder.select,
    "FloorDiv": _floor_divide,
    "FloorMod": _floor_mod,
    **{name: _libm(name.lower()) for name in ("Sin", "Cos", "Expm1", "Log1p", "Pow")},
}
RULES = _ANYWHERE | _FLOAT32_VECTORS | _SCALARS


def supports(step: Step, vector: bool) -> bool:
    name, attrs = step.op.name, step.node.attrs
    if name not in RULES or any(
        v.spec.dtype not in TYPES for v in step.inputs + step.outputs
    ):
        return False
    dtype = step.outputs[0].spec.dtype
    if name == "BiasAdd":
        return vector and attrs["data_format"] == "NHWC"
    if vector:
        return name in _ANYWHERE or (
            name in _FLOAT32_VECTORS and dtype is dtypes.float32
        )
    return name != "Pow" or dtype.is_floating


def emit(b: Builder, step: Step, args: Sequence[Reg]) -> Reg:
    if step.op.name == "Cast":
        return _cast(b, args[0], TYPES[step.outputs[0].spec.dtype])
    return RULES[step.op.name](b, *args)
