"""TensorArray, the functions built on it, and ops that call back or check."""

import numpy as np

from tests.ops.table import Table, real


def array(tf, x, size=3):
    return tf.TensorArray(
        x.dtype, size, dynamic_size=size == 0, infer_shape=False, clear_after_read=False
    )


def guarded(tf, check, x):
    with tf.control_dependencies([] if check is None else [check]):
        return tf.identity(x)


def with_doubled_slope(tf, x):
    return tf.custom_gradient(lambda x: (x + x, lambda dy: dy + dy))(x)


check = Table(array, guarded, with_doubled_slope)

for call, reference in [
    (
        "array(tf, x).scatter([0, 2], x[:2]).write(1, x[0] * x[2]).stack()",
        "np.array([x[0], x[0] * x[2], x[1]])",
    ),
    ("array(tf, x).unstack(x).gather([2, 0])", "x[[2, 0]]"),
    ("array(tf, x).unstack(x).read(1)", "x[1]"),
    ("array(tf, x, 2).split(x, [1, 2]).read(1)", "x[1:]"),
    ("array(tf, x, 0).write(0, x).write(1, x[:1]).concat()", "x[[0, 1, 2, 0]]"),
    ("array(tf, x, 0).write(0, x).write(1, x).size()", "2"),
    ("tf.map_fn(lambda row: row * row[0], x)", "x * x[:, :1]"),
    ("tf.map_fn(lambda pair: pair[0] * pair[1], (x, x), x.dtype)", "x * x"),
    ("tf.scan(tf.multiply, x)", "x.cumprod(0)"),
    ("tf.scan(tf.multiply, x, x[0], reverse=True)", "x[::-1].cumprod(0)[::-1] * x[0]"),
    ("tf.foldl(lambda a, b: a * b + b, x)", "(x[0] * x[1] + x[1]) * x[2] + x[2]"),
    (
        "tf.foldr(lambda a, b: a * b + b, x[1:], x[0])",
        "(x[0] * x[2] + x[2]) * x[1] + x[1]",
    ),
    (
        "tf.case([(tf.size(x) < 0, lambda: x), (tf.size(x) > 0, lambda: x * x)], "
        "lambda: x + x)",
        "x * x",
    ),
    ("tf.switch_case(tf.size(x), [lambda: x, lambda: x * x])", "x * x"),
    ("v1.Print(x, [x], first_n=0)", "x"),
    ("with_doubled_slope(tf, x)", "2 * x"),
]:
    check(call, reference, x=real(3, 2))

for call, reference in [
    ("tf.numpy_function(np.flip, [x], x.dtype)", "np.flip(x)"),
    ("v1.py_func(np.flip, [x], x.dtype, stateful=False)", "np.flip(x)"),
    ("tf.py_function(lambda x: x * x, [x], x.dtype)", "x * x"),
]:
    check(call, reference, False, x=real(3, 2))
check(
    "tf.strings.format('{} of {}', [x, x[0, 0]], summarize=1)",
    "b'[[0 ... 2]\\n ...\\n [6 ... 8]] of 0'",
    x=np.arange(9).reshape(3, 3),
)

for module in ["tf.debugging", "v1"]:
    for name, arguments in [
        ("equal", "x, x"),
        ("none_equal", "x, x + 1"),
        ("near", "x, x"),
        ("less", "x, x + 1"),
        ("less_equal", "x, x"),
        ("greater", "x + 1, x"),
        ("greater_equal", "x, x"),
        ("positive", "x * x + 1"),
        ("negative", "-x * x - 1"),
        ("non_positive", "-x * x"),
        ("non_negative", "x * x"),
        ("rank", "x, 1"),
        ("rank_at_least", "x, 1"),
        ("type", "x, x.dtype"),
    ]:
        check(
            f"guarded(tf, {module}.assert_{name}({arguments}), x)",
            "x",
            x=np.float32([-1, 0, 2]),
        )
