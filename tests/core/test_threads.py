"""Many threads build, run, trace and update at once."""

import threading

import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import PATIENCE, in_threads

pytestmark = pytest.mark.usefixtures("switching_often")


def test_runs_go_on_while_threads_build_loops_gradients_and_imports(session):
    graph, five, done = session.graph, tf.constant(5.0), threading.Event()
    exported = graph.as_graph_def()

    def build():
        with graph.as_default():
            n, start = v1.placeholder(tf.float32), v1.placeholder(tf.float32)
            with tf.device("/cpu:1"):
                _, y = tf.while_loop(
                    lambda c, p: c < 10, lambda c, p: (c + 1, c * p), [n, start]
                )
            with graph._attr_scope({"_mark": v1.AttrValue(b=False)}):
                slopes = tf.gradients(y, [n, start])
                (copy,) = tf.import_graph_def(exported, return_elements=["Const:0"])
            graph.as_graph_def()
            return session.run([y, *slopes, copy], {n: 7, start: 2})

    def build_all():
        try:
            return in_threads(*[build] * 6)
        finally:
            done.set()

    def keep_running():
        seen = {session.run(five)}
        while not done.wait(0.001):
            seen.add(session.run(five))
        return seen

    built, *served = in_threads(build_all, *[keep_running] * 4)
    assert (built, served) == ([[1008, 382, 504, 5]] * 6, [{5}] * 4)


def test_threads_differentiate_one_loop(session):
    x = tf.constant(2.0)
    y = v1.while_loop(lambda p: True, lambda p: p * x, [x], maximum_iterations=2)

    def second_derivative():
        return session.run(tf.gradients(tf.gradients(y, x), x))

    assert in_threads(*[second_derivative] * 6) == [[12]] * 6


def test_names_stay_unique(graph):
    def build():
        with graph.as_default():
            return [tf.no_op("op").name for _ in range(200)]

    assert len({name for names in in_threads(*[build] * 6) for name in names}) == 1200


def test_the_first_call_from_many_threads_makes_one_variable():
    made, gate = [], threading.Barrier(6, timeout=PATIENCE)

    @tf.function
    def count():
        if not made:
            made.append(tf.Variable(0))
        return made[0].assign_add(1)

    in_threads(*[lambda: (gate.wait(), count())] * 6)
    assert [int(v) for v in made] == [6]


@pytest.mark.parametrize("is_resource", [True, False])
@pytest.mark.parametrize("size", [3, 100_000])
def test_no_update_is_lost_and_no_read_is_torn(session, is_resource, size):
    a, b = (v1.Variable(tf.zeros([size]), use_resource=is_resource) for _ in "ab")
    bump, copy = tf.group(a.assign_add(tf.ones([size]))), tf.group(b.assign(a))
    session.run(v1.global_variables_initializer())

    def write():
        for _ in range(100):
            session.run(bump)

    def read():
        return {np.ptp(x) for _ in range(100) for x in session.run([copy, a, b])[1:]}

    assert in_threads(read, read, *[write] * 4)[:2] == [{0}, {0}]
    assert set(session.run(a)) == {400}


def test_eager_updates_are_atomic_too():
    v = tf.Variable(tf.zeros([20_000]))

    def work():
        return {np.ptp(v.assign_add(tf.ones([20_000])).numpy()) for _ in range(100)}

    assert in_threads(*[work] * 4) == [{0}] * 4
    assert set(v.numpy()) == {400}


def test_threads_never_draw_the_same_random_numbers(session):
    noise = tf.random.uniform([], dtype=tf.float64, seed=1)
    drawn = in_threads(*[lambda: [session.run(noise) for _ in range(100)]] * 4)
    assert len(set(np.ravel(drawn))) == 400


def test_native_kernels_are_shared(session, monkeypatch):
    monkeypatch.setenv("SCOPES_NATIVE", "always")
    x = v1.placeholder(tf.float32, [None, 1024])
    y = tf.reduce_sum(x * x + 1, 1)

    def work(n):
        return set(session.run(y, {x: np.full([500 + n, 1024], n)}))

    found = in_threads(*(lambda n=n: work(n) for n in range(5)))
    assert found == [{1024 * (n * n + 1)} for n in range(5)]
