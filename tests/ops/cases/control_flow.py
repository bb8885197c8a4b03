from tests.ops.table import Table, flags, ints, real

check = Table()

for p in [flags(True), flags(False)]:
    check(
        "tf.cond(p, lambda: tf.sin(x * y) * x, lambda: tf.exp(x) * x)",
        "np.sin(x * y) * x if p else np.exp(x) * x",
        p=p,
        x=real(3),
        y=real(3),
    )
for n in [ints(0), ints(3)]:
    check(
        "tf.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, s * y), (0, x))",
        "(n, x * y ** n)",
        n=n,
        x=real(),
        y=real(),
    )
check(
    "v1.while_loop(lambda s: True, tf.sin, [x], maximum_iterations=2)",
    "np.sin(np.sin(x))",
    x=real(3),
)
check("v1.cond(p, lambda: [x * x], lambda: [x])", "x * x", p=flags(True), x=real(3))
check("tf.function(lambda a: tf.sin(a) * y)(x)", "np.sin(x) * y", x=real(3), y=real(3))

# An effect makes a branch, a loop or a call an op of the stateful type.
NOISY = "(lambda a: (tf.random.uniform([], 1, 1, a.dtype)) * a * a)"
check(f"tf.function({NOISY})(x)", "x * x", x=real(3))
check(f"tf.cond(p, lambda: {NOISY}(x), lambda: x)", "x * x", p=flags(True), x=real(3))
check(
    f"tf.while_loop(lambda s: True, lambda s: [{NOISY}(s)], [x], maximum_iterations=2)",
    "x ** 4",
    x=real(3),
)
