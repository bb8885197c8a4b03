from concurrent.futures import ThreadPoolExecutor

import pytest

import scopes as tf
from tests.helpers import here, in_threads


def test_the_view_lists_scopes_with_their_lines_and_never_changes():
    with tf.name_scope("a"):
        with tf.device("/cpu:0"):
            view, lines = tf.current_scopes(), [here(-2), here(-1)]
        assert len(tf.current_scopes()) == 1
    assert [each.call for each in view] == ["name_scope('a/')", "device('/cpu:0')"]
    assert all(str(each).endswith(line) for each, line in zip(view, lines, strict=True))
    assert str(view).startswith("2 open scopes, in eager mode\n  name_scope('a/') at ")
    with pytest.raises(AttributeError):
        view.graph = tf.Graph()


def test_a_pool_builds_in_the_callers_graph(graph):
    gate = tf.no_op()
    with tf.name_scope("a"), tf.device("/job:b"), tf.control_dependencies([gate]):
        with ThreadPoolExecutor(4) as pool:
            ops = list(pool.map(tf.current_scopes().wrap(tf.no_op), ["x"] * 50))
    assert len({op.name for op in ops}) == 50
    assert {(op.graph, op.name[:3], op.device, *op.control_inputs) for op in ops} == {
        (graph, "a/x", "/job:b", gate)
    }


def test_it_carries_eager_mode_into_a_graph():
    eager = tf.current_scopes()
    with tf.Graph().as_default(), tf.name_scope("hidden"):
        with eager:
            assert (int(tf.add(1, 2)), tf.get_current_name_scope()) == (3, "")
        assert tf.no_op().name == "hidden/NoOp"


def test_it_carries_the_threads_own_default_graph():
    tf.compat.v1.disable_eager_execution()
    make = tf.current_scopes().wrap(tf.no_op)
    assert in_threads(make)[0].graph is tf.compat.v1.get_default_graph()


def test_a_worker_adds_to_a_trace_and_lifts_out_of_it(graph):
    def lift():
        with tf.init_scope():
            return tf.constant(5)

    @tf.function
    def traced(x):
        view = tf.current_scopes()
        double, five = in_threads(view.wrap(lambda: x * 2), view.wrap(lift))
        assert five.graph is graph
        return double + five

    with tf.compat.v1.Session() as session:
        assert session.run(traced(tf.constant(1))) == 7


def test_an_interactive_session_comes_along():
    session = tf.compat.v1.InteractiveSession(graph=tf.Graph())
    evaluate = tf.current_scopes().wrap(lambda: tf.constant(3).eval())
    found = in_threads(evaluate)
    session.close()
    assert found == [3]
