import pytest

import scopes as tf
from scopes.compat import v1


def test_entries_add_up_without_repeats_and_none_clears(graph):
    a, b = tf.no_op(), tf.constant(0)
    with tf.control_dependencies([a]), tf.control_dependencies([b, a, b]):
        assert tf.no_op().control_inputs == [a, b.op]
        with tf.control_dependencies(None):
            assert tf.no_op().control_inputs == []


def test_edges_that_inputs_imply_are_skipped(graph):
    a, b = tf.no_op(), tf.constant(0)
    with tf.control_dependencies([a, b]):
        first = tf.identity(b)
        assert first.op.control_inputs == [a]
        assert tf.identity(first).op.control_inputs == []


def test_an_outer_op_awaited_in_a_body_runs_before_the_loop(session):
    v = tf.Variable(0)
    bump = v.assign_add(5)

    def body(i):
        with tf.control_dependencies([bump]):
            return [i + v.read_value()]

    loop = v1.while_loop(lambda i: i < 7, body, [0])
    session.run(v.initializer)
    assert (session.run(loop), session.run(v)) == (10, 5)


def test_what_is_no_op_is_refused(graph):
    with pytest.raises(TypeError, match="expected a tensor or an op"):
        with tf.control_dependencies([3]):
            pass
