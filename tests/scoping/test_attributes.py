import pytest

import scopes as tf
from scopes.compat import v1


def test_attr_scopes_nest_hide_and_compute(graph):
    by_name = {"_b": lambda node: v1.AttrValue(s=node.name.encode())}
    with graph._attr_scope({"_a": v1.AttrValue(b=False)}), tf.attr_scope(by_name):
        both = tf.no_op("both")
        with tf.attr_scope({"_a": None}):
            one = tf.no_op("one")
    assert (both.get_attr("_a"), both.get_attr("_b")) == (False, b"both")
    assert list(one.node_def.attr) == ["_b"]


@pytest.mark.parametrize("bad", [["_a"], {1: None}, {"_a": 3}])
def test_attr_scope_checks_its_map(graph, bad):
    with pytest.raises(TypeError, match="AttrValue"):
        tf.attr_scope(bad)


def test_containers_keep_variables_of_one_name_apart(session):
    with tf.Graph().as_default() as source, tf.container("box"):
        tf.Variable(1, name="v")
    ours = tf.Variable(2, name="v")
    start, theirs = tf.import_graph_def(
        source.as_graph_def(), return_elements=["v/Assign", "v/Read/ReadVariableOp:0"]
    )
    session.run([start, ours.initializer])
    assert session.run([theirs, ours]) == [1, 2]


def test_a_gradient_override_holds_inside_a_loop(session):
    x = tf.constant(0.3)
    with session.graph.gradient_override_map({"Floor": "Identity"}):
        y = v1.while_loop(
            lambda y: True, lambda y: 2 * tf.floor(y), [x], maximum_iterations=2
        )
    assert session.run(tf.gradients(y, x)) == [4]
    assert tf.gradients(tf.floor(x), x) == [None]
