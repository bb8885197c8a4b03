"""Scatters into variables, and one step of each optimizer from its first state."""

import numpy as np

from tests.ops.cases.layout import put
from tests.ops.cases.state import trained
from tests.ops.table import Table, positive, real


def shrunk(x, l1, l2):
    return np.sign(x) * np.maximum(abs(x) - l1, 0) / (1 + l2)


check = Table(put, trained, shrunk)
START = "np.float32([[1.0, -2.0], [3.0, 0.5], [-1.0, 4.0]])"
GRAD = np.float32([[0.5, -1.5], [-0.25, 2.0], [1.0, 3.0]])
ROOT = "np.sqrt(0.1 + g * g)"

for is_resource in [True, False]:
    v = f"v1.Variable(x, use_resource={is_resource}, validate_shape=False)"
    for kind, ufunc in [
        ("add", "add"),
        ("sub", "subtract"),
        ("mul", "multiply"),
        ("div", "divide"),
        ("min", "minimum"),
        ("max", "maximum"),
    ]:
        check(
            f"v1.scatter_{kind}({v}, [2, 2], y)",
            f"put(np.{ufunc}, x, [2, 2], y)",
            False,
            x=real(3, 2),
            y=positive(2, 2),
        )
    for call, reference in [
        (f"v1.scatter_update({v}, [2, 0], y)", "np.array([y[1], x[1], y[0]])"),
        (f"v1.scatter_nd_update({v}, [[2], [0]], y)", "np.array([y[1], x[1], y[0]])"),
        (f"v1.scatter_nd_add({v}, [[1], [1]], y)", "put(np.add, x, [1, 1], y)"),
        (f"v1.scatter_nd_sub({v}, [[1], [1]], y)", "put(np.subtract, x, [1, 1], y)"),
    ]:
        check(call, reference, False, x=real(3, 2), y=real(2, 2))

    for optimizer, after in [
        ("MomentumOptimizer(0.5, 0.5, use_nesterov=True)", "x - g * 0.75"),
        ("AdagradOptimizer(0.5)", f"x - g / 2 / {ROOT}"),
        ("AdadeltaOptimizer(0.5, 0.5, 0.25)", "x - g / 4 / np.sqrt(g * g / 2 + 0.25)"),
        ("RMSPropOptimizer(0.5, 0.5)", "x - g / 2 / np.sqrt(0.5 + g * g / 2)"),
        (
            "RMSPropOptimizer(0.5, 0.5, centered=True)",
            "x - g / 2 / np.sqrt(0.5 + g * g / 4)",
        ),
        ("FtrlOptimizer(0.5)", f"(x * ({ROOT} - 0.1**0.5) - g / 2) / {ROOT}"),
        (
            "ProximalGradientDescentOptimizer(0.5, 0.5, 2.0)",
            "shrunk(x - g / 2, 0.25, 1)",
        ),
        (
            "ProximalAdagradOptimizer(0.5, 0.1, 0.0, 2.0)",
            f"shrunk(x - g / 2 / {ROOT}, 0, 1 / {ROOT})",
        ),
    ]:
        for grad in ["g", "tf.IndexedSlices(g[::-1], tf.constant([2, 1, 0]))"]:
            variable = f"v1.Variable({START}, use_resource={is_resource})"
            check(
                f"trained(tf, v1.train.{optimizer}, {variable}, {grad})",
                f"(lambda x: {after})({START})",
                g=GRAD,
            )
