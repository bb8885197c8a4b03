"""The ops that only old files hold."""

import numpy as np
import pytest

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


@pytest.mark.parametrize("is_resource", [True, False])
@pytest.mark.parametrize("is_sparse", [True, False])
def test_ftrl_without_shrinkage_is_ftrl_with_none(is_resource, is_sparse):
    with tf.Graph().as_default() as graph:
        v = v1.Variable([1.0, -2.0], use_resource=is_resource)
        loss = tf.square(tf.gather(v, [1]) if is_sparse else v)
        v1.train.FtrlOptimizer(0.5, l1_regularization_strength=0.1).minimize(loss)
        v1.global_variables_initializer()
    older = graph.as_graph_def()
    (step,) = (node for node in older.node if node.op.endswith("ApplyFtrlV2"))
    step.op = step.op.removesuffix("V2")
    del step.input[8 if is_sparse else 7]
    found = []
    for graph_def in (graph.as_graph_def(), older):
        with tf.Graph().as_default(), v1.Session() as session:
            tf.import_graph_def(graph_def, name="")
            session.run("init"), session.run("Ftrl")
            found.append(session.run(v.name).tolist())
    assert found[0] == found[1] != [1.0, -2.0]
