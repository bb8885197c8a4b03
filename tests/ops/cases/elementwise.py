import math

import numpy as np

from tests.ops.table import Table, flags, ints, positive, real, unit


def each(name, x):
    return np.vectorize(getattr(math, name), otypes=[float])(x)


check = Table(each)

for name, reference, x in [
    ("negative", "-x", real),
    ("abs", "abs(x)", real),
    ("sign", "np.sign(x)", real),
    ("square", "x * x", real),
    ("sqrt", "x ** 0.5", positive),
    ("rsqrt", "x ** -0.5", positive),
    ("reciprocal", "1 / x", positive),
    ("exp", "np.e ** x", real),
    ("expm1", "np.e ** x - 1", real),
    ("log", "each('log', x)", positive),
    ("log1p", "each('log', 1 + x)", positive),
    ("sin", "each('sin', x)", real),
    ("cos", "each('cos', x)", real),
    ("tanh", "each('tanh', x)", real),
    ("sigmoid", "(np.tanh(x / 2) + 1) / 2", real),
    ("softplus", "np.log(1 + np.exp(x))", real),
    ("floor", "each('floor', x)", real),
    ("ceil", "each('ceil', x)", real),
    ("round", "np.round(x)", real),
]:
    for shape in [(2, 3), (), (0, 2)]:
        check(f"tf.math.{name}(x)", reference, x=x(*shape))

for name, reference, y in [
    ("add", "x + y", real),
    ("subtract", "x - y", real),
    ("multiply", "x * y", real),
    ("divide", "x / y", positive),
    ("truediv", "x / y", positive),
    ("divide_no_nan", "x / y", positive),
    ("floordiv", "np.floor(x / y)", positive),
    ("floormod", "x - y * np.floor(x / y)", positive),
    ("maximum", "np.where(x > y, x, y)", real),
    ("minimum", "np.where(x < y, x, y)", real),
    ("squared_difference", "(x - y) ** 2", real),
    ("equal", "x == y", real),
    ("not_equal", "x != y", real),
    ("less", "x < y", real),
    ("less_equal", "x <= y", real),
    ("greater", "x > y", real),
    ("greater_equal", "x >= y", real),
]:
    for a, b in [((2, 3), (2, 3)), ((2, 1, 3), (4, 1)), ((), (3,)), ((0, 3), (1, 3))]:
        check(f"tf.math.{name}(x, y)", reference, x=real(*a), y=y(*b))

for operator in ["+", "-", "*", "/", "//", "%", "**", "<", "<=", ">", ">="]:
    for text in [f"x {operator} y", f"x {operator} 2", f"2 {operator} x"]:
        check(text, text, x=positive(2, 3), y=positive(3))

SPECIAL = np.array([0.0, -0.0, 1.0, np.inf, -np.inf, np.nan], np.float32)
for name in ["finite", "inf", "nan"]:
    check(f"tf.math.is_{name}(s)", f"np.is{name}(s)", s=SPECIAL)
for name in ["exp", "log", "sqrt", "tanh", "sign", "abs"]:
    check(f"tf.math.{name}(s)", f"np.{name}(s)", s=SPECIAL)

P, Q = flags([True, True, False, False]), flags([True, False, True, False])
for call, reference in [
    ("tf.logical_and(p, q)", "p & q"),
    ("tf.logical_or(p, q)", "p | q"),
    ("tf.logical_not(p)", "~p"),
    ("(p & q, p | q, p ^ q, ~p)", "(p & q, p | q, p ^ q, ~p)"),
]:
    check(call, reference, p=P, q=Q)

check("tf.pow(x, y)", "x ** y", x=positive(2, 3), y=positive(3))
check("tf.pow(x, 2)", "x * x", x=real(3))
check("tf.realdiv(x, y)", "x / y", x=real(2, 3), y=positive(3))
check("v1.div(x, y)", "x / y", x=real(2, 3), y=positive(3))
check("v1.div(i, 2)", "i // 2", i=ints([-7, 7]))
check("tf.math.divide_no_nan(x, tf.zeros_like(x))", "0 * x", x=real(3))
check("(i // -3, i % -3, i / 2)", "(i // -3, i % -3, i / 2)", i=ints([-7, 7, 0]))
check("tf.round(h)", "np.array([0, 2, 2, 0])", h=np.array([0.5, 1.5, 2.5, -0.5]))
check("tf.add(s, '!')", "np.array([b'a\\0!'], object)", s=np.array([b"a\0"], object))
check("tf.add_n([x, y, x])", "2 * x + y", x=real(2, 3), y=real(2, 3))
check("tf.where(p, x, y)", "np.where(p, x, y)", p=P, x=real(2, 4), y=real())
check(
    "v1.where(p, x, y)", "np.where(p[:, None], x, y)", p=P, x=real(4, 2), y=real(4, 2)
)
check("tf.clip_by_value(x, 0, 1)", "np.clip(x, 0, 1)", x=real(3, 4))
check("tf.cast(x, tf.int32)", "np.trunc(x)", x=real(2, 3))
check("tf.cast(x, tf.bool)", "x != 0", x=real(2, 3))
check("tf.cast(x, tf.float32)", "x", smooth=False, x=unit(2, 3))
check("tf.cast(tf.cast(x, tf.float32) * 0, x.dtype) + x", "x", x=real(3))
check("tf.range(n)", "np.arange(n)", n=ints(4))
check("tf.range(5, n, -2)", "np.arange(5, n, -2)", n=ints(-1))
check("tf.range(0, 1, 0.3)", "np.arange(0, 1, 0.3)")
