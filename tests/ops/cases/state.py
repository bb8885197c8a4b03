import numpy as np

from tests.ops.table import Table, real


def after(tf, update, variable):
    with tf.control_dependencies([] if update is None else [update]):
        return variable.read_value()


def trained(tf, optimizer, variable, grad):
    return after(tf, optimizer.apply_gradients([(grad, variable)]), variable)


def slope_of_square(tf, variable):
    with tf.GradientTape() as tape:
        y = variable * variable
    return tape.gradient(y, variable)


check = Table(after, trained, slope_of_square)
check("slope_of_square(tf, tf.Variable(x))", "2 * x", smooth=False, x=real(3))

for is_resource in [True, False]:
    v = f"v1.Variable(x, use_resource={is_resource}, validate_shape=False)"
    for call, reference in [
        (f"{v}.read_value()", "x"),
        (f"v1.assign({v}, y)", "y"),
        (f"v1.assign_add({v}, y)", "x + y"),
        (f"v1.assign_sub({v}, y)", "x - y"),
        (
            f"{v}[1:, ::2].assign(y[:1, :2])",
            "np.array([x[0], [y[0, 0], x[1, 1], y[0, 1]]])",
        ),
        (f"v1.is_variable_initialized({v})", "True"),
    ]:
        check(call, reference, smooth=False, x=real(2, 3), y=real(2, 3))

    for optimizer, reference in [
        ("GradientDescentOptimizer(0.5)", "x - y / 2"),
        ("AdamOptimizer(0.5)", "x - np.sign(y) / 2"),
    ]:
        x = np.array([1.0, -2.0, 3.0])
        check(
            f"trained(tf, v1.train.{optimizer}, "
            f"v1.Variable({x.tolist()}, dtype='float64', use_resource={is_resource}), y)",
            reference.replace("x", f"np.array({x.tolist()})"),
            y=np.array([0.5, -1.5, -0.25]),
        )

check(
    "after(tf, tf.group(tf.Assert(x[0] < 9, [x])), tf.Variable(1.0))",
    "1",
    smooth=False,
    x=real(2),
)
