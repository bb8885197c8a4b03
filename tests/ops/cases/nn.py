import numpy as np

from tests.ops.table import Table, ints, real


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def entropy(labels, logits, axis=-1):
    return -(labels * np.log(softmax(logits, axis))).sum(axis)


check = Table(softmax, entropy)
X = real(2, 3, 4)

for call, reference in [
    ("tf.nn.relu(x)", "x * (x > 0)"),
    ("tf.nn.elu(x)", "np.where(x > 0, x, np.exp(x) - 1)"),
    ("tf.nn.softmax(x)", "softmax(x)"),
    ("v1.nn.softmax(x, dim=1)", "softmax(x, 1)"),
    ("tf.nn.log_softmax(x)", "np.log(softmax(x))"),
    ("v1.nn.log_softmax(x, 0)", "np.log(softmax(x, 0))"),
    ("tf.nn.l2_loss(x)", "(x * x).sum() / 2"),
    ("v1.nn.moments(x, [2], keep_dims=True)[0]", "x.mean(2, keepdims=True)"),
]:
    check(call, reference, x=X)

check("tf.nn.bias_add(x, b)", "x + b", x=X, b=real(4))
check("tf.nn.bias_add(x, b, 'NCHW')", "x + b[:, None]", x=X, b=real(3))

for shape in [(2, 3), (2, 2, 3)]:
    inputs = {"x": real(*shape), "y": real(*shape)}
    for name in [
        "tf.nn.softmax_cross_entropy_with_logits",
        "v1.nn.softmax_cross_entropy_with_logits_v2",
    ]:
        check(f"{name}(tf.nn.softmax(y), x)", "entropy(softmax(y), x)", **inputs)
check(
    "tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(y, 0), x, 0)",
    "entropy(softmax(y, 0), x, 0)",
    x=real(2, 3),
    y=real(2, 3),
)
check(
    "v1.nn.softmax_cross_entropy_with_logits(labels=tf.nn.softmax(y), logits=x)",
    "entropy(softmax(y), x)",
    smooth=False,
    x=real(2, 3),
    y=real(2, 3),
)
for labels in [ints([2, 0]), ints([[2, 0], [1, 1]])]:
    check(
        "tf.nn.sparse_softmax_cross_entropy_with_logits(i, x)",
        "entropy(np.eye(3)[i], x)",
        x=real(*labels.shape, 3),
        i=labels,
    )

# As in TensorFlow, the variance treats the mean as a constant: right to first order.
check("tf.nn.moments(x, [0, 1])", "(x.mean((0, 1)), x.var((0, 1)))", smooth=False, x=X)
