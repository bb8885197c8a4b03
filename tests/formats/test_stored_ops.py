"""The ops that only old files hold."""

import numpy as np

import scopes as tf
from scopes.compat import v1


def retyped(build, old, new, names):
    with tf.Graph().as_default() as graph:
        build()
    graph_def = graph.as_graph_def()
    for node in graph_def.node:
        node.op = new if node.op == old else node.op
    return tf.import_graph_def(graph_def, return_elements=names)


def test_div_truncates_integers(session):
    (y,) = retyped(
        lambda: tf.math.floordiv([-7, 7], 2, "y"), "FloorDiv", "Div", ["y:0"]
    )
    assert session.run(y).tolist() == np.trunc(np.array([-7, 7]) / 2).tolist()


def test_the_oldest_variable_op(session):
    def build():
        v1.Variable([1, 2], name="v", use_resource=False)

    start, v = retyped(build, "VariableV2", "Variable", ["v/Assign", "v/read:0"])
    session.run(start)
    assert session.run(v).tolist() == [1, 2]
