import numpy as np

from tests.ops.table import Table, ints, real

check = Table()
X = real(2, 3, 4)

for call, reference in [
    ("tf.identity(x)", "x"),
    ("tf.ensure_shape(x, [2, None, 4])", "x"),
    ("tf.shape(x)", "np.array(x.shape)"),
    ("tf.shape(x, tf.int64)", "np.array(x.shape)"),
    ("v1.shape(x, 'name')", "np.array(x.shape)"),
    ("(tf.size(x), v1.size(x), tf.rank(x))", "(x.size, x.size, x.ndim)"),
    ("(tf.zeros_like(x), v1.zeros_like(x, tf.int32))", "(0 * x, 0 * x)"),
    ("(tf.ones_like(x), v1.ones_like(x, tf.int32))", "(0 * x + 1, 0 * x + 1)"),
    ("(tf.zeros(tf.shape(x)), tf.ones(tf.shape(x)))", "(0 * x, 0 * x + 1)"),
    ("tf.reshape(x, [4, -1])", "x.reshape(4, 6)"),
    ("tf.reshape(x, [tf.shape(x)[0], -1])", "x.reshape(2, 12)"),
    ("tf.expand_dims(x, -1)", "x[..., None]"),
    ("v1.expand_dims(x, dim=1)", "x[:, None]"),
    ("tf.squeeze(x[:1, :, :1])", "x[0, :, 0]"),
    ("v1.squeeze(x[:1, :, :1], [-1])", "x[:1, :, 0]"),
    ("tf.transpose(x)", "x.T"),
    ("v1.transpose(x, [1, 2, 0])", "x.transpose(1, 2, 0)"),
    ("tf.concat([x, x[:, :1]], 1)", "np.concatenate([x, x[:, :1]], 1)"),
    ("tf.concat([x, x[..., :0], x], -1)", "np.concatenate([x, x], -1)"),
    ("tf.stack([x, x[::-1]], -2)", "np.stack([x, x[::-1]], -2)"),
    ("tf.unstack(x, 3, 1)", "(x[:, 0], x[:, 1], x[:, 2])"),
    ("tf.unstack(x, 3, 1)[1]", "x[:, 1]"),
    ("tf.split(x, 2, -1)", "(x[..., :2], x[..., 2:])"),
    ("tf.split(x, [1, -1], 1)", "(x[:, :1], x[:, 1:])"),
    ("tf.tile(x, [2, 1, 3])", "np.tile(x, [2, 1, 3])"),
    ("tf.broadcast_to(x[:, :1], [5, 2, 3, 4])", "x[:, :1] + np.zeros([5, 2, 3, 4])"),
    ("tf.pad(x, [[0, 1], [2, 0], [1, 1]])", "np.pad(x, [[0, 1], [2, 0], [1, 1]])"),
    ("tf.slice(x, [0, 1, 1], [1, -1, 2])", "x[:1, 1:, 1:3]"),
    ("tf.gather(x, [[2, 0], [2, 1]], axis=1)", "x[:, [[2, 0], [2, 1]]]"),
    ("tf.gather(x, 1)", "x[1]"),
    ("v1.gather(x, [3, 3], axis=-1)", "x[..., [3, 3]]"),
]:
    check(call, reference, x=X)

for key in [
    "1",
    "-1, ::2",
    "..., 1:3",
    ":, None, -2",
    "::-1, 5:",
    "0, 0, 0",
    "1:, ...,0",
]:
    check(f"x[{key}]", f"x[{key}]", x=X)

check("x[i, i:]", "x[i, i:]", x=X, i=ints(1))
check("tf.stop_gradient(x)", "x", smooth=False, x=X)
check("tf.reshape(x, [-1, 3])", "x.reshape(0, 3)", x=real(3, 0))
check("tf.fill([2, n], x)", "np.full([2, n], x)", x=real(), n=ints(3))
check("tf.constant([1, 2, 3, 4], shape=[2, 2])", "np.array([[1, 2], [3, 4]])")
check("v1.constant([1.0, 2.0], shape=[3])", "np.array([1, 2, 2])")
check("tf.convert_to_tensor([x, y])", "np.stack([x, y])", x=real(2), y=real(2))
check(
    "v1.pad(x, [[1, 2]], constant_values=y)",
    "np.concatenate([[y], x, [y, y]])",
    x=real(3),
    y=real(),
)
check("tf.math.invert_permutation(i)", "np.argsort(i)", i=ints([2, 0, 3, 1]))
check("tf.one_hot(i, 3)", "i[..., None] == np.arange(3)", i=ints([[2, -1], [0, 3]]))
check("tf.one_hot(i, 3, 5, -1, 0)", "(i == np.c_[:3]) * 6 - 1", i=ints([2, 0]))
check(
    "tf.math.unsorted_segment_sum(x, i, 3)",
    "np.stack([x[3], 0 * x[0], x[0] + x[2]])",
    x=real(4, 2),
    i=ints([2, -1, 2, 0]),
)
check("tf.gather(s, [1, 0])", "s[::-1]", s=np.array([b"a\0", b""], object))
check("v1.placeholder_with_default(x, [None])", "x", x=real(3))
