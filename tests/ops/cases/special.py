import importlib

import numpy as np

from tests.ops.table import Real, Table, ints, positive, real, unit


def special(name, *args):
    return getattr(importlib.import_module("scipy.special"), name)(*args)


check = Table(special)

for name, x in [
    ("acos", unit(3)),
    ("acosh", Real((3,), 1.5, 4)),
    ("asin", unit(3)),
    ("asinh", real(3)),
    ("atan", real(3)),
    ("atanh", unit(3)),
    ("cosh", real(3)),
    ("sinh", real(3)),
    ("tan", unit(3)),
]:
    check(f"tf.{name}(x)", f"np.{name.replace('a', 'arc', name[0] == 'a')}(x)", x=x)

for call, reference in [
    ("tf.math.erf(x)", "special('erf', x)"),
    ("tf.math.erfc(x)", "special('erfc', x)"),
    ("tf.math.lgamma(x)", "special('gammaln', x)"),
    ("tf.math.digamma(x)", "special('digamma', x)"),
    ("tf.math.polygamma(tf.ones_like(x), x)", "special('polygamma', 1, x)"),
    ("tf.math.lbeta(x)", "special('betaln', x[:, 0], x[:, 1])"),
    ("tf.math.reciprocal_no_nan(x)", "1 / x"),
    ("tf.linspace(x[0, 0], x[0, 1], 4)", "np.linspace(x[0, 0], x[0, 1], 4)"),
    ("tf.scalar_mul(2, x)", "2 * x"),
    ("tf.debugging.check_numerics(x, 'x')", "x"),
]:
    check(call, reference, x=positive(3, 2))

for call, reference in [
    ("tf.atan2(x, y)", "np.arctan2(x, y)"),
    ("tf.math.multiply_no_nan(x, y)", "x * y"),
    ("tf.math.xdivy(x, y)", "x / y"),
    ("tf.math.xlogy(x, y)", "x * np.log(y)"),
    ("tf.math.xlog1py(x, y)", "x * np.log1p(y)"),
]:
    check(call, reference, x=real(2, 3), y=positive(3))
check(
    "tf.truncatediv(x, y)", "np.trunc(x / y)", False, x=Real((9,), -9, 9), y=positive()
)
check("tf.truncatemod(x, y)", "np.fmod(x, y)", False, x=Real((9,), -9, 9), y=positive())

for call, reference in [
    ("tf.nn.relu6(x)", "np.clip(x, 0, 6)"),
    ("tf.nn.leaky_relu(x, 0.25)", "np.maximum(x, x / 4)"),
    ("tf.nn.softsign(x)", "x / (1 + abs(x))"),
    ("tf.nn.silu(x)", "x / (1 + np.exp(-x))"),
    ("tf.math.log_sigmoid(x)", "-np.log1p(np.exp(-x))"),
    ("(tf.nn.selu(x), tf.nn.gelu(x), tf.nn.gelu(x, True))", None),
    ("(tf.nn.crelu(x), v1.nn.crelu(x, axis=0))", None),
    ("(tf.clip_by_norm(x, 2), tf.clip_by_norm(x, 2, [1]))", None),
    ("tf.clip_by_global_norm([x, x[0]], 2)", None),
    ("tf.linalg.global_norm([x, x])", "np.sqrt(2 * np.sum(x * x))"),
]:
    check(call, reference, x=Real((3, 3), -8, 8))
check("tf.saturate_cast(x, tf.int8)", None, False, x=Real((9,), -100, 120))
check("tf.saturate_cast(x * 9, tf.uint8)", None, False, x=np.float32([-9, 3, 99]))
check(
    "(v1.to_float(x), v1.to_double(x), v1.to_int32(x), v1.to_int64(x))",
    None,
    False,
    x=positive(3),
)
check(
    "(tf.math.is_finite(x), tf.math.is_inf(x), tf.math.is_nan(x))",
    None,
    x=np.array([0, np.inf, np.nan]),
)
check("tf.math.logical_xor(x > 0, x > 1)", "(x > 0) ^ (x > 1)", x=real(9))
check("tf.bitcast(x, tf.uint8)", "x[:, None].view(np.uint8)", x=ints([1, -2]))

for name, operator in [
    ("bitwise_and", "&"),
    ("bitwise_or", "|"),
    ("bitwise_xor", "^"),
    ("left_shift", "<<"),
    ("right_shift", ">>"),
]:
    check(
        f"tf.bitwise.{name}(x, y)",
        f"x {operator} y",
        x=ints([-7, 6]),
        y=ints([[1], [3]]),
    )
check("tf.bitwise.invert(x)", "~x", x=ints([-7, 6]))

Z = "tf.complex(x, y)"
for call, reference in [
    (f"tf.abs({Z})", "np.hypot(x, y)"),
    (f"tf.math.angle({Z})", "np.arctan2(y, x)"),
    (
        f"tf.math.imag(tf.math.conj({Z}) * tf.exp({Z}))",
        "((x - 1j * y) * np.exp(x + 1j * y)).imag",
    ),
    (f"tf.math.real({Z} @ tf.linalg.adjoint({Z}))", "x @ x.T + y @ y.T"),
    (f"tf.math.real(tf.signal.fft({Z}))", "np.fft.fft(x + 1j * y).real"),
    (f"tf.math.imag(tf.signal.ifft({Z}))", "np.fft.ifft(x + 1j * y).imag"),
    (f"tf.math.real(tf.signal.fft2d({Z}))", "np.fft.fft2(x + 1j * y).real"),
    (f"tf.math.imag(tf.signal.ifft2d({Z}))", "np.fft.ifft2(x + 1j * y).imag"),
]:
    check(call, reference, x=positive(2, 3), y=real(2, 3))
