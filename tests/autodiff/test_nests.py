"""Gradients of three orders through each nest of loops, branches and calls."""

import itertools

import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1


def loop(inner):
    def run(y, x):
        return tf.while_loop(
            lambda i, y: i < 2, lambda i, y: (i + 1, tf.sin(inner(y, x)) + x), (0, y)
        )[1]

    return run


def branch(inner):
    return lambda y, x: tf.cond(
        y > 0.6, lambda: inner(y, x) * x, lambda: inner(x, y) * y
    )


def call(inner):
    return tf.function(lambda y, x: inner(y * y, x))


def plain_call(inner):
    return lambda y, x: inner(y * y, x)


NESTS = [
    nest
    for depth in (1, 2, 3)
    for nest in itertools.product([loop, branch, call], repeat=depth)
]


def compose(nest):
    def function(y, x):
        return tf.tanh(y * x)

    for wrap in reversed(nest):
        function = wrap(function)
    return lambda x: function(x, x)


def taped(function, x, order):
    """Returns the value and its first `order` derivatives."""
    if not order:
        return [function(x)]
    with tf.GradientTape() as tape:
        tape.watch(x)
        found = taped(function, x, order - 1)
    return [*found, tape.gradient(found[-1], x)]


@pytest.mark.parametrize("nest", NESTS, ids=lambda n: "-".join(f.__name__ for f in n))
def test_every_way_agrees_with_plain_eager_ops(nest):
    order = 3 if len(nest) < 3 else 2
    points = [tf.constant(x, tf.float64) for x in (0.4, 0.9)]
    plain = compose([plain_call if each is call else each for each in nest])
    want = [taped(plain, x, order) for x in points]
    slope = (plain(points[0] + 1e-6) - plain(points[0] - 1e-6)) / 2e-6
    np.testing.assert_allclose(want[0][1], slope, rtol=1e-5)

    tape_inside = tf.function(lambda x: taped(compose(nest), x, order))
    np.testing.assert_allclose([tape_inside(x) for x in points], want)
    traced = tf.function(compose(nest))
    np.testing.assert_allclose([taped(traced, x, order) for x in points], want)
    np.testing.assert_allclose(taped(traced, points[0], 1), want[0][:2])
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float64, [])
        found = [compose(nest)(x)]
        for _ in range(order):
            session.run(found, {x: 0.4})  # so that widening meets existing plans
            found += tf.gradients(found[-1], x)
        np.testing.assert_allclose([session.run(found, {x: p}) for p in points], want)
    with tf.Graph().as_default(), v1.Session() as session:
        names = [y.name for y in found]
        imported = tf.import_graph_def(
            graph.as_graph_def(), {x.name: np.float64(0.9)}, names
        )
        np.testing.assert_allclose(session.run(imported), want[1])


def test_a_gradient_uses_the_random_numbers_that_the_loop_drew(session):
    x = tf.constant(1.0)
    y = v1.while_loop(
        lambda p: True, lambda p: p * tf.random.uniform([]), [x], maximum_iterations=4
    )
    value, slope = session.run([y, *tf.gradients(y, x)])
    assert value == pytest.approx(slope)


def test_a_loop_variable_that_changes_shape(session):
    x = v1.placeholder(tf.float32, [1])
    y = v1.while_loop(
        lambda s: tf.size(s) < 4,
        lambda s: tf.concat([s, s * x], 0),
        [x],
        [tf.TensorShape([None])],
    )
    (first,) = tf.gradients(y, x)  # y sums to x + 2 x**2 + x**3
    assert session.run([first, *tf.gradients(first, x)], {x: [2]}) == [21, 16]


@pytest.mark.parametrize("is_resource", [True, False])
def test_variables_read_in_bodies(session, is_resource):
    v = v1.Variable(3.0, use_resource=is_resource)
    y = v1.while_loop(
        lambda p: p < 20, lambda p: tf.cond(p > 2, lambda: p * v, lambda: p + v), [0.0]
    )
    (first,) = tf.gradients(y, v)
    session.run(v.initializer)
    assert session.run([y, first, *tf.gradients(first, v)]) == [27, 27, 18]
