from tests.ops.table import Table, real

check = Table()

check("x @ y", "x @ y", x=real(2, 3), y=real(3, 4))
check("tf.matmul(x, y, True)", "x.T @ y", x=real(3, 2), y=real(3, 4))
check("tf.matmul(x, y, False, True)", "x @ y.T", x=real(2, 3), y=real(4, 3))
check("tf.matmul(x, y, True, True)", "x.T @ y.T", x=real(3, 2), y=real(4, 3))
check("tf.matmul(x, y)", "np.zeros([2, 4])", x=real(2, 0), y=real(0, 4))
check("tf.matmul(x, y)", "x @ y", x=real(2, 1, 2, 3), y=real(3, 3, 2))
check("tf.matmul(x, y, adjoint_b=True)", "x @ y.mT", x=real(2, 2, 3), y=real(4, 3))

for arguments, reference in [
    ("", "np.linalg.norm(x)"),
    ("1, 0", "np.linalg.norm(x, 1, 0)"),
    ("3, 1, True", "np.linalg.norm(x, 3, 1, True)"),
    ("np.inf, 1", "np.linalg.norm(x, np.inf, 1)"),
    ("1, (0, 1)", "np.linalg.norm(x, 1)"),
    ("np.inf, (0, 1)", "np.linalg.norm(x, np.inf)"),
]:
    check(f"tf.norm(x, {arguments})", reference, x=real(2, 3))
check(
    "v1.norm(x, axis=0, keep_dims=True)", "np.linalg.norm(x, 2, 0, True)", x=real(2, 3)
)
