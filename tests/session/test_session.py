import collections
import threading

import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import here, in_threads


def test_fetches_keep_their_structure(session):
    x, pair = tf.constant(1, name="x"), collections.namedtuple("Pair", "a b")
    found = session.run({"k": [pair(x, "x:0"), (x.op, "x")], "none": []})
    assert found == {"k": [pair(1, 1), (None, None)], "none": []}


def test_any_tensor_can_be_fed_even_one_that_was_folded(session):
    size = tf.constant(2) + 1
    total = tf.reduce_sum(tf.ones([size]))
    assert (session.run(total), session.run(total, {size: 5})) == (3, 5)
    assert session.run(size, {size.name: 7}) == 7


def test_no_array_is_shared_with_the_caller(session):
    x, c, v = v1.placeholder(tf.float64), tf.constant([1.0]), tf.Variable(np.zeros(1))
    given, y = np.ones(1), x + 1
    fetches = [x, tf.reshape(x, [1]), c, y, y, v.assign(x), v]
    for index, found in enumerate(results := session.run(fetches, {x: given})):
        found[0] = 10 + index
    assert [found[0] for found in results] == list(range(10, 17))
    given[0] += 1
    assert (given[0], session.run(c), session.run(v)) == (2, 1, 1)


def test_bad_feeds_name_the_placeholder_and_its_line(session):
    x, line = v1.placeholder(tf.int32, [2], "input"), here()
    for feed, error in [
        ({}, tf.errors.InvalidArgumentError),
        ({x: [1, 2, 3]}, ValueError),
        ({x: ["a", "b"]}, ValueError),
        ({x: None}, TypeError),
        ({x: x}, TypeError),
    ]:
        with pytest.raises(error, match=f"input.*{line}"):
            session.run(x + 1, feed)
    assert session.run(x, {x: (1.0, 2.0)}).tolist() == [1, 2]


def test_bad_fetches(session):
    with tf.Graph().as_default():
        stranger = tf.constant(0)
    for fetch, error in [
        (None, TypeError),
        ("absent:0", ValueError),
        (stranger, ValueError),
    ]:
        with pytest.raises(error, match="cannot fetch"):
            session.run(fetch)


@pytest.mark.parametrize("native", ["0", "always"])
def test_a_failing_kernel_names_the_op_and_its_line(session, monkeypatch, native):
    monkeypatch.setenv("SCOPES_NATIVE", native)
    x, y = v1.placeholder(tf.float32), v1.placeholder(tf.float32)
    total, line = tf.add(x * 2, y, "culprit"), here()
    result = tf.tanh(total)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=f"culprit.*{line}"
    ) as caught:
        session.run(result, {x: [1, 2], y: [1, 2, 3]})
    assert caught.value.op is total.op
    assert session.run(result, {x: 0, y: 0}) == 0


def test_callables_and_eval(session):
    x = v1.placeholder(tf.int32, [])
    assert session.make_callable([x + 1], [x])(2) == [3] == [(x * 3).eval({x: 1})]


def endless():
    return v1.while_loop(lambda i: tf.not_equal(i, 1), lambda i: i + 2, [0])


@pytest.mark.parametrize("native", ["0", "always"])
def test_timeouts(graph, monkeypatch, native):
    monkeypatch.setenv("SCOPES_NATIVE", native)
    hasty = v1.Session(config=v1.ConfigProto(operation_timeout_in_ms=20))
    with pytest.raises(tf.errors.DeadlineExceededError):
        hasty.run(endless())
    with v1.Session() as session:
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(endless(), options=v1.RunOptions(timeout_in_ms=20))
        assert session.run(tf.constant(1)) == 1


def test_closing_cancels_a_run(session):
    v = tf.Variable(0)
    with tf.control_dependencies([v.initializer]):
        loop = endless()
    started = v.is_initialized()

    def close():
        while not session.run(started):
            threading.Event().wait(0.001)
        session.close()

    with pytest.raises(tf.errors.CancelledError):
        in_threads(lambda: session.run(loop), close)
    with pytest.raises(RuntimeError, match="closed"):
        session.run(started)


def test_random_state_belongs_to_the_session_and_outlives_plans(graph):
    noise, first, second = tf.random.uniform([], seed=3), v1.Session(), v1.Session()
    drawn = [first.run(noise), first.run([noise, noise])[0]]
    assert drawn == [second.run(noise), second.run(noise)] and drawn[0] != drawn[1]


def test_names_never_reach_generated_source(session):
    with tf.name_scope("import.os\\"):
        y = v1.placeholder_with_default("\"');raise SystemExit#", []) + "\n"
    assert session.run(y) == b"\"');raise SystemExit#\n"
    (step,) = session._steps.values()
    assert "import" not in step.plan.module.source
