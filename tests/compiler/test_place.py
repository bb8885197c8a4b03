import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import here


def where(session, element):
    return tf.explain(element, session).placement.value[-5:]


def test_groups_merge_partial_requests(session):
    with tf.device("/job:localhost"):
        a = tf.constant(1)
    with tf.colocate_with(a), tf.device("/cpu:2"):
        tf.identity(a)
    with tf.device("/cpu:1"):
        v = tf.Variable(0)
    with tf.device("/cpu:2"):
        update = v.assign(1)
    assert [where(session, x) for x in (tf.no_op(), update.op)] == ["CPU:0", "CPU:1"]


def test_a_conflict_shows_both_sides_with_their_lines(session):
    with tf.device("/cpu:0"):
        left, first = tf.constant(1, name="left"), here(-1)
    with tf.device("/cpu:1"):
        right, second = tf.constant(2, name="right"), here(-1)
    with tf.colocate_with(left), tf.colocate_with(right):
        both, third = tf.add(left, right, "both"), here(-1)
    account = f"(?s)'both'.*'left'.*{first}.*'right'.*{second}.*colocate_with.*{third}"
    with pytest.raises(tf.errors.InvalidArgumentError, match=account):
        session.run(both)
    assert session.run(left) == 1
    assert v1.Session(config=v1.ConfigProto(allow_soft_placement=True)).run(both) == 3


def test_an_absent_device_lists_those_that_exist(session):
    with tf.device("/gpu:0"):
        x, line = tf.constant(1), here(-1)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=f"(?s){line}.*CPU:2.*soft"
    ):
        session.run(x)


def test_eager_placement_is_soft_until_told_otherwise():
    with tf.device("/gpu:0"):
        assert tf.add(1, 1).device.endswith("CPU:0")
        tf.config.set_soft_device_placement(False)
        with pytest.raises(tf.errors.InvalidArgumentError, match=here(-3)):
            tf.add(1, 1)


def test_the_log_and_the_partitions_show_where_ops_ran(graph, capsys):
    x = v1.placeholder(tf.float32, [])
    with tf.device("/cpu:1"):
        y = tf.square(x, "far")
    config, metadata = v1.ConfigProto(device_count={"CPU": 2}), v1.RunMetadata()
    config.log_device_placement = True
    options = v1.RunOptions(output_partition_graphs=True)
    assert v1.Session(config=config).run(y, {x: 3}, options, metadata) == 9
    assert (
        "far: (Square): /job:localhost/replica:0/task:0/device:CPU:1"
        in capsys.readouterr().out
    )
    assert len(metadata.partition_graphs) == 2
