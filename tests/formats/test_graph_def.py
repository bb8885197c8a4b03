import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1
from tests.ops.table import DTYPES


def exported(build):
    with tf.Graph().as_default() as graph:
        build()
    return v1.GraphDef.FromString(graph.as_graph_def().SerializeToString())


def doubler():
    x = v1.placeholder(tf.int32, [], "x")
    with tf.device("/cpu:1"):
        two = tf.constant(2, name="two")
    with tf.colocate_with(two), tf.control_dependencies([tf.no_op("gate")]):
        tf.multiply(x, two, "y")


@pytest.mark.parametrize("dtype", [*DTYPES, "string"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_constants_survive(session, dtype, shape):
    value = (
        np.full(shape, b"a\0", object)
        if dtype == "string"
        else np.full(shape, 3).astype(dtype)
    )
    (copy,) = tf.import_graph_def(
        exported(lambda: tf.constant(value)), None, ["Const:0"]
    )
    assert copy.dtype == dtype
    np.testing.assert_array_equal(session.run(copy), value)


def test_an_import_keeps_devices_groups_and_edges_under_its_prefix(session):
    with tf.name_scope("a"), tf.device("/job:localhost"):
        y, op = tf.import_graph_def(exported(doubler), {"x": 4}, ["y:0", "y"], "b")
    assert (op.name, op.device) == ("a/b/y", "/job:localhost/device:CPU:1")
    assert op.colocation_groups() == [b"loc:@a/b/two"]
    assert [each.name for each in op.control_inputs] == ["a/b/gate"]
    assert session.run(y) == 8


def test_importing_twice_without_a_prefix(session):
    for value in (1, 2):
        (y,) = tf.import_graph_def(exported(doubler), {"x:0": value}, ["y:0"], "")
        assert session.run(y) == 2 * value


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda nodes: nodes[3].input.append("^absent"), "absent"),
        (lambda nodes: nodes[2].input.append("^y"), "cycle"),
        (lambda nodes: setattr(nodes[2], "name", "x"), "two nodes"),
        (lambda nodes: setattr(nodes[0].attr["dtype"], "type", 1), "float32"),
        (lambda nodes: nodes[1].attr.pop("value"), "lacks the attr"),
        (lambda nodes: setattr(nodes[1], "device", "/cpu:x"), "malformed"),
    ],
)
def test_a_bad_graph_adds_nothing(graph, damage, cause):
    graph_def = exported(doubler)
    damage(graph_def.node)
    with pytest.raises(ValueError, match=cause):
        tf.import_graph_def(graph_def)
    assert graph.get_operations() == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"input_map": {"z:0": 1}},
        {"input_map": {"x:0": 1.0}},
        {"return_elements": ["y:1"]},
    ],
)
def test_bad_arguments(graph, arguments):
    with pytest.raises(ValueError, match=r"input_map|lacks 'y:1'"):
        tf.import_graph_def(exported(doubler), **arguments)
