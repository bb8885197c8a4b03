"""exp, tanh and log on vectors of float32, within 4 units in the last place."""

from __future__ import annotations

import math
from collections.abc import Sequence

from runtime.native.builder import Builder, Reg

_LN2_HIGH = 0.693359375  # so few bits that its product with an exponent is exact
_LN2_LOW = math.log(2) - _LN2_HIGH
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits
_ROUNDER_BITS = 0x4B400000
_SQRT_HALF_BITS = 0x3F3504F3


def _polynomial(b: Builder, x: Reg, coefficients: Sequence[float]) -> Reg:
    """The coefficients start with the constant term."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = b.intrinsic("fmuladd", total, x, coefficient)
    return total


def _replace_if(b: Builder, value: Reg, test: Reg, number: float) -> Reg:
    return b.select(test, value.like(number), value)


def _split_exp(b: Builder, x: Reg) -> tuple[Reg, Reg]:
    """Returns the integer n and the small q for which e**x is 2**n * (1 + q)."""
    shifted = b.intrinsic("fmuladd", x, 1 / math.log(2), _ROUNDER)
    n = b.op("fsub", shifted, _ROUNDER)
    r = b.intrinsic("fmuladd", n, -_LN2_LOW, b.intrinsic("fmuladd", n, -_LN2_HIGH, x))
    tail = _polynomial(b, r, [1 / math.factorial(k) for k in range(2, 8)])
    q = b.intrinsic("fmuladd", b.op("fmul", r, r), tail, r)
    return b.op("sub", b.convert("bitcast", shifted, "i32"), _ROUNDER_BITS), q


def _power_of_two(b: Builder, n: Reg) -> Reg:
    return b.convert("bitcast", b.op("shl", b.op("add", n, 127), 23), "float")


def exp(b: Builder, x: Reg) -> Reg:
    x = _replace_if(b, x, b.compare("ogt", x, 89), 89)
    x = _replace_if(b, x, b.compare("olt", x, -104), -104)
    n, q = _split_exp(b, x)
    half = b.op("ashr", n, 1)  # 2**n may not be a float, though the result is
    scaled = b.op("fmul", b.op("fadd", q, 1), _power_of_two(b, half))
    return b.op("fmul", scaled, _power_of_two(b, b.op("sub", n, half)))


def tanh(b: Builder, x: Reg) -> Reg:
    size = b.intrinsic("fabs", x)
    size = _replace_if(b, size, b.compare("ogt", size, 10), 10)
    n, q = _split_exp(b, b.op("fadd", size, size))
    scale = _power_of_two(b, n)
    expm1 = b.intrinsic("fmuladd", scale, q, b.op("fsub", scale, 1))
    return b.intrinsic("copysign", b.op("fdiv", expm1, b.op("fadd", expm1, 2)), x)


def log(b: Builder, x: Reg) -> Reg:
    """With x = 2**n * m and s = (m - 1) / (m + 1), this is n ln 2 + 2 atanh s."""
    tiny = b.compare("olt", x, 2.0**-126)
    bits = b.convert("bitcast", b.select(tiny, b.op("fmul", x, 2.0**24), x), "i32")
    exponent = b.op("ashr", b.op("sub", bits, _SQRT_HALF_BITS), 23)
    m = b.convert("bitcast", b.op("sub", bits, b.op("shl", exponent, 23)), "float")
    n = b.convert(
        "sitofp", b.select(tiny, b.op("sub", exponent, 24), exponent), "float"
    )
    s = b.op("fdiv", b.op("fsub", m, 1), b.op("fadd", m, 1))
    series = _polynomial(b, b.op("fmul", s, s), [2 / k for k in range(1, 11, 2)])
    small = b.intrinsic("fmuladd", s, series, b.op("fmul", n, _LN2_LOW))
    result = b.intrinsic("fmuladd", n, _LN2_HIGH, small)
    result = _replace_if(b, result, b.compare("oeq", x, math.inf), math.inf)
    result = _replace_if(b, result, b.compare("oeq", x, 0), -math.inf)
    return _replace_if(b, result, b.compare("ult", x, 0), math.nan)
