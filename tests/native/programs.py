"""Seeded random graphs, over the ops that regions fuse."""

import numpy as np

import scopes as tf
from scopes.compat import v1

SIZES = [1, 2, 3, 8, 16, 37]


def assert_same(want, got, rtol=2e-6, atol=1e-37):
    for a, b in zip(tf.nest.flatten(want), tf.nest.flatten(got), strict=True):
        if a is not None:
            assert (b.dtype, b.shape) == (a.dtype, a.shape)
            np.testing.assert_allclose(b, a, rtol, atol)


def _steps(rng, rank):
    """Each keeps the rank, and gives sizes that still broadcast."""
    axis, order = int(rng.integers(rank)), rng.permutation(rank)
    axes = [i for i in range(rank) if rng.random() < 0.6]
    back = (*[slice(None)] * axis, slice(None, None, -1))
    first = (*[slice(None)] * axis, slice(0, 1))
    return [
        lambda a, b: a + b,
        lambda a, b: a * b,
        lambda a, b: tf.maximum(a, 0.5) - b,
        lambda a, b: tf.where(a > 0.123, a, -b),
        lambda a, b: a / (1 + tf.square(b)),
        lambda a, b: tf.cast(tf.cast(b > 0.321, tf.int32) * 3, a.dtype) + a,
        lambda a, _: tf.tanh(a),
        lambda a, _: tf.nn.softplus(a),
        lambda a, _: tf.nn.softmax(a),
        lambda a, _: tf.nn.log_softmax(tf.sigmoid(a)),
        lambda a, _: tf.transpose(tf.transpose(a, order) * 2, np.argsort(order)),
        lambda a, _: tf.reduce_sum(a, axis, keepdims=True) / 8,
        lambda a, _: tf.reduce_mean(a, axes, keepdims=True),
        lambda a, _: a - tf.reduce_max(a, axes, keepdims=True),
        lambda a, _: tf.expand_dims(tf.reduce_min(a, axis), axis),
        lambda a, _: tf.reshape(tf.exp(tf.reshape(tf.tanh(a), [-1])), tf.shape(a)),
        lambda a, b: tf.broadcast_to(a, tf.shape(a + b)),
        lambda a, _: a[back],
        lambda a, _: tf.split(tf.concat([a, a * 3], axis), 2, axis)[1],
        lambda a, _: tf.pad(
            a, [[i == axis, 0] for i in range(rank)] + np.zeros(2, int)
        )[back][first],
        lambda a, _: tf.reduce_sum(tf.stack([a, tf.ones_like(a)], axis), axis),
    ]


def random_graph(seed):
    """Returns fetches, and feeds with empty, odd and broadcast sizes, and some NaN."""
    rng, feed = np.random.default_rng(seed), {}
    dtype = rng.choice([np.float32, np.float64])
    shape = rng.choice(SIZES + [0] * (seed % 10 == 0), rng.integers(1, 4))
    for _ in range(3):
        sizes = [n if rng.random() < 0.7 else 1 for n in shape]
        value = rng.uniform(-1, 1, sizes[::-1]).astype(dtype).T
        if seed % 7 == 0:
            value[rng.random(sizes) < 0.03] = np.nan
        feed[
            v1.placeholder(dtype, [n if rng.random() < 0.5 else None for n in sizes])
        ] = value
    values = list(feed)
    for _ in range(rng.integers(1, 12)):
        a, b = values[-1 - rng.integers(3)], values[rng.integers(len(values))]
        values.append(rng.choice(_steps(rng, len(shape)))(a, b))
    fetches = values[-1:] + values[3::4]
    if seed % 3 == 0 and seed % 7 and 0 not in shape:
        grads = tf.gradients(tf.square(values[-1]), list(feed))
        fetches += [x for x in grads if x is not None]
    return fetches, feed


def trained(optimizer, as_resource):
    """Returns one step of a small network, and its feed."""
    rng = np.random.default_rng(0)
    x, labels = v1.placeholder(tf.float32, [None, 5]), v1.placeholder(tf.int32, [None])
    y = x
    for shape in [(5, 19), (19, 3)]:
        w, b = (
            v1.Variable(rng.normal(size=each).astype("f"), use_resource=as_resource)
            for each in (shape, shape[1:])
        )
        mean, variance = tf.nn.moments(y := tf.tanh(y @ w + b), [1], keepdims=True)
        y = (y - mean) * tf.math.rsqrt(variance + 0.1)
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, y))
    step = optimizer.minimize(loss, v1.train.get_or_create_global_step())
    feed = {x: rng.normal(size=(7, 5)), labels: rng.integers(3, size=7)}
    return [loss, step, v1.global_variables()], feed
