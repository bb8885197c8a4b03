import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import here, in_threads, trace


def function_graph():
    graph = tf.Graph()
    graph._building_function = True
    return graph


def lifted():
    with tf.init_scope():
        return tf.constant(0, name="c")


def test_it_brings_names_and_devices_but_not_control_inputs(graph):
    with tf.name_scope("outer"), tf.device("/job:a/cpu:0"):
        with function_graph().as_default(), tf.name_scope("inner"), tf.device("GPU:0"):
            with tf.control_dependencies([tf.no_op()]):
                op = lifted().op
        assert tf.no_op().device == "/job:a/device:CPU:0"
    assert (op.graph, op.name, op.device) == (graph, "inner/c", "/device:GPU:0")
    assert op.control_inputs == []


def test_it_stops_at_the_nearest_plain_graph(graph):
    near = tf.Graph()
    with function_graph().as_default(), near.as_default():
        with function_graph().as_default(), function_graph().as_default():
            assert lifted().graph is near


def test_it_takes_the_innermost_device_stack_that_is_not_empty(graph):
    with tf.device("/job:a"), function_graph().as_default():
        assert lifted().device == "/job:a"
        with tf.device("/job:b"), function_graph().as_default():
            assert lifted().device == "/job:b"


def test_it_does_not_revive_a_stack_that_colocation_hid(graph):
    with tf.device("/job:a"), function_graph().as_default():
        with tf.colocate_with(tf.constant(0)):
            assert lifted().device == ""


def test_it_leaves_loops_and_branches(session):
    made = []

    def body(i):
        made.append(lifted())
        return [tf.cond(i > 1, lambda: i + 2, lambda: i + 1 + lifted())]

    assert session.run(v1.while_loop(lambda i: i < 5, body, [0])) == 6
    assert made[0].graph is session.graph


def test_it_brings_device_functions_into_eager_mode(three_cpus):
    seen = []

    def body():
        with tf.device(lambda op: "/cpu:2"), tf.init_scope():
            y = tf.sqrt(4.0)
            seen.append((tf.executing_eagerly(), float(y), y.device[-5:]))

    in_threads(lambda: trace(body))
    assert seen == [(True, 2.0, "CPU:2")]


def test_it_pauses_tapes():
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        with tf.init_scope():
            hidden = x * x
        y = hidden * x
    assert float(tape.gradient(y, x)) == 9


def test_in_graph_mode_it_reaches_the_threads_own_graph():
    v1.disable_eager_execution()
    default = v1.get_default_graph()
    with function_graph().as_default():
        assert lifted().graph is default
        assert tf.inside_function() and not v1.executing_eagerly_outside_functions()
    default._building_function = True
    with pytest.raises(RuntimeError, match="nowhere to lift"):
        lifted()


def test_a_functions_tensor_cannot_come_along():
    def body():
        inner, line = tf.add(1, 1, name="culprit"), here()
        with tf.init_scope(), pytest.raises(TypeError, match=f"culprit.*{line}"):
            inner * 2

    trace(body)
